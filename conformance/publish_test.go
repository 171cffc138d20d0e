package conformance

import (
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

// verdicts reads confirms until each of n publishes has had exactly one, and returns which were acked.
func (w *wire) verdicts(n uint64) map[uint64]bool {
	w.t.Helper()
	acked := map[uint64]bool{}
	for uint64(len(acked)) < n {
		var confirm frame.BasicAck
		m := w.method(1)
		nack, refused := m.(*frame.BasicNack)
		if refused {
			confirm = frame.BasicAck{DeliveryTag: nack.DeliveryTag, Multiple: nack.Multiple}
		} else {
			confirm = *as[*frame.BasicAck](w.scenario, m)
		}
		last := confirm.DeliveryTag
		if _, seen := acked[last]; seen || last == 0 || last > n {
			w.t.Fatalf("confirm of %d, which is not outstanding", last)
		}
		acked[last] = !refused
		for tag := uint64(1); confirm.Multiple && tag < last; tag++ {
			if _, seen := acked[tag]; !seen {
				acked[tag] = !refused
			}
		}
	}
	w.quiet()
	return acked
}

func TestConfirms(t *testing.T) {
	s := newSuite(t)
	s.run("numbering starts at confirm.select and survives a second one", func(c *client) {
		q, w := c.queue(), c.wire()
		w.write(plainMessage(q, "a"))
		for tag := range uint64(2) {
			call[*frame.ConfirmSelectOk](w, &frame.ConfirmSelect{})
			w.write(plainMessage(q, "b"))
			c.equal("tag", expect[*frame.BasicAck](w, 1).DeliveryTag, tag+1)
		}
	})
	s.run("each publish gets its own verdict once", func(c *client) {
		full := c.queue(rejectPublish(0))
		targets := []string{c.queue(), full, c.queue(), "nowhere", c.queue(quorum()), c.queue()}
		w, want := c.wire(), map[uint64]bool{}
		call[*frame.ConfirmSelectOk](w, &frame.ConfirmSelect{})
		var batch []byte
		for i, q := range slices.Repeat(targets, 50) {
			batch = append(batch, plainMessage(q, "a")...)
			want[uint64(i+1)] = q != full
		}
		w.write(batch)
		c.equal("acked", w.verdicts(uint64(len(want))), want)
	})
	s.run("other connections can count what is confirmed", func(c *client) {
		x, observer := c.exchange("fanout"), c.connect()
		queues := []string{c.boundQueue(x, ""), c.boundQueue(x, ""), c.boundQueue(x, ""), c.boundQueue(x, "")}
		for n := range 10 {
			c.publish(x, "", text("a"))
			for _, q := range queues {
				observer.holds(q, n+1)
			}
		}
	})
}

func TestMandatory(t *testing.T) {
	s := newSuite(t)
	s.run("the return carries the whole message and precedes the ack", func(c *client) {
		x, w, body := c.exchange("direct"), c.wire(), strings.Repeat("x", 2*frameMax)
		props := withRawHeaders(frame.Table{}.With("x-dotnet-pub-seq-no", frame.Int(1)))
		call[*frame.ConfirmSelectOk](w, &frame.ConfirmSelect{})
		w.write(message(&frame.BasicPublish{Exchange: x, RoutingKey: "k", Mandatory: true}, props, body))
		c.equal("return", *expect[*frame.BasicReturn](w, 1), frame.BasicReturn{Code: 312, Text: "NO_ROUTE", Exchange: x, RoutingKey: "k"})
		got := w.content()
		c.equal("properties", got.props, props)
		c.equal("body is intact", got.body == body, true)
		expect[*frame.BasicAck](w, 1)
	})
	s.run("only mandatory messages return, with no need for confirms", func(c *client) {
		p := c.plainChannel()
		c.ok(p.tryPublish("", "nowhere", text("dropped")))
		c.ok(p.Publish("", c.queue(), true, false, text("routed")))
		c.ok(p.Publish("", "nowhere", true, false, text("returned")))
		c.equal("body", string(await(c.scenario, "a return", p.returns).Body), "returned")
	})
}

func TestChannelOrder(t *testing.T) {
	s := newSuite(t)
	s.run("get, purge and delete see unconfirmed publishes", func(c *client) {
		p := c.plainChannel()
		for range 4 {
			q := c.queue()
			c.ok(p.tryPublish("", q, text("a")))
			_, found, err := p.Get(q, true)
			c.ok(err)
			c.equal("found", found, true)
			p.stream(q, numbers(0, 100))
			c.equal("purged", p.purge(q), 100)
			p.stream(q, numbers(0, 100))
			c.equal("deleted", p.deleteQueue(q), 100)
		}
	})
	s.run("small and large messages keep their order", func(c *client) {
		q, p := c.queue(), c.plainChannel()
		sub := c.connect().subscribe(q, consumer{autoAck: true})
		sizes := slices.Repeat([]int{1, 300_000, 0, 5000}, 5)
		for _, size := range sizes {
			c.ok(p.tryPublish("", q, amqp.Publishing{Body: make([]byte, size)}))
		}
		for _, size := range sizes {
			c.equal("size", len(sub.next().Body), size)
		}
	})
}
