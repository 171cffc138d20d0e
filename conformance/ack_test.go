package conformance

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

func TestAcknowledgements(t *testing.T) {
	s := newSuite(t)
	s.run("gets and consumers share one sequence of tags", func(c *client) {
		q, other := c.queue(), c.queue()
		c.send(q, "a b")
		got := slices.Concat(c.take(q, "a"), c.drain(q, "b"))
		c.send(q, "c")
		c.send(other, "d")
		got = slices.Concat(got, c.subscribe(q, consumer{autoAck: true}).expect("c"), c.consume(other).expect("d"))
		for i, d := range got {
			c.equal("tag", d.DeliveryTag, uint64(i+1))
		}
	})
	for name, ack := range map[string]struct {
		tag      uint64
		multiple bool
		left     string
	}{
		"one":                {2, false, "a* c* d"},
		"multiple":           {2, true, "c* d"},
		"multiple with zero": {0, true, "d"},
	} {
		s.run("ack "+name, func(c *client) {
			q := c.queue()
			c.send(q, "a b c d")
			c.take(q, "a b c")
			c.ok(c.Ack(ack.tag, ack.multiple))
			c.requeueAll()
			c.drain(q, ack.left)
		})
	}
	s.run("multiple spans queues and gaps", func(c *client) {
		first, second := c.queue(), c.queue()
		c.send(first, "a c")
		c.send(second, "b d")
		c.take(first, "a")
		c.take(second, "b")
		c.take(first, "c")
		c.take(second, "d")
		c.ok(c.Ack(2, false))
		c.ok(c.Ack(3, true))
		c.requeueAll()
		c.drain(first, "")
		c.drain(second, "d*")
	})
	for _, multiple := range []bool{false, true} {
		s.run(fmt.Sprint("a tag must be outstanding with multiple=", multiple), func(c *client) {
			q := c.queue()
			c.send(q, "a b")
			c.take(q, "a b")
			c.ok(c.Ack(2, false))
			c.refused(c.Ack(2, multiple), 406, "unknown delivery tag 2")
			c.drain(q, "a*")
			c.refused(c.Ack(1, multiple), 406, "unknown delivery tag 1")
		})
	}
	s.run("tag zero alone is unknown", func(c *client) { c.refused(c.Ack(0, false), 406, "unknown delivery tag 0") })
	s.run("a tag belongs to its channel", func(c *client) {
		q := c.queue()
		c.send(q, "a")
		c.channel().take(q, "a")
		c.refused(c.Ack(1, false), 406, "unknown delivery tag 1")
	})
}

func TestRequeue(t *testing.T) {
	s := newSuite(t)
	s.run("messages go back to their places", func(c *client) {
		q := c.queue()
		c.send(q, "a b c d e")
		held := c.take(q, "a b c d")
		c.ok(held[2].Reject(true))
		c.ok(held[0].Nack(false, true))
		c.ok(held[1].Reject(false))
		c.ok(held[3].Nack(true, true))
		c.drain(q, "a* c* d* e")
	})
	for name, kind := range queueTypes() {
		for loss, lose := range losses() {
			s.run(loss+" requeues to a "+name+" queue", func(c *client) {
				q, other := c.queue(kind), c.connect()
				c.send(q, "a b c")
				other.prefetch(2)
				sub := other.consume(q)
				sub.expect("a b")
				lose(sub)
				c.awaitReady(q, 3)
				c.drain(q, "a* b* c")
			})
		}
		s.run("cancel leaves messages of a "+name+" queue to be settled", func(c *client) {
			q := c.queue(kind)
			sub := c.consume(q)
			c.send(q, "a b")
			held := sub.expect("a b")
			sub.cancel()
			c.drain(q, "")
			c.ok(held[0].Ack(false))
			c.requeueAll()
			c.drain(q, "b*")
		})
	}
	s.run("auto-ack deliveries never return", func(c *client) {
		q, other := c.queue(), c.channel()
		c.send(q, "a b")
		other.take(q, "a")
		sub := other.subscribe(q, consumer{autoAck: true})
		sub.expect("b")
		other.requeueAll()
		sub.expect("a*")
		c.ok(other.Close())
		c.drain(q, "")
	})
	s.run("recover redelivers gets and deliveries under new tags", func(c *client) {
		q := c.queue()
		c.send(q, "a")
		c.take(q, "a")
		sub := c.consume(q)
		c.recoverAll()
		c.equal("tag", sub.expect("a*")[0].DeliveryTag, uint64(2))
		c.recoverAll()
		c.equal("tag", sub.expect("a*")[0].DeliveryTag, uint64(3))
		c.refused(c.Ack(2, false), 406, "unknown delivery tag 2")
	})
	s.run("the copy in another queue is not marked", func(c *client) {
		x := c.exchange("fanout")
		first, second := c.boundQueue(x, ""), c.boundQueue(x, "")
		c.publish(x, "", text("a"))
		c.take(first, "a")
		c.requeueAll()
		c.drain(first, "a*")
		c.drain(second, "a")
	})
}

func TestAckTimeout(t *testing.T) {
	const timeoutMs = 200
	s := newSuiteWith(t, timeouts{ack: timeoutMs * time.Millisecond})
	overdue := func(c *client, args table, ms int) {
		c.warrenOnly("it closes an overdue channel promptly, where RabbitMQ looks once a minute")
		q, w := c.queue(args), c.wire()
		call[*frame.BasicConsumeOk](w, &frame.BasicConsume{Queue: q})
		start := time.Now()
		c.send(q, "a")
		expect[*frame.BasicDeliver](w, 1)
		w.content()
		w.channelRefused(406, fmt.Sprintf("delivery acknowledgement on channel 1 timed out. Timeout value used: %d ms. "+
			"This timeout value can be configured, see consumers doc guide to learn more", ms), 0)
		c.notBefore(start, time.Duration(ms)*time.Millisecond)
		w.send(1, &frame.ChannelCloseOk{})
		c.drain(q, "a*")
	}
	s.run("the broker's setting", func(c *client) {
		if c.broker.embedded == nil {
			c.t.Skip("needs a broker with a short timeout")
		}
		overdue(c, nil, timeoutMs)
	})
	s.run("x-consumer-timeout on the queue replaces it", func(c *client) {
		overdue(c, table{"x-consumer-timeout": 2 * timeoutMs}, 2*timeoutMs)
	})
}
