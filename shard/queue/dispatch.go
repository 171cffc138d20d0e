package queue

import (
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/timerwheel"
)

// Handout is a run on its way to a client.
type Handout struct {
	Run
	Redelivered Mask
}

func handOut(r Run) Handout { return Handout{r, r.Chunk.redelivered & r.Mask} }

// dispatch trims what requeues have added, expires heads and serves consumers until neither is possible, then
// makes sure that the head's timer fires no later than its deadline.
func (q *Queue) dispatch() {
	q.stale = false
	q.trim()
	now := q.host.Now
	for q.length > 0 {
		head := q.head()
		if dead := head.Chunk.expired(head.Mask, now); dead != 0 {
			q.kill(q.take(Run{head.Chunk, dead}), dlx.Expired)
		} else if !q.serve(head, now) {
			q.watch(head)
			return
		}
	}
	q.host.Wheel.Stop(&q.headTimer)
}

// watch moves the timer only to an earlier time. One that fires too soon just looks again.
func (q *Queue) watch(head Run) {
	deadline := timerwheel.Never
	if head.Mask&-head.Mask&head.Chunk.timed != 0 {
		deadline = head.Chunk.notes[head.Mask.First()].deadline
	}
	switch set := q.headTimer.Deadline(); {
	case deadline == timerwheel.Never:
		q.host.Wheel.Stop(&q.headTimer)
	case deadline < set || set <= q.host.Now:
		q.host.Wheel.Set(&q.headTimer, deadline)
	}
}

// serve gives the next consumer in turn the leading messages of head, whose first is alive at now.
// It reports whether any consumer had room.
func (q *Queue) serve(head Run, now time.Duration) bool {
	for c := q.first; c != nil; c = q.first {
		limit := c.room()
		if limit == 0 {
			q.unlist(c)
			continue
		}
		shared := c.next != nil && c.next.Priority == c.Priority
		if shared {
			limit = 1
		}
		p := head.measure(limit, c.credit, now)
		if granted := c.Limiter.take(p.mask.Len(), c.AutoAck); granted == 0 {
			c.starved = true
			c.Outlet.Starved()
			continue
		} else if granted < p.mask.Len() {
			p = head.measure(granted, c.credit, now)
		}
		head.Mask = p.mask
		q.pop(head, p.bodyBytes)
		c.give(head, p.cost)
		if shared {
			q.unlist(c)
			q.list(c)
		}
		return true
	}
	return false
}

// portion is a leading part of a run.
type portion struct {
	mask      Mask
	bodyBytes int64
	cost      int
}

// framingCost is about what a delivery's frames add to its record.
const framingCost = 64

// measure returns the longest portion that has at most limit messages, none of them
// expired, and that exceeds the credit by no more than its last message.
func (r Run) measure(limit, credit int, now time.Duration) (p portion) {
	c := r.Chunk
	for rest := r.Mask; rest != 0 && limit > 0 && p.cost < credit; rest, limit = rest&(rest-1), limit-1 {
		i, bit := rest.First(), rest&-rest
		if c.timed&bit != 0 && c.notes[i].deadline <= now {
			break
		}
		record := c.record(i)
		p.mask |= bit
		p.bodyBytes += int64(record.BodySize())
		p.cost += len(record) + framingCost
		if c.large&bit != 0 {
			p.cost += record.BodySize()
		}
	}
	return p
}

// Get takes the next message, if there is one, and says how many are left. It counts as use.
func (q *Queue) Get() (_ Handout, ok bool, left int) {
	q.Use()
	if q.Len() == 0 {
		return Handout{}, false, 0
	}
	r := q.takeOne()
	q.changed()
	return handOut(r), true, int(q.length)
}

// Outcome is how a delivery ends.
type Outcome uint8

// The outcomes.
const (
	// Ack removes the message.
	Ack Outcome = iota
	// Reject dead-letters it.
	Reject
	// Requeue makes it ready again, as a redelivery.
	Requeue
	// PutBack makes it ready again as if it had never left, because no client saw it.
	PutBack
)

// Settle ends the delivery of a run, which went to a consumer or, if that is nil, to Get.
func (r Run) Settle(to *Consumer, outcome Outcome) {
	q := r.Chunk.queue
	if to != nil && !to.AutoAck {
		to.settled(r.Mask.Len())
	}
	switch {
	case outcome == Ack || q.deleted:
		q.host.release(r)
	case outcome == Reject:
		q.kill(r, dlx.Rejected)
	default:
		q.bringBack(r, outcome == Requeue)
	}
}

func (q *Queue) bringBack(r Run, seen bool) {
	var spent Mask
	if seen {
		r.Chunk.redelivered |= r.Mask
		for i := range r.Mask.All() {
			note := r.Chunk.note(i)
			if note.returns++; int64(note.returns) > q.settings.DeliveryLimit {
				spent |= 1 << i
			}
		}
	}
	if r.Mask != spent {
		q.requeue(Run{r.Chunk, r.Mask &^ spent})
	}
	if spent != 0 {
		q.kill(Run{r.Chunk, spent}, dlx.DeliveryLimit)
	}
	q.changed()
}
