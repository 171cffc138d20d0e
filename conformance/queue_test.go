package conformance

import (
	"testing"

	"github.com/warrenmq/warren/frame"
)

func TestQueueDeclare(t *testing.T) {
	s := newSuite(t)
	s.run("declare-ok counts ready messages and consumers", func(c *client) {
		q := c.queue()
		c.prefetch(1)
		sub := c.consume(q)
		c.send(q, "a b c")
		sub.expect("a")
		state, err := c.QueueDeclare(q, false, false, false, false, nil)
		c.ok(err)
		c.equal("name, messages and consumers", []any{state.Name, state.Messages, state.Consumers}, []any{q, 2, 1})
		c.equal("passive declare-ok", c.inspect(q), state)
	})
	s.run("a server-made name works but cannot be declared", func(c *client) {
		state, err := c.QueueDeclare("", false, false, true, false, nil)
		c.ok(err)
		q := state.Name
		c.matches("name", q, "amq.gen-…")
		c.send(q, "a")
		c.refused(c.tryDeclare(q, flags{exclusive: true}, nil), 403, "queue name '"+q+"' contains reserved prefix 'amq.*'")
		c.holds(q, 1)
		c.equal("deleted messages", c.deleteQueue(q), 1)
	})
	s.run("flags must match", func(c *client) {
		q := c.queue()
		c.refused(c.tryDeclare(q, flags{durable: true}, nil), 406, inequivalent("durable", queueRef(q), "'true'", "'false'"))
		c.refused(c.tryDeclare(q, flags{autoDelete: true}, nil), 406, inequivalent("auto_delete", queueRef(q), "'true'", "'false'"))
	})
	s.run("passive compares nothing", func(c *client) {
		c.ok(errOf(c.QueueDeclarePassive(c.queue(), true, true, true, false, table{"x-message-ttl": "bad"})))
	})
	s.run("CR and LF are stripped", func(c *client) {
		q := c.name()
		state, err := c.QueueDeclare("\r"+q+"\n", false, false, false, false, nil)
		c.ok(err)
		c.equal("name", state.Name, q)
		c.bind(q+"\n", c.exchange("direct"), "k")
		c.deleteQueue(q + "\n")
		c.awaitGone(q)
	})
}

func TestLastDeclaredQueue(t *testing.T) {
	s := newSuite(t)
	s.run("an empty name stands for it", func(c *client) {
		c.queue()
		q := c.queue()
		c.send(q, "a b")
		c.take("", "a")
		c.equal("purged", c.purge(""), 1)
		sub := c.consume("")
		c.send(q, "c")
		sub.expect("c")
		c.deleteQueue("")
		c.awaitGone(q)
	})
	s.run("an empty key then stands for it too", func(c *client) {
		x, q := c.exchange("direct"), c.queue()
		c.bind("", x, "")
		c.equal("routable by name", c.routable(x, q), true)
		c.equal("routable by the empty key", c.routable(x, ""), false)
		c.ok(c.QueueUnbind("", "", x, nil))
		c.equal("routable after unbind", c.routable(x, q), false)
	})
	s.run("a passive declare sets it", func(c *client) {
		q := c.queue()
		c.queue()
		c.send(q, "a")
		c.inspect(q)
		c.drain("", "a")
	})
	s.run("each channel has its own", func(c *client) {
		const none = "no previously declared queue"
		c.channel().queue()
		c.refused(c.tryGet(""), 404, none)
		c.refused(errOf(c.tryConsume("", consumer{})), 404, none)
		c.refused(errOf(c.QueuePurge("", false)), 404, none)
		c.refused(errOf(c.QueueDelete("", false, false, false)), 404, none)
		c.refused(c.QueueBind("", "k", "amq.direct", false, nil), 404, none)
		c.refused(c.QueueUnbind("", "k", "amq.direct", nil), 404, none)
	})
}

func TestPurgeAndDelete(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		s.run("purge spares unacknowledged messages of a "+name+" queue", func(c *client) {
			q := c.queue(kind)
			c.send(q, "a b c")
			c.take(q, "a")
			c.equal("purged", c.purge(q), 2)
			c.requeueAll()
			c.drain(q, "a*")
		})
		s.run("delete counts ready messages of a "+name+" queue", func(c *client) {
			q := c.queue(kind)
			c.send(q, "a b c")
			c.take(q, "a")
			c.equal("deleted", c.deleteQueue(q), 2)
			c.equal("deleted again", c.deleteQueue(q), 0)
		})
		s.run("deleting a "+name+" queue cancels its consumers", func(c *client) {
			q := c.queue(kind)
			sub := c.consume(q)
			c.connect().deleteQueue(q)
			c.equal("cancelled tag", await(c.scenario, "basic.cancel", c.cancels), sub.tag)
			c.subscribe(c.queue(), consumer{tag: sub.tag})
		})
	}
	s.run("a client that did not ask for basic.cancel gets none", func(c *client) {
		q, w := c.queue(), c.wire()
		call[*frame.BasicConsumeOk](w, &frame.BasicConsume{Queue: q})
		c.deleteQueue(q)
		c.awaitGone(q)
		w.quiet()
	})
	s.run("if-empty looks at ready messages", func(c *client) {
		q := c.queue()
		c.send(q, "a")
		c.refused(errOf(c.QueueDelete(q, false, true, false)), 406, queueRef(q)+" not empty")
		c.take(q, "a")
		c.ok(errOf(c.QueueDelete(q, false, true, false)))
	})
	s.run("if-unused looks at consumers", func(c *client) {
		q := c.queue()
		sub := c.connect().consume(q)
		c.refused(errOf(c.QueueDelete(q, true, false, false)), 406, queueRef(q)+" in use")
		sub.cancel()
		c.ok(errOf(c.QueueDelete(q, true, false, false)))
	})
	s.run("a new queue of the same name inherits nothing", func(c *client) {
		x := c.exchange("fanout")
		q := c.boundQueue(x, "")
		c.send(q, "a b c")
		held := c.take(q, "a b")
		c.deleteQueue(q)
		c.ok(c.tryQueue(q, nil))
		c.send(q, "d")
		c.ok(held[0].Ack(false))
		c.ok(held[1].Reject(true))
		c.equal("routable", c.routable(x, ""), false)
		c.drain(q, "d")
	})
}

func locked(q string) string {
	return "cannot obtain exclusive access to locked " + queueRef(q) + ". It could be originally declared " +
		"on another connection or the exclusive property value does not match that of the original declaration."
}

func TestExclusiveQueue(t *testing.T) {
	s := newSuite(t)
	exclusive := flags{exclusive: true}
	s.run("other connections can only publish", func(c *client) {
		owner := c.connect()
		q := owner.queueWith(exclusive)
		c.refused(c.tryDeclare(q, exclusive, nil), 405, locked(q))
		c.refused(errOf(c.tryInspect(q)), 405, locked(q))
		c.refused(c.tryGet(q), 405, locked(q))
		c.refused(errOf(c.tryConsume(q, consumer{})), 405, locked(q))
		c.refused(c.QueueBind(q, "k", "amq.direct", false, nil), 405, locked(q))
		c.refused(errOf(c.QueuePurge(q, false)), 405, locked(q))
		c.refused(errOf(c.QueueDelete(q, false, false, false)), 405, locked(q))
		c.send(q, "a")
		owner.drain(q, "a")
	})
	s.run("it belongs to the connection and not the channel", func(c *client) {
		declarer := c.channel()
		q := declarer.queueWith(exclusive)
		c.ok(declarer.Close())
		c.consume(q)
		c.channel().consume(q)
		c.equal("consumers", c.inspect(q).Consumers, 2)
	})
	s.run("the exclusive flag must match and durable need not", func(c *client) {
		q, shared := c.queueWith(exclusive), c.queue()
		c.ok(c.tryDeclare(q, flags{exclusive: true, durable: true}, nil))
		c.refused(c.tryDeclare(q, flags{}, nil), 405, locked(q))
		c.refused(c.tryDeclare(shared, exclusive, nil), 405, locked(shared))
	})
	s.run("it goes when its connection is lost", func(c *client) {
		owner := c.connect()
		q := owner.queueWith(exclusive)
		hangUp(owner.socket)
		c.awaitGone(q)
	})
}

func TestAutoDeleteQueue(t *testing.T) {
	s := newSuite(t)
	autoDelete := flags{autoDelete: true}
	for name, leave := range departures() {
		s.run("it goes after the last consumer's "+name, func(c *client) {
			q := c.queueWith(autoDelete)
			first, last := c.consume(q), c.connect().consume(q)
			first.cancel()
			c.equal("consumers", c.inspect(q).Consumers, 1)
			leave(last)
			c.awaitGone(q)
		})
	}
	s.run("it stays if it has had no consumer", func(c *client) {
		other := c.connect()
		q := other.queueWith(autoDelete)
		other.send(q, "a")
		other.take(q, "a")
		c.ok(other.conn.Close())
		c.drain(q, "a*")
	})
}
