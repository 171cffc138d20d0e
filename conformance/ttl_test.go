package conformance

import (
	"fmt"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

// A case never depends on acting before a short TTL ends: what must stay alive gets an hour.
const (
	briefMs = 100
	brief   = briefMs * time.Millisecond
	hourMs  = 3_600_000
)

func ttl(ms int) table { return table{"x-message-ttl": ms} }

func expiring(body string, ms int) amqp.Publishing {
	return amqp.Publishing{Body: []byte(body), Expiration: fmt.Sprint(ms)}
}

func TestMessageTTL(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		for source, lifetime := range map[string]struct {
			args table
			m    amqp.Publishing
		}{
			"queue TTL":        {ttl(briefMs), text("a")},
			"expiration":       {nil, expiring("a", briefMs)},
			"lower queue TTL":  {ttl(briefMs), expiring("a", hourMs)},
			"lower expiration": {ttl(hourMs), expiring("a", briefMs)},
		} {
			s.runBothWays(source+" fires in an idle "+name+" queue", func(c *client) {
				q, dlq := c.queueWithDLQ(kind, lifetime.args)
				dead, start := c.consume(dlq), c.now()
				c.publish("", q, lifetime.m)
				c.happensAfter(start, brief, func() { c.holds(q, 1) }, func() { c.died(dead.expect("a")[0], death{q, "expired", 1}) })
				c.drain(q, "")
			})
		}
		s.runTimed("only the head of a "+name+" queue expires", func(c *client) {
			q, dlq := c.queueWithDLQ(kind)
			c.send(q, "a")
			c.publish("", q, expiring("b", briefMs))
			c.send(q, "c d")
			c.outliveBrief()
			c.holds(q, 4)
			c.holds(dlq, 0)
			c.consume(q).expect("a c d")
			c.drain(dlq, "b")
		})
		s.runTimed("a message of a "+name+" queue outlives its deadline until it is requeued", func(c *client) {
			q, dlq := c.queueWithDLQ(kind, ttl(briefMs))
			sub := c.consume(q)
			c.send(q, "a")
			sub.expect("a")
			c.outliveBrief()
			c.holds(dlq, 0)
			c.requeueAll()
			c.drain(dlq, "a")
			sub.cancel()
		})
	}
	s.runTimed("the timer follows the head", func(c *client) {
		q, dlq := c.queueWithDLQ()
		c.publish("", q, expiring("a", hourMs))
		c.publish("", q, expiring("b", briefMs))
		c.publish("", q, expiring("c", 2*briefMs))
		c.send(q, "d")
		c.take(q, "a")
		c.pass(2 * brief)
		c.drain(dlq, "b c")
		c.drain(q, "d")
	})
	s.runTimed("the timer follows a requeued head", func(c *client) {
		q, dlq := c.queueWithDLQ()
		sub := c.consume(q)
		c.publish("", q, expiring("a", 3*briefMs))
		sub.expect("a")
		sub.cancel()
		c.publish("", q, expiring("b", hourMs))
		c.requeueAll()
		c.pass(3 * brief)
		c.drain(dlq, "a")
		c.drain(q, "b")
	})
	s.runTimed("each queue has its own deadline", func(c *client) {
		x, short, long := c.exchange("fanout"), c.queue(ttl(briefMs)), c.queue(ttl(hourMs))
		c.bind(short, x, "")
		c.bind(long, x, "")
		c.publish(x, "", text("a"))
		c.pass(brief)
		c.awaitReady(short, 0)
		c.drain(long, "a")
	})
	s.runBothWays("a delay queue keeps the order", func(c *client) {
		q, dlq := c.queueWithDLQ(ttl(briefMs))
		bodies := numbers(0, 1000)
		c.plainChannel().stream(q, bodies)
		c.pass(brief)
		c.consume(dlq).expect(bodies)
	})
}

func TestZeroTTL(t *testing.T) {
	s := newSuite(t)
	for name, zero := range map[string]struct {
		args       table
		expiration string
	}{"queue TTL": {ttl(0), ""}, "expiration": {nil, "0"}} {
		s.run(name+" reaches only a consumer with room", func(c *client) {
			q, dlq := c.queueWithDLQ(zero.args)
			send := func(body string) {
				c.equal("acked", c.verdict("", q, true, amqp.Publishing{Body: []byte(body), Expiration: zero.expiration}), true)
			}
			send("early")
			c.drain(q, "")
			c.prefetch(1)
			sub := c.consume(q)
			send("a")
			send("late")
			sub.expect("a")
			c.died(c.drain(dlq, "early late")[0], death{q, "expired", 1})
			c.equal("returns", len(c.returns), 0)
		})
	}
}

func TestExpirationProperty(t *testing.T) {
	s := newSuite(t)
	s.run("a sign, leading zeros and ten years pass", func(c *client) {
		q := c.queue()
		for _, expiration := range []string{"+3600000", "003600000", "315360000000"} {
			c.publish("", q, amqp.Publishing{Body: []byte("a"), Expiration: expiration})
		}
		c.drain(q, "a a a")
	})
	for expiration, reason := range map[string]string{
		"abc":          "no_integer",
		" 5":           "no_integer",
		"5 ":           `{leftover_string," "}`,
		"1.5":          `{leftover_string,".5"}`,
		"-1":           "{value_negative,-1}",
		"315360000001": "{value_too_large,315360000001}",
	} {
		s.run(fmt.Sprintf("%q is refused even if unroutable", expiration), func(c *client) {
			c.refused(c.tryPublish("", "nowhere", amqp.Publishing{Expiration: expiration}),
				406, "invalid expiration '"+expiration+"': "+reason)
		})
	}
	s.runUnconnected("empty is refused", func(sc *scenario) {
		w := sc.wire()
		w.write(message(&frame.BasicPublish{}, frame.Properties(frame.NoProperties).AppendWith(nil, frame.Expiration, nil), "a"))
		w.channelRefused(406, "invalid expiration '': no_integer", frame.IDBasicPublish)
	})
}
