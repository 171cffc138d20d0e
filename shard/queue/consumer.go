package queue

import (
	"container/list"
	"math"
	"sync/atomic"

	"github.com/warrenmq/warren/frame"
)

const (
	// ConsumerCredit is the cost of the deliveries that may be on their way to one consumer's socket.
	ConsumerCredit = 512 << 10
	// quorumPrefetch is what a quorum queue makes of no prefetch limit.
	quorumPrefetch = 2000
)

// Outlet is where a consumer's queue sends what concerns it.
type Outlet interface {
	// Deliver hands over messages. The consumer gets no more than its credit until Refund.
	Deliver(h Handout, cost int)
	// Withhold takes credit with no messages, so that its Refund says when the socket has caught up.
	Withhold(credit int)
	// Starved says that the consumer's Limiter is spent. It gets nothing more until Wake.
	Starved()
	// Cancelled says that the queue has been deleted.
	Cancelled()
}

// Consumer is a subscription. Its exported fields are fixed before Subscribe; from then on it
// belongs to the queue's shard.
type Consumer struct {
	Outlet  Outlet
	Limiter *Limiter
	// CreditLimit is the most credit that it may use now; the rest is withheld. Its session
	// lowers that while the socket has enough waiting for it, or the core is crowded.
	CreditLimit        *atomic.Int32
	Prefetch           int // 0 for no limit
	Priority           int64
	AutoAck, Exclusive bool

	queue      *Queue        // nil once it has left
	entry      *list.Element // in queue.all
	prefetch   int
	unacked    int
	credit     int
	starved    bool
	paused     bool
	listed     bool
	prev, next *Consumer
}

// consumers are one queue's.
type consumers struct {
	all    list.List // of *Consumer, oldest first
	paused int
	// first and last bound the list of those that may have room: by priority, then in turn.
	first, last *Consumer
	// active is the single active consumer. While yielding, it is to make way for one of
	// higher priority as soon as it has settled its messages.
	active   *Consumer
	yielding bool
}

// Consumers returns the number of consumers.
func (q *Queue) Consumers() int {
	if q.quorum && q.active != nil {
		return 1
	}
	return q.all.Len()
}

// Serves reports whether the consumer may get messages, and does not wait behind a single active one.
func (q *Queue) Serves(c *Consumer) bool { return !q.settings.SingleActive || q.active == c }

// Subscribe adds a consumer.
func (q *Queue) Subscribe(c *Consumer) *frame.Error {
	if !q.quorum && (c.Exclusive && q.settings.SingleActive || q.all.Len() > 0 && (c.Exclusive || q.all.Front().Value.(*Consumer).Exclusive)) {
		return frame.Errorf(frame.AccessRefused, "%s in exclusive use", q.Definition.Resource())
	}
	q.refresh()
	c.queue, c.credit, c.prefetch = q, ConsumerCredit, c.Prefetch
	switch {
	case c.AutoAck || c.Prefetch == 0 && !q.quorum:
		c.prefetch = math.MaxInt
	case c.Prefetch == 0:
		c.prefetch = quorumPrefetch
	}
	if c.entry = q.all.PushBack(c); q.active == nil || c.Priority > q.active.Priority {
		q.elect()
	}
	q.countConsumers(1)
	q.Use()
	c.reconsider()
	return nil
}

// Pause stops deliveries for good, but keeps the consumer's place as the single active one, so
// that its messages can be requeued before the next takes over. An auto-delete queue goes already
// with its last consumer's pause, so that what comes back is not dead-lettered on the way.
func (c *Consumer) Pause() {
	q := c.queue
	if q == nil || c.paused {
		return
	}
	q.refresh()
	c.paused = true
	if q.paused++; q.paused == q.all.Len() && q.Definition.AutoDelete {
		q.abandon()
	}
}

// Cancel removes the consumer, unless its queue has gone. Its messages stay out until they are settled.
func (c *Consumer) Cancel() {
	c.Pause()
	q := c.queue
	if q == nil {
		return
	}
	c.queue = nil
	q.paused--
	q.countConsumers(-1)
	q.unlist(c)
	if q.all.Remove(c.entry); q.active == c {
		q.active, q.yielding = nil, false
	}
	if (q.active == nil || q.yielding && c.Priority > q.active.Priority) && q.all.Len() > q.paused {
		q.elect()
	}
	q.Use()
}

// Refund returns the cost of deliveries that the socket has taken.
func (c *Consumer) Refund(cost int) {
	c.credit += cost
	c.reconsider()
}

// Wake ends starvation, now that the Limiter may have room.
func (c *Consumer) Wake() {
	c.starved = false
	c.reconsider()
}

func (c *Consumer) give(r Run, p portion) {
	how := DeliveredNoAck
	if !c.AutoAck {
		how = Delivered
		c.unacked += r.Mask.Len()
	}
	c.credit -= p.cost
	c.Outlet.Deliver(c.queue.handOut(r, p.bodyBytes, how), p.cost)
}

func (c *Consumer) settled(n int) {
	if c.unacked -= n; c.unacked == 0 && c.queue != nil && c.queue.yielding {
		c.queue.elect()
	}
	c.reconsider()
}

// room returns how many messages the consumer may be given now.
func (c *Consumer) room() int {
	q := c.queue
	if c.credit <= 0 || c.starved || c.paused || q.host.Stopping || q.settings.SingleActive && (q.active != c || q.yielding) {
		return 0
	}
	return c.prefetch - c.unacked
}

// reconsider lists a consumer that has room again. It is unlisted when its turn finds it without.
func (c *Consumer) reconsider() {
	if q := c.queue; q != nil && !c.listed && c.room() > 0 {
		q.list(c)
		q.changed()
	}
}

// list puts c behind all others of its priority.
func (q *Queue) list(c *Consumer) {
	c.prev, c.next, c.listed = q.last, nil, true
	for c.prev != nil && c.prev.Priority < c.Priority {
		c.prev, c.next = c.prev.prev, c.prev
	}
	q.link(c.prev, c)
	q.link(c, c.next)
}

func (q *Queue) unlist(c *Consumer) {
	if c.listed {
		q.link(c.prev, c.next)
		c.prev, c.next, c.listed = nil, nil, false
	}
}

func (q *Queue) link(before, after *Consumer) {
	if before == nil {
		q.first = after
	} else {
		before.next = after
	}
	if after == nil {
		q.last = before
	} else {
		after.prev = before
	}
}

// elect chooses the single active consumer: the highest priority, then the oldest.
// Only a quorum queue displaces one, and it prefers a larger prefetch to age.
func (q *Queue) elect() {
	if !q.settings.SingleActive || q.active != nil && !q.quorum {
		return
	}
	var best *Consumer
	for e := q.all.Front(); e != nil; e = e.Next() {
		c := e.Value.(*Consumer)
		if c.paused && c != q.active {
			continue
		}
		if best == nil || c.Priority > best.Priority || q.quorum && c.Priority == best.Priority && c.prefetch > best.prefetch {
			best = c
		}
	}
	displaces := q.active != nil && best.Priority > q.active.Priority
	if q.yielding = displaces && q.active.unacked > 0; q.active == nil || displaces && !q.yielding {
		q.active = best
	}
	if q.active != nil {
		q.active.reconsider()
	}
}
