package conformance

import (
	"testing"

	"github.com/warrenmq/warren/frame"
)

// losses are the ways in which a consumer goes together with its channel.
func losses() map[string]func(subscription) {
	return map[string]func(subscription){
		"channel close":    func(sub subscription) { sub.c.ok(sub.c.Close()) },
		"channel error":    func(sub subscription) { sub.c.refused(sub.c.Ack(99, false), 406, "unknown delivery tag 99") },
		"connection close": func(sub subscription) { sub.c.ok(sub.c.conn.Close()) },
		"connection loss":  func(sub subscription) { hangUp(sub.c.socket) },
	}
}

// departures are all the ways in which a consumer goes.
func departures() map[string]func(subscription) {
	all := losses()
	all["cancel"] = subscription.cancel
	return all
}

func TestConsume(t *testing.T) {
	s := newSuite(t)
	s.run("deliveries follow consume-ok under a generated tag", func(c *client) {
		q, w := c.queue(), c.wire()
		c.send(q, "a")
		tag := call[*frame.BasicConsumeOk](w, &frame.BasicConsume{Queue: q}).ConsumerTag
		c.matches("tag", tag, "amq.ctag-…")
		c.equal("deliver", *expect[*frame.BasicDeliver](w, 1), frame.BasicDeliver{ConsumerTag: tag, DeliveryTag: 1, RoutingKey: q})
	})
	s.run("a tag is unique among a channel's live consumers", func(c *client) {
		q, tagged := c.queue(), consumer{tag: "t"}
		c.channel().subscribe(q, tagged)
		c.subscribe(q, tagged).cancel()
		c.subscribe(q, tagged)
		c.refused(errOf(c.tryConsume(c.queue(), tagged)), 530, "attempt to reuse consumer tag 't'")
	})
	s.run("cancelling an unknown tag succeeds", func(c *client) { c.ok(c.Cancel("unknown", false)) })
	s.run("get-ok counts what is left", func(c *client) {
		q := c.queue()
		c.send(q, "a b")
		got := c.drain(q, "a b")
		c.equal("counts", []uint32{got[0].MessageCount, got[1].MessageCount}, []uint32{1, 0})
	})
	for name, kind := range queueTypes() {
		s.run("consumers of a "+name+" queue take turns", func(c *client) {
			q := c.queue(kind)
			first, second, third := c.consume(q), c.connect().consume(q), c.subscribe(q, consumer{autoAck: true})
			c.send(q, "a b c d e f")
			first.expect("a d")
			second.expect("b e")
			third.expect("c f")
		})
		s.run("the highest priority with room is served by a "+name+" queue", func(c *client) {
			q := c.queue(kind)
			c.prefetch(1)
			low, normal, high := c.subscribe(q, ranked(-1)), c.consume(q), c.subscribe(q, ranked(5))
			c.send(q, "a b c d")
			low.expect("c")
			normal.expect("b")
			c.ok(high.expect("a")[0].Ack(false))
			high.expect("d")
		})
	}
	s.run("equal priorities take turns", func(c *client) {
		q := c.queue()
		low, first, second := c.consume(q), c.subscribe(q, ranked(1)), c.subscribe(q, ranked(1))
		c.send(q, "a b c d")
		first.expect("a c")
		second.expect("b d")
		low.cancel()
	})
	s.run("a priority is an integer", func(c *client) {
		q := c.queue()
		c.refused(errOf(c.tryConsume(q, consumer{args: table{"x-priority": "1"}})),
			406, "invalid arg 'x-priority' for "+queueRef(q)+`: "expected integer, got longstr"`)
	})
}

func TestExclusiveConsumer(t *testing.T) {
	s := newSuite(t)
	exclusive := consumer{exclusive: true}
	s.run("it keeps out consumers but not gets", func(c *client) {
		q, w := c.queue(), c.wire()
		sub := c.subscribe(q, exclusive)
		w.send(1, &frame.BasicConsume{Queue: q})
		w.channelRefused(403, queueRef(q)+" in exclusive use", frame.IDBasicConsume)
		c.connect().drain(q, "")
		sub.cancel()
		c.consume(q)
	})
	s.run("it cannot join others", func(c *client) {
		q := c.queue()
		c.connect().consume(q)
		c.refused(errOf(c.tryConsume(q, exclusive)), 403, queueRef(q)+" in exclusive use")
	})
}
