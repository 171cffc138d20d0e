package conformance

import (
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

// death is the gist of one x-death entry.
type death struct {
	queue, reason string
	count         int64
}

func (s *scenario) deaths(d amqp.Delivery) (entries []table) {
	s.t.Helper()
	for _, entry := range as[[]any](s, d.Headers["x-death"]) {
		entries = append(entries, as[table](s, entry))
	}
	return entries
}

// died checks a message's whole history, newest first.
func (s *scenario) died(d amqp.Delivery, want ...death) {
	s.t.Helper()
	var got []death
	for _, e := range s.deaths(d) {
		got = append(got, death{as[string](s, e["queue"]), as[string](s, e["reason"]), as[int64](s, e["count"])})
	}
	s.equal("x-death", got, want)
}

// deathHeaders returns the three headers that sum up the first or the last death.
func deathHeaders(which, q, reason, x string) table {
	prefix := "x-" + which + "-death-"
	return table{prefix + "queue": q, prefix + "reason": reason, prefix + "exchange": x}
}

func (s *scenario) hasHeaders(d amqp.Delivery, want table) {
	s.t.Helper()
	for name, value := range want {
		s.equal(name, d.Headers[name], value)
	}
}

func deadLettersVia(x string) table { return table{"x-dead-letter-exchange": x} }

func TestDeadLetterContent(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		s.run("from a "+name+" queue", func(c *client) {
			x, dlx := c.exchange("direct"), c.exchange("direct")
			q, dlq := c.queue(kind, deadLettersVia(dlx)), c.boundQueue(dlx, "k")
			c.bind(q, x, "k")
			c.publish(x, "k", everyProperty())
			c.take(q, "a")
			c.requeueAll()
			start := time.Now().Truncate(time.Second)
			c.kill(q, "a*")

			d := c.drain(dlq, "a")[0]
			c.equal("exchange and key", []string{d.Exchange, d.RoutingKey}, []string{dlx, "k"})
			when := as[time.Time](c.scenario, c.deaths(d)[0]["time"])
			c.equal("time is that of the death", when.Before(start) || when.After(time.Now()), false)
			want := everyProperty()
			want.Headers = merge(want.Headers, deathHeaders("first", q, "rejected", x), deathHeaders("last", q, "rejected", x),
				table{"x-death": []any{table{
					"count": int64(1), "reason": "rejected", "queue": q, "time": when, "exchange": x,
					"routing-keys": []any{"k"}, "original-expiration": want.Expiration,
				}}})
			want.Expiration = ""
			c.equal("dead letter", asPublished(d), want)
		})
	}
	for name, wire := range map[string]struct {
		m      amqp.Publishing
		fields string
	}{
		"expiration": {expiring("a", 0), "original-expiration:S count:l reason:S queue:S time:T exchange:S routing-keys:A "},
		"queue TTL":  {text("a"), "count:l reason:S queue:S time:T exchange:S routing-keys:A "},
	} {
		s.run("x-death on the wire after "+name, func(c *client) {
			q, dlq := c.queueWithDLQ(ttl(0))
			c.publish("", q, wire.m)
			c.awaitReady(dlq, 1)
			props, fields := c.wire().get(dlq).props, ""
			for entry := range props.Headers().Get("x-death").Array().All() {
				for field, v := range entry.Table().All() {
					fields += string(field) + ":" + string(rune(v.Kind)) + " "
				}
			}
			c.equal("fields", fields, wire.fields)
			c.equal("has expiration", props.Has(frame.Expiration), false)
		})
	}
	s.run("a retry loop counts deaths by queue and reason", func(c *client) {
		work := c.name()
		wait := c.queue(ttl(1), deadLettersTo(work))
		c.ok(c.tryQueue(work, deadLettersTo(wait)))
		c.publish("", work, expiring("a", hourMs))
		for range 3 {
			c.kill(work, "a")
		}
		d := c.drain(work, "a")[0]
		c.died(d, death{wait, "expired", 3}, death{work, "rejected", 3})
		c.equal("original-expiration", c.deaths(d)[1]["original-expiration"], "3600000")
		c.hasHeaders(d, merge(deathHeaders("first", work, "rejected", ""), deathHeaders("last", wait, "expired", "")))
	})
	s.runTimed("a repeated death moves to the front and keeps its time", func(c *client) {
		first := c.name()
		second := c.queue(deadLettersTo(first))
		c.ok(c.tryQueue(first, deadLettersTo(second)))
		c.send(first, "a")
		c.kill(first, "a")
		d := c.take(second, "a")[0]
		when := as[time.Time](c.scenario, c.deaths(d)[0]["time"])
		c.pass(when.Add(time.Second).Sub(c.now()))
		c.ok(d.Reject(false))
		c.kill(first, "a")
		d = c.drain(second, "a")[0]
		c.died(d, death{first, "rejected", 2}, death{second, "rejected", 1})
		c.equal("time", c.deaths(d)[0]["time"], when)
	})
	s.run("a publisher's x-death is delivered but is not history", func(c *client) {
		q, dlq := c.queueWithDLQ()
		claimed := merge(deathHeaders("first", "other", "expired", "x"),
			table{"x-death": []any{table{"queue": q, "reason": "rejected", "count": int64(5)}}})
		c.publish("", q, withHeaders("a", claimed))
		d := c.take(q, "a")[0]
		c.equal("headers", d.Headers, claimed)
		c.ok(d.Reject(false))
		d = c.drain(dlq, "a")[0]
		c.died(d, death{q, "rejected", 1})
		c.hasHeaders(d, deathHeaders("first", q, "rejected", ""))
	})
	s.run("the copy in another queue is untouched", func(c *client) {
		x := c.exchange("fanout")
		q, dlq := c.queueWithDLQ()
		other := c.boundQueue(x, "")
		c.bind(q, x, "")
		c.publish(x, "", everyProperty())
		c.kill(q, "a")
		c.drain(dlq, "a")
		c.equal("copy", asPublished(c.drain(other, "a")[0]), everyProperty())
	})
}

func TestDeadLetterRouting(t *testing.T) {
	s := newSuite(t)
	for name, route := range map[string]struct {
		args    table
		key     string
		reached map[string]string
	}{
		"the original, CC and BCC keys": {nil, "to", map[string]string{"to": "a", "cc": "a", "bcc": "a", "": ""}},
		"its own key alone, even empty": {table{"x-dead-letter-routing-key": ""}, "", map[string]string{"to": "", "cc": "", "bcc": "", "": "a"}},
	} {
		s.run("by "+name, func(c *client) {
			x, dlx := c.exchange("fanout"), c.exchange("direct")
			q, targets := c.queue(route.args, deadLettersVia(dlx)), map[string]string{}
			for key := range route.reached {
				targets[key] = c.boundQueue(dlx, key)
			}
			c.bind(q, x, "")
			c.publish(x, "to", withHeaders("a", table{"CC": []any{"cc"}, "BCC": []any{"bcc"}}))
			c.kill(q, "a")
			c.awaitReady(targets[route.key], 1)
			for key, want := range route.reached {
				for _, d := range c.drain(targets[key], want) {
					c.equal("key", d.RoutingKey, route.key)
					c.hasHeaders(d, table{"CC": []any{"cc"}, "BCC": nil})
					c.equal("routing-keys", c.deaths(d)[0]["routing-keys"], []any{"to", "cc"})
				}
			}
		})
	}
	s.run("a nack of several keeps their order", func(c *client) {
		q, dlq := c.queueWithDLQ()
		c.send(q, "a b c")
		c.ok(c.take(q, "a b c")[2].Nack(true, false))
		c.drain(dlq, "a b c")
	})
	s.run("the exchange is looked up at each death", func(c *client) {
		dlx := c.name()
		q, dlq := c.queue(deadLettersVia(dlx)), c.queue()
		c.send(q, "lost")
		c.kill(q, "lost")
		c.drain(q, "")
		c.ok(c.tryExchange(dlx, "fanout", flags{}, nil))
		c.bind(dlq, dlx, "")
		c.send(q, "a")
		c.kill(q, "a")
		c.drain(dlq, "a")
	})
	s.run("through an internal exchange and its alternate", func(c *client) {
		fallback := c.exchange("fanout")
		dlq := c.boundQueue(fallback, "")
		q := c.queue(deadLettersVia(c.exchangeWith("direct", flags{internal: true}, alternate(fallback))))
		c.send(q, "a")
		c.kill(q, "a")
		c.drain(dlq, "a")
	})
	s.run("through a headers exchange, by the cause of death", func(c *client) {
		dlx := c.exchange("headers")
		dlq := c.boundQueue(dlx, "", table{"x-match": "all-with-x", "x-first-death-reason": "expired", "k": "v"})
		q := c.queue(ttl(0), deadLettersVia(dlx))
		c.send(q, "other")
		c.publish("", q, withHeaders("a", table{"k": "v"}))
		c.drain(dlq, "a")
	})
	s.run("a full target loses it", func(c *client) {
		dlx := c.exchange("fanout")
		full, witness := c.queue(rejectPublish(1)), c.boundQueue(dlx, "")
		c.bind(full, dlx, "")
		q := c.queue(ttl(0), deadLettersVia(dlx))
		c.send(q, "a b")
		c.drain(witness, "a b")
		c.awaitReady(full, 1)
		c.nacked("", full, "c")
		c.drain(full, "a")
	})
	s.run("ack, purge and delete make none", func(c *client) {
		q, dlq := c.queueWithDLQ()
		c.send(q, "acked purged")
		c.ok(c.take(q, "acked")[0].Ack(false))
		c.purge(q)
		c.send(q, "a held deleted")
		c.kill(q, "a")
		held := c.take(q, "held")[0]
		c.deleteQueue(q)
		c.ok(held.Reject(false))
		c.drain(dlq, "a")
	})
}

func TestDeadLetterCycles(t *testing.T) {
	s := newSuite(t)
	s.runTimed("a loop of expiries ends, and only the repeated queue is skipped", func(c *client) {
		back := c.exchange("fanout")
		second := c.queue(ttl(1), deadLettersVia(back))
		first, witness := c.queue(ttl(1), deadLettersTo(second)), c.boundQueue(back, "")
		c.bind(first, back, "")
		c.send(first, "a")
		c.pass(2 * time.Millisecond)
		c.died(c.drain(witness, "a")[0], death{second, "expired", 1}, death{first, "expired", 1})
		c.outliveBrief()
		c.drain(witness, "")
	})
	s.run("a rejected message may return to its own queue for ever", func(c *client) {
		q := c.queue(deadLettersVia(""))
		c.send(q, "a")
		for range 30 {
			c.kill(q, "a")
		}
		c.died(c.drain(q, "a")[0], death{q, "rejected", 30})
	})
	s.runTimed("an older rejection does not excuse a later loop", func(c *client) {
		back := c.exchange("fanout")
		loop, witness := c.queue(ttl(1), deadLettersVia(back)), c.boundQueue(back, "")
		c.bind(loop, back, "")
		entry := c.queue(deadLettersTo(loop))
		c.send(entry, "a")
		c.kill(entry, "a")
		c.pass(time.Millisecond)
		c.died(c.drain(witness, "a")[0], death{loop, "expired", 1}, death{entry, "rejected", 1})
		c.outliveBrief()
		c.drain(witness, "")
	})
}
