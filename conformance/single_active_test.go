package conformance

import "testing"

func singleActive() table { return table{"x-single-active-consumer": true} }

func TestSingleActiveConsumer(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		s.run("the first on a "+name+" queue gets all, even while full", func(c *client) {
			q := c.queue(kind, singleActive())
			c.prefetch(1)
			active, waiting := c.consume(q), c.consume(q)
			c.send(q, "a b")
			c.holds(q, 1)
			c.ok(active.expect("a")[0].Ack(false))
			active.expect("b")
			waiting.cancel()
		})
		s.run("cancel on a "+name+" queue hands over without waiting for acks", func(c *client) {
			q := c.queue(kind, singleActive())
			c.prefetch(1)
			active, next := c.consume(q), c.consume(q)
			c.send(q, "a b")
			active.expect("a")
			active.cancel()
			next.expect("b")
		})
		for loss, lose := range losses() {
			s.run(loss+" hands a "+name+" queue over with its messages", func(c *client) {
				q := c.queue(kind, singleActive())
				active, next := c.connect().consume(q), c.consume(q)
				c.send(q, "a b")
				active.expect("a b")
				lose(active)
				next.expect("a* b*")
			})
		}
	}
	s.run("priority and then age choose the successor but displace nobody", func(c *client) {
		q := c.queue(singleActive())
		active, low, older, newer := c.consume(q), c.consume(q), c.subscribe(q, ranked(5)), c.subscribe(q, ranked(5))
		c.equal("consumers", c.inspect(q).Consumers, 4)
		for _, sub := range []subscription{active, older, newer, low} {
			c.send(q, "a")
			sub.expect("a")
			sub.cancel()
		}
	})
	s.run("a classic queue allows gets but no exclusive consumer", func(c *client) {
		q := c.queue(singleActive())
		c.send(q, "a")
		c.drain(q, "a")
		c.refused(errOf(c.tryConsume(q, consumer{exclusive: true})), 403, queueRef(q)+" in exclusive use")
	})
	s.run("a quorum queue allows no gets", func(c *client) {
		q := c.queue(quorum(), singleActive())
		c.refused(c.tryGet(q), 405, "cannot obtain access to locked "+queueRef(q)+
			". basic.get operations are not supported by …quorum… queues with single active consumer")
	})
	s.run("on a quorum queue priority displaces a consumer once it has settled all", func(c *client) {
		q := c.queue(quorum(), singleActive())
		low := c.consume(q)
		c.send(q, "a")
		held := low.expect("a")
		high := c.subscribe(q, ranked(5))
		c.send(q, "b")
		c.holds(q, 1)
		c.ok(held[0].Ack(false))
		high.expect("b")
		high.cancel()
		c.send(q, "c")
		low.expect("c")
	})
}
