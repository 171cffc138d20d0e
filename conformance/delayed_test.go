package conformance

import (
	"fmt"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const delayedType = "x-delayed-message"

func routesAs(kind string) table { return table{"x-delayed-type": kind} }

// delayedExchange skips the case if an external broker lacks the type.
func (c *client) delayedExchange(kind string, args ...table) string {
	c.t.Helper()
	x := c.name()
	err := c.tryExchange(x, delayedType, flags{durable: true}, merge(append(args, routesAs(kind))...))
	if err != nil && c.broker.embedded == nil && strings.Contains(err.Error(), "unknown exchange type") {
		c.t.Skip("needs the delayed-message plugin")
	}
	c.ok(err)
	return x
}

func delayed[T any](body string, ms T) amqp.Publishing {
	return withHeaders(body, table{"x-delay": ms})
}

// arrivesAfter publishes m, which must reach the empty queue q after wait.
func (c *client) arrivesAfter(wait time.Duration, q, x, key string, m amqp.Publishing) (d amqp.Delivery) {
	c.t.Helper()
	start := c.now()
	c.publish(x, key, m)
	c.happensAfter(start, wait, func() { c.holds(q, 0) }, func() { d = c.drain(q, string(m.Body))[0] })
	return d
}

func TestDelayedExchangeDeclare(t *testing.T) {
	s := newSuite(t)
	s.run("it needs a type to route by", func(c *client) {
		c.delayedExchange("direct")
		for _, args := range []table{nil, {"x-delayed-type": 1}, routesAs(delayedType)} {
			c.refused(c.tryExchange(c.name(), delayedType, flags{}, args), 406, "Invalid argument, …")
		}
		c.refused(c.tryExchange(c.name(), delayedType, flags{}, routesAs("x-no-such-type")), 406, "…")
	})
	s.runTimed("every start of an application declares it again", func(c *client) {
		x := c.delayedExchange("direct")
		q := c.boundQueue(x, "k")
		c.publish(x, "k", delayed("a", briefMs))
		c.ok(c.tryExchange(x, delayedType, flags{durable: true}, routesAs("direct")))
		c.refused(c.tryExchange(x, "direct", flags{durable: true}, nil), 406,
			inequivalent("type", exchangeRef(x), "'direct'", "'"+delayedType+"'"))
		c.pass(brief)
		c.drain(q, "a")
	})
	s.runTimed("its messages go with it", func(c *client) {
		x := c.delayedExchange("fanout")
		c.warrenOnly("a new exchange of the same name does not inherit messages")
		c.publish(x, "", delayed("lost", briefMs))
		c.ok(c.ExchangeDelete(x, false, false))
		c.ok(c.tryExchange(x, delayedType, flags{durable: true}, routesAs("fanout")))
		c.arrivesAfter(2*brief, c.boundQueue(x, ""), x, "", delayed("a", 2*briefMs))
	})
}

func TestDelayHeader(t *testing.T) {
	s := newSuite(t)
	// Spring sends an int or a long, MassTransit a long, JavaScript the least that fits, and PHP often a string.
	for _, ms := range []any{int8(briefMs), int16(briefMs), int32(briefMs), int64(briefMs), float32(briefMs), briefMs + 0.5, fmt.Sprint(briefMs)} {
		s.runTimed(fmt.Sprintf("%T delays, and arrives negative", ms), func(c *client) {
			x := c.delayedExchange("direct")
			d := c.arrivesAfter(brief, c.boundQueue(x, "k"), x, "k", delayed("a", ms))
			c.equal("x-delay", fmt.Sprint(d.Headers["x-delay"]), fmt.Sprint(-briefMs))
		})
	}
	s.run("none, zero, a negative one and a boolean do not", func(c *client) {
		x := c.delayedExchange("fanout")
		q := c.boundQueue(x, "")
		for _, m := range []amqp.Publishing{text("a"), delayed("b", 0), delayed("c", -hourMs), delayed("d", true)} {
			c.publish(x, "", m)
		}
		c.holds(q, 4)
	})
	s.run("other exchanges ignore it", func(c *client) {
		c.delayedExchange("fanout")
		q := c.queue()
		c.publish("", q, delayed("a", hourMs))
		c.hasHeaders(c.drain(q, "a")[0], table{"x-delay": int32(hourMs)})
	})
	s.runBothWays("the rest of the message is unchanged", func(c *client) {
		x := c.delayedExchange("topic")
		q, m := c.boundQueue(x, "#"), everyProperty()
		for _, size := range []int{1, 300 << 10} {
			m.Headers["x-delay"], m.Body = briefMs, []byte(strings.Repeat("a", size))
			d := c.arrivesAfter(brief, q, x, "some.key", m)
			c.equal("exchange and key", []string{d.Exchange, d.RoutingKey}, []string{x, "some.key"})
			m.Headers["x-delay"] = d.Headers["x-delay"]
			c.equal("message", asPublished(d), m)
		}
	})
	s.runBothWays("each message has its own time", func(c *client) {
		x := c.delayedExchange("fanout")
		q := c.boundQueue(x, "")
		c.publish(x, "", delayed("never", hourMs))
		c.arrivesAfter(brief, q, x, "", delayed("a", briefMs))
	})
	s.runTimed("equal delays keep their order", func(c *client) {
		x := c.delayedExchange("fanout")
		c.warrenOnly("it promises an order")
		q, bodies := c.boundQueue(x, ""), numbers(0, 1000)
		for body := range strings.FieldsSeq(bodies) {
			c.ok(c.tryPublish(x, "", delayed(body, 123)))
		}
		c.outliveBrief()
		c.consume(q).expect(bodies)
	})
}

func TestDelayedRouting(t *testing.T) {
	s := newSuite(t)
	for kind, other := range map[string]string{"direct": "", "topic": "", "headers": "", "fanout": "a"} {
		s.runTimed("as a "+kind+" exchange", func(c *client) {
			x := c.delayedExchange(kind)
			q, elsewhere := c.boundQueue(x, "k", table{"h": "v"}), c.boundQueue(x, "other", table{"h": "other"})
			c.arrivesAfter(brief, q, x, "k", withHeaders("a", table{"x-delay": briefMs, "h": "v"}))
			c.drain(elsewhere, other)
		})
	}
	s.runTimed("by the bindings of the time when it is due", func(c *client) {
		x := c.delayedExchange("fanout")
		before := c.boundQueue(x, "")
		c.publish(x, "", delayed("a", 1000))
		c.ok(c.QueueUnbind(before, "", x, nil))
		after := c.boundQueue(x, "")
		c.pass(time.Second)
		c.drain(after, "a")
		c.drain(before, "")
	})
	s.runTimed("by CC and BCC too", func(c *client) {
		x := c.delayedExchange("direct")
		cc, bcc := c.boundQueue(x, "cc"), c.boundQueue(x, "bcc")
		d := c.arrivesAfter(brief, bcc, x, "k", withHeaders("a", table{"x-delay": briefMs, "CC": []any{"cc"}, "BCC": []any{"bcc"}}))
		c.hasHeaders(d, table{"BCC": nil})
		c.drain(cc, "a")
	})
	s.runTimed("a waiting message is neither returned nor given to the alternate", func(c *client) {
		fallback := c.exchange("fanout")
		x := c.delayedExchange("direct", alternate(fallback))
		c.warrenOnly("the plugin takes every waiting message for unroutable")
		q, unrouted := c.boundQueue(x, "k"), c.boundQueue(fallback, "")
		c.equal("acked", c.verdict(x, "k", true, delayed("a", briefMs)), true)
		c.equal("returns", len(c.returns), 0)
		c.arrivesAfter(brief, unrouted, x, "other", delayed("b", briefMs))
		c.drain(q, "a")
	})
	s.runTimed("MassTransit redelivers through an exchange in front of the endpoint's", func(c *client) {
		x, endpoint := c.delayedExchange("fanout"), c.exchange("fanout")
		c.bindExchange(endpoint, x, "")
		q, m := c.boundQueue(endpoint, ""), delayed("a", 0)
		for attempt := range int64(3) {
			m.Headers["x-delay"], m.Headers["MT-Redelivery-Count"] = (attempt+1)*briefMs, attempt
			m = asPublished(c.arrivesAfter(time.Duration(attempt+1)*brief, q, x, "", m))
		}
	})
	s.runTimed("behind another exchange, it delays only its own copy, and only once", func(c *client) {
		front, x, second := c.exchange("fanout"), c.delayedExchange("fanout"), c.delayedExchange("fanout")
		c.bindExchange(x, front, "")
		c.bindExchange(second, x, "")
		prompt := c.boundQueue(front, "")
		c.equal("exchange", c.arrivesAfter(brief, c.boundQueue(second, ""), front, "", delayed("a", briefMs)).Exchange, front)
		c.drain(prompt, "a")
	})
	s.runTimed("a TTL starts in the queue", func(c *client) {
		x := c.delayedExchange("fanout")
		q, dlq := c.queueWithDLQ()
		c.bind(q, x, "")
		m := delayed("a", 2*briefMs)
		m.Expiration = fmt.Sprint(briefMs)
		c.died(c.arrivesAfter(3*brief, dlq, x, "", m), death{q, "expired", 1})
	})
	s.runTimed("a dead letter is delayed and keeps its history", func(c *client) {
		x := c.delayedExchange("fanout")
		second, dlq := c.queueWithDLQ(ttl(0))
		c.bind(second, x, "")
		first := x // a queue may have an exchange's name
		c.ok(c.tryQueue(first, merge(ttl(0), deadLettersVia(x))))
		c.died(c.arrivesAfter(brief, dlq, "", first, delayed("a", briefMs)), death{second, "expired", 1}, death{first, "expired", 1})
	})
	s.runTimed("in a transaction the delay starts at the commit", func(c *client) {
		x, tx := c.delayedExchange("fanout"), c.transactional()
		q := c.boundQueue(x, "")
		c.warrenOnly("the plugin holds a message as it is routed, which need not wait for the commit")
		c.ok(tx.tryPublish(x, "", delayed("lost", 1)))
		c.ok(tx.TxRollback())
		c.ok(tx.tryPublish(x, "", delayed("a", briefMs)))
		c.outliveBrief()
		start := c.now()
		c.ok(tx.TxCommit())
		c.happensAfter(start, brief, func() { c.holds(q, 0) }, func() { c.drain(q, "a") })
	})
}
