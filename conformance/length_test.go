package conformance

import "testing"

func maxLength(n int) table { return table{"x-max-length": n} }
func maxBytes(n int) table  { return table{"x-max-length-bytes": n} }

func overflow(mode string) table { return table{"x-overflow": mode} }

func rejectPublish(length int) table { return merge(maxLength(length), overflow("reject-publish")) }

func TestDropHead(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		for limit, l := range map[string]struct {
			args             table
			sent, kept, dead string
		}{
			"length":               {maxLength(2), "a b c d", "c d", "a b"},
			"length zero":          {maxLength(0), "a", "", "a"},
			"bytes":                {maxBytes(4), "a b cc ddd", "ddd", "a b cc"},
			"bytes exactly":        {maxBytes(4), "aa bb c d", "bb c d", "aa"},
			"one oversized":        {maxBytes(4), "a b ccccc", "", "a b ccccc"},
			"length and then size": {merge(maxLength(2), maxBytes(4)), "a b c dddd", "dddd", "a b c"},
		} {
			s.run(limit+" in a "+name+" queue", func(c *client) {
				q, dlq := c.queueWithDLQ(kind, l.args)
				c.send(q, l.sent)
				c.drain(q, l.kept)
				c.died(c.drain(dlq, l.dead)[0], death{q, "maxlen", 1})
			})
		}
		s.run("length zero serves a ready consumer of a "+name+" queue", func(c *client) {
			q := c.queue(kind, maxLength(0))
			sub := c.consume(q)
			c.send(q, "a")
			sub.expect("a")
		})
		s.run("unacknowledged messages of a "+name+" queue count once requeued", func(c *client) {
			q, dlq := c.queueWithDLQ(kind, maxLength(2))
			c.send(q, "a")
			c.take(q, "a")
			c.send(q, "b c")
			c.holds(dlq, 0)
			c.requeueAll()
			c.drain(dlq, "a")
			c.drain(q, "b c")
		})
	}
	s.run("headers take no room", func(c *client) {
		q := c.queue(maxBytes(1))
		c.publish("", q, everyProperty())
		c.drain(q, "a")
	})
	s.run("purging and getting give bytes back", func(c *client) {
		q := c.queue(maxBytes(4))
		c.send(q, "aaaa")
		c.purge(q)
		c.send(q, "bb cc")
		c.take(q, "bb")
		c.send(q, "dd")
		c.drain(q, "cc dd")
	})
}

func TestRejectPublish(t *testing.T) {
	s := newSuite(t)
	for mode, dead := range map[string]string{"reject-publish": "", "reject-publish-dlx": "c"} {
		s.run(mode+" nacks with no return", func(c *client) {
			q, dlq := c.queueWithDLQ(maxLength(2), overflow(mode))
			c.send(q, "a b")
			c.equal("acked", c.verdict("", q, true, text("c")), false)
			c.equal("returns", len(c.returns), 0)
			c.kill(q, "a")
			c.send(q, "d")
			c.drain(q, "b d")
			for _, d := range c.take(dlq, dead) {
				c.died(d, death{q, "maxlen", 1})
			}
			c.drain(dlq, "a")
		})
		s.run(mode+" in one of several queues nacks, and the others keep their copies", func(c *client) {
			x, full := c.exchange("fanout"), c.queue(maxLength(1), overflow(mode))
			others := []string{c.boundQueue(x, ""), c.boundQueue(x, ""), c.boundQueue(x, "")}
			c.bind(full, x, "")
			c.publish(x, "", text("a"))
			c.nacked(x, "", "b")
			c.drain(full, "a")
			for _, q := range others {
				c.drain(q, "a b")
			}
		})
	}
	s.run("a message that would exceed the bytes is refused", func(c *client) {
		q := c.queue(maxBytes(4), overflow("reject-publish"))
		c.send(q, "aa")
		c.nacked("", q, "bbb")
		c.send(q, "cc")
		c.drain(q, "aa cc")
	})
	s.run("length zero refuses even with a ready consumer", func(c *client) {
		q := c.queue(rejectPublish(0))
		sub := c.consume(q)
		c.nacked("", q, "a")
		sub.cancel()
	})
	s.run("requeues may exceed the limit", func(c *client) {
		q := c.queue(rejectPublish(1))
		c.send(q, "a")
		c.take(q, "a")
		c.send(q, "b")
		c.requeueAll()
		c.drain(q, "a* b")
	})
	s.runTimed("an expired message behind the head takes room", func(c *client) {
		q := c.queue(rejectPublish(2))
		c.send(q, "a")
		c.publish("", q, expiring("b", briefMs))
		c.outliveBrief()
		c.nacked("", q, "c")
	})
	s.run("without confirms the excess is dropped silently", func(c *client) {
		q, p := c.queue(rejectPublish(1)), c.plainChannel()
		p.stream(q, "a b")
		p.drain(q, "a")
	})
}
