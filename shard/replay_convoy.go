package shard

import (
	"slices"

	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// convoy is the messages of one of a replay's flights.
type convoy struct {
	moves   []move
	targets []*topology.Queue // those of all the moves, in a row
	step    int
}

type move struct {
	loan    queue.Loan
	targets []*topology.Queue
	refused bool
}

// add returns the message's token.
func (c *convoy) add(loan queue.Loan, targets []*topology.Queue) uint64 {
	c.targets = append(c.targets, targets...)
	c.moves = append(c.moves, move{loan: loan, targets: c.targets[len(c.targets)-len(targets):]})
	return uint64(len(c.moves)-1) | queue.Retained
}

func (r *Replay) send() {
	r.sender.Send()
	r.open.step = r.steps
	r.away.Push(r.open)
	r.open = r.spare.Get()
}

func (r *Replay) landed(refusals []queue.Refusal, err error) {
	c := r.away.Pop()
	for _, refusal := range refusals {
		c.moves[refusal.Token&^queue.Retained].refused = true
	}
	var gone queue.Loan // gathered, so that a chunk's messages share one record in the log
	for i := range c.moves {
		m := &c.moves[i]
		// A queue that has been deleted takes messages without a word.
		switch targets := slices.DeleteFunc(m.targets, (*topology.Queue).Deleted); {
		case err != nil: // a target's log has failed
			m.loan.Restore()
		case m.refused:
			m.loan.Restore()
			r.progress.Left[Refused]++
		case len(targets) == 0:
			m.loan.Restore()
			r.progress.Left[Unroutable]++
		default:
			if r.arrived(targets); !gone.Extend(m.loan) {
				gone.Remove()
				gone = m.loan
			}
			r.unsynced = r.plan.Queue.Durable
		}
	}
	gone.Remove()
	*c = convoy{moves: emptied(c.moves), targets: emptied(c.targets)}
	r.spare.Put(c)

	if r.fail(err); r.ending {
		r.conclude()
	} else if r.stalled {
		r.answer()
	}
}
