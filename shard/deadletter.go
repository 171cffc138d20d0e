package shard

import (
	"slices"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// deathsPerRun bounds a round's work on dead letters that go nowhere, and so use no window.
const deathsPerRun = 256

// deadLetters moves dead messages to their targets: it puts each there, then settles it here.
// Its window returns when letters arrive, not when they leave again, so cycles cannot deadlock.
type deadLetters struct {
	shard   *Shard
	sender  *Sender
	writer  dlx.Writer
	targets []*topology.Queue

	away  ring.FIFO[sentDeath]
	count uint64 // of deaths sent; numbers them
}

type sentDeath struct {
	queue.Death
	flight  uint64
	refused bool
}

func (d *deadLetters) init(s *Shard) { d.shard, d.sender = s, s.NewSender(d.landed) }

func (d *deadLetters) pending() bool { return d.shard.host.HasDeaths() && !d.sender.Full() }

// send reports whether there was anything to do.
func (d *deadLetters) send() bool {
	if !d.pending() {
		return false
	}
	now := d.shard.clock.Wall().Unix()
	for range deathsPerRun {
		death, ok := d.shard.host.NextDeath()
		if !ok {
			break
		}
		switch {
		case d.publish(&death, now):
			d.count++
			d.away.Push(sentDeath{Death: death, flight: d.sender.Flight()})
		case len(death.Reached) > 0: // the targets that refused it are no longer bound
			death.Done()
		default:
			death.Failed()
		}
		if d.sender.Full() {
			break
		}
	}
	d.sender.Send()
	return true
}

// publish reports whether any of the letters had a queue to go to.
func (d *deadLetters) publish(death *queue.Death, now int64) (routed bool) {
	source := death.Chunk.Queue().Definition
	facts := dlx.Death{Queue: source.Name, Reason: death.Reason, Time: now, Target: *source.Settings.DeadLetter}
	snapshot := source.Vhost.Snapshot()
	var token uint64
	if source.Settings.AtLeastOnce {
		token = d.count + 1
	}
	for i := range death.Mask.All() {
		m := death.Chunk.Message(i)
		letter := d.writer.Write(m.Record, &facts)
		d.targets = d.targets[:0]
		for _, q := range d.shard.Router.Route(snapshot, &letter.Parts).Queues {
			if !letter.Cycles(q.Name) && !slices.Contains(death.Reached, q) {
				d.targets = append(d.targets, q)
			}
		}
		if len(d.targets) > 0 {
			d.sender.PublishParts(d.targets, &letter.Parts, m.Body(), m.Large, token)
			routed = true
		}
	}
	if token != 0 {
		death.Reached = append(death.Reached, d.targets...)
	}
	return routed
}

func (d *deadLetters) landed(refusals []queue.Refusal) {
	oldest := d.count - uint64(d.away.Len()) + 1
	for _, r := range refusals {
		death := d.away.At(int(r.Token - oldest))
		death.Reached = slices.DeleteFunc(death.Reached, func(q *topology.Queue) bool { return q == r.Queue })
		death.refused = true
	}
	for d.away.Len() > 0 && d.away.At(0).flight <= d.sender.Landed() {
		if death := d.away.Pop(); death.refused {
			death.Failed()
		} else {
			death.Done()
		}
	}
}
