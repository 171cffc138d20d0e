package conformance

import (
	"testing"
	"time"
)

const lease = time.Second

// leased is a queue with x-expires.
type leased struct {
	*client
	q        string
	args     table
	declared time.Time
}

func (c *client) leasedQueue(args ...table) leased {
	c.t.Helper()
	all, declared := merge(append(args, table{"x-expires": lease.Milliseconds()})...), c.now()
	return leased{c, c.queue(all), all, declared}
}

// inTime checks the outcome of using the queue. A machine so slow that the lease ran out first proves nothing.
func (l leased) inTime(err error) {
	l.t.Helper()
	if l.now().Sub(l.declared) >= lease {
		l.t.Skip("the lease ran out before the queue could be used")
	}
	l.ok(err)
}

// endsAfter checks that the queue goes a lease after its last use.
func (l leased) endsAfter(used time.Time) {
	l.t.Helper()
	l.happensAfter(used, lease, func() { l.equal("still there", l.routable("", l.q), true) }, func() { l.awaitGone(l.q) })
}

func TestQueueExpiry(t *testing.T) {
	s := newSuite(t)
	for name, use := range map[string]func(leased) error{
		"get":             func(l leased) error { return l.tryGet(l.q) },
		"declare":         func(l leased) error { return l.tryQueue(l.q, l.args) },
		"passive declare": func(l leased) error { return errOf(l.tryInspect(l.q)) },
	} {
		s.runTimed(name+" renews the lease and publishing does not", func(c *client) {
			l := c.leasedQueue()
			c.pass(lease / 4)
			used := c.now()
			l.inTime(use(l))
			l.endsAfter(used)
		})
	}
	s.runTimed("a consumer holds it off and the lease restarts when it leaves", func(c *client) {
		l := c.leasedQueue()
		l.inTime(errOf(c.tryConsume(l.q, consumer{tag: "t"})))
		c.pass(lease + lease/4)
		left := c.now()
		c.ok(c.Cancel("t", false))
		l.endsAfter(left)
	})
	s.runBothWays("its messages and bindings go with it, unacknowledged or not", func(c *client) {
		x, dlq := c.exchange("fanout"), c.queue()
		l := c.leasedQueue(deadLettersTo(dlq))
		l.inTime(c.QueueBind(l.q, "", x, false, nil))
		c.stream(l.q, "a b")
		holder := c.channel()
		_, _, err := holder.Get(l.q, false)
		l.inTime(err)
		l.endsAfter(l.declared)
		c.equal("routable", c.routable(x, ""), false)
		c.drain(dlq, "")
	})
}
