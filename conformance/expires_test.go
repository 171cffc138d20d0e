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
	all, declared := merge(append(args, table{"x-expires": lease.Milliseconds()})...), time.Now()
	return leased{c, c.queue(all), all, declared}
}

// inTime checks the outcome of using the queue. A machine so slow that the lease ran out first proves nothing.
func (l leased) inTime(err error) {
	l.t.Helper()
	if time.Since(l.declared) >= lease {
		l.t.Skip("the lease ran out before the queue could be used")
	}
	l.ok(err)
}

func TestQueueExpiry(t *testing.T) {
	s := newSuite(t)
	for name, use := range map[string]func(leased) error{
		"get":             func(l leased) error { return l.tryGet(l.q) },
		"declare":         func(l leased) error { return l.tryQueue(l.q, l.args) },
		"passive declare": func(l leased) error { return errOf(l.tryInspect(l.q)) },
	} {
		s.run(name+" renews the lease and publishing does not", func(c *client) {
			l := c.leasedQueue()
			time.Sleep(lease / 4)
			used := time.Now()
			l.inTime(use(l))
			c.awaitGone(l.q)
			c.notBefore(used, lease)
		})
	}
	s.run("a consumer holds it off and the lease restarts when it leaves", func(c *client) {
		l := c.leasedQueue()
		l.inTime(errOf(c.tryConsume(l.q, consumer{tag: "t"})))
		time.Sleep(lease + lease/4)
		left := time.Now()
		c.ok(c.Cancel("t", false))
		c.awaitGone(l.q)
		c.notBefore(left, lease)
	})
	s.run("its messages and bindings go with it, unacknowledged or not", func(c *client) {
		x, dlq := c.exchange("fanout"), c.queue()
		l := c.leasedQueue(deadLettersTo(dlq))
		l.inTime(c.QueueBind(l.q, "", x, false, nil))
		c.stream(l.q, "a b")
		holder := c.channel()
		_, _, err := holder.Get(l.q, false)
		l.inTime(err)
		c.awaitGone(l.q)
		c.equal("routable", c.routable(x, ""), false)
		c.drain(dlq, "")
	})
}
