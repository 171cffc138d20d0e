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

// handOut notes that a run of bodies of the given size is going out.
func (q *Queue) handOut(r Run, bodyBytes int64, how Event) Handout {
	c, n, again := r.Chunk, r.Mask.Len(), r.Chunk.redelivered&r.Mask
	if q.count(how, n); how != DeliveredNoAck {
		q.countUnacked(n, bodyBytes)
	}
	if again != 0 {
		q.count(Redelivered, again.Len())
	}
	if c.lent |= r.Mask; c.page != nil && c.page != c.queue.reading {
		c.readAhead()
	}
	return Handout{r, again}
}

// dispatch drops and expires heads and serves consumers until none of that is possible, then
// makes sure that the head's timer fires no later than its deadline.
func (q *Queue) dispatch() {
	if q.stale = false; q.line != nil {
		q.advance()
		return
	}
	now, deadline := q.host.Now, timerwheel.Never
	for q.length > 0 {
		head := q.head()
		c := head.Chunk
		if c.folded() {
			if deadline = c.page.due; deadline <= now || q.overfull() || q.hasRoom() {
				deadline = timerwheel.Never
				c.page.fetch()
				c.readAhead()
			}
			break
		}
		// A quorum queue serves before it drops; a classic one drops first.
		if q.overfull() && (!q.quorum || !q.hasRoom()) {
			q.kill(q.takeOne(), dlx.MaxLen)
		} else if dead := c.expired(head.Mask, now); dead != 0 {
			q.kill(q.take(Run{c, dead}), dlx.Expired)
		} else if !q.serve(head, now) {
			deadline = c.deadline(head.Mask)
			break
		}
	}
	q.reportLength(&q.host.totals.Ready)
	q.wakeAt(deadline)
}

// wakeAt moves the timer only to an earlier time. One that fires too soon just looks again.
func (q *Queue) wakeAt(deadline time.Duration) {
	if set := q.headTimer.Deadline(); deadline == timerwheel.Never {
		q.host.Wheel.Stop(&q.headTimer)
	} else if deadline < set || set <= q.host.Now {
		q.host.Wheel.Set(&q.headTimer, deadline)
	}
}

// hasRoom reports whether any consumer has room. If so, the first in turn has.
func (q *Queue) hasRoom() bool {
	for c := q.first; c != nil; c = q.first {
		if c.room() > 0 {
			if limit := int(c.CreditLimit.Load()); c.credit > limit {
				c.Outlet.Withhold(c.credit - limit)
				c.credit = limit
			}
			if c.credit > 0 {
				return true
			}
		}
		q.unlist(c)
	}
	return false
}

// serve gives the next consumer in turn the leading messages of head, whose first is alive at now.
// It reports whether it did.
func (q *Queue) serve(head Run, now time.Duration) bool {
	for q.hasRoom() {
		if head.Chunk.data == nil {
			head.Chunk.page.fetch()
			break
		}
		c := q.first
		limit := c.room()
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
		c.give(head, p)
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
		if c.timed&bit != 0 && c.times[i].deadline <= now {
			break
		}
		p.mask |= bit
		p.bodyBytes += int64(c.bodySizes[i])
		p.cost += int(c.offsets[i+1]-c.offsets[i]) + framingCost
		if c.large&bit != 0 {
			p.cost += int(c.bodySizes[i])
		}
	}
	return p
}

// Get takes the next message, if there is one, and says how many are left. It
// counts as use. The head must not be on disk.
func (q *Queue) Get(autoAck bool) (_ Handout, ok bool, left int) {
	q.Use()
	if q.Len() == 0 {
		q.host.totals.EmptyGets++
		return Handout{}, false, 0
	}
	r := q.takeOne()
	how := Got
	if autoAck {
		how = GotNoAck
	}
	h := q.handOut(r, r.Chunk.bodyBytes(r.Mask), how)
	q.dispatch()
	return h, true, int(q.length)
}
