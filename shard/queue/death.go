package queue

import (
	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/topology"
)

// maxHeld is how many at-least-once dead letters may fail before those behind them wait too.
const maxHeld = 32

// Death is a run of dead messages on their way to the dead-letter exchange, or of due ones out of a delay line.
type Death struct {
	Run
	Reason dlx.Reason
	// AtLeastOnce is the strategy under which the messages died.
	AtLeastOnce bool
	// Reached are the targets that a retry leaves out, because they have the message.
	Reached []*topology.Queue
}

// morgue holds a queue's dead messages, which no consumer can get, until they have been dead-lettered.
type morgue struct {
	dead  ring.FIFO[Death]
	dying bool // in host.dying

	nextLossReport int64

	// The rest is for at-least-once, under which dead messages count towards the length limits.
	owedLength, owedBytes int64
	held                  []Death // failed, and waiting for retry
	retries               ring.FIFO[Death]
}

func (q *Queue) kill(r Run, reason dlx.Reason) {
	if q.count(Died(reason), r.Mask.Len()); q.settings.DeadLetter == nil {
		q.host.totals.Lost[reason][NoExchange] += int64(r.Mask.Len())
		r.release()
		return
	}
	if q.settings.AtLeastOnce {
		q.owedLength += int64(r.Mask.Len())
		q.owedBytes += r.Chunk.bodyBytes(r.Mask)
	}
	q.bury(r, reason)
}

// bury hands messages that are no longer ready to whoever calls NextDeath.
func (q *Queue) bury(r Run, reason dlx.Reason) {
	if last := q.dead.Last(); last == nil || last.Reason != reason || last.AtLeastOnce != q.settings.AtLeastOnce || !last.Extend(r) {
		q.dead.Push(Death{Run: r, Reason: reason, AtLeastOnce: q.settings.AtLeastOnce})
	}
	q.offerDeaths()
}

func (q *Queue) hasDeaths() bool {
	return q.retries.Len() > 0 || q.dead.Len() > 0 && len(q.held) < maxHeld
}

func (q *Queue) offerDeaths() {
	if !q.dying && q.hasDeaths() {
		q.dying = true
		q.host.dying.Push(q)
	}
}

// HasDeaths reports whether NextDeath may have work.
func (h *Host) HasDeaths() bool { return h.dying.Len() > 0 }

// NextDeath returns messages to be dead-lettered, taking queues in turn and each queue's in
// order. The caller ends it with Done or Failed. Under at-least-once it is a single message.
func (h *Host) NextDeath() (_ Death, ok bool) {
	for h.dying.Len() > 0 {
		q := h.dying.Pop()
		if q.dying = false; !q.hasDeaths() {
			continue
		}
		from := &q.dead
		if q.retries.Len() > 0 {
			from = &q.retries
		}
		if c := from.At(0).Chunk; c.data == nil {
			c.page.fetch() // which offers the deaths again
			continue
		}
		d := q.takeDeath(from)
		q.offerDeaths()
		q.resumeLine()
		return d, true
	}
	return Death{}, false
}

func (q *Queue) takeDeath(from *ring.FIFO[Death]) Death {
	first := from.At(0)
	if !first.AtLeastOnce || first.Mask.Len() == 1 {
		return from.Pop()
	}
	d := *first
	d.Mask &= -d.Mask
	first.Mask &^= d.Mask
	return d
}

// Done removes the messages, whose dead letters have arrived.
func (d *Death) Done() {
	q := d.Chunk.queue
	if d.AtLeastOnce {
		q.owedLength -= int64(d.Mask.Len())
		q.owedBytes -= d.Chunk.bodyBytes(d.Mask)
	}
	d.release()
}

// Failed ends a death whose letter found no queue, or was refused by one.
// At-least-once tries again later; otherwise the message is lost.
func (d *Death) Failed() {
	q := d.Chunk.queue
	if !d.AtLeastOnce || !q.settings.AtLeastOnce || q.deleted {
		if d.AtLeastOnce && q.settings.DeadLetter != nil {
			d.Lose(Abandoned)
		}
		d.Done()
		return
	}
	if q.held = append(q.held, *d); len(q.held) == 1 {
		q.host.later(q.retryHeld)
	}
}

func (q *Queue) retryHeld() {
	for _, d := range q.held {
		q.retries.Push(d)
	}
	q.held = nil
	q.offerDeaths()
}

// FlagRejected is for a stop. Rejected messages that are still here will be
// ready again after it, so their deliveries must be on record.
func (q *Queue) FlagRejected() {
	flag := func(d *Death) {
		if d.Reason == dlx.Rejected && q.line == nil {
			q.countReturns(d.Run)
		}
	}
	for i := range q.held {
		flag(&q.held[i])
	}
	for _, deaths := range []*ring.FIFO[Death]{&q.dead, &q.retries} {
		for i := range deaths.Len() {
			flag(deaths.At(i))
		}
	}
}
