package conformance

import (
	"fmt"
	"testing"
)

func deliveryLimit(n int) table { return table{"x-delivery-limit": n} }

// bounce has a consumer requeue the only message of q so many times.
func (c *client) bounce(q string, times int) {
	c.t.Helper()
	sub := c.consume(q)
	for i := range times {
		d := sub.next()
		c.equal("redelivered", d.Redelivered, i > 0)
		if i == times-1 {
			sub.cancel()
		}
		c.ok(d.Reject(true))
	}
}

func TestDeliveryLimit(t *testing.T) {
	s := newSuite(t)
	returns := losses()
	returns["nack"] = func(sub subscription) { sub.c.requeueAll() }
	returns["recover"] = func(sub subscription) { sub.c.recoverAll() }
	for name, kind := range queueTypes() {
		limited := func(c *client, limit int) (q, dlq string) {
			if name == "classic" {
				c.warrenOnly("x-delivery-limit works on every queue type")
			}
			q, dlq = c.queueWithDLQ(kind, deliveryLimit(limit))
			c.send(q, "a")
			return q, dlq
		}
		for _, limit := range []int{0, 2} {
			s.run(fmt.Sprintf("a limit of %d allows one delivery more in a %s queue", limit, name), func(c *client) {
				q, dlq := limited(c, limit)
				c.bounce(q, limit+1)
				c.died(c.drain(dlq, "a")[0], death{q, "delivery_limit", 1})
				c.drain(q, "")
			})
		}
		s.run("a negative limit is none in a "+name+" queue", func(c *client) {
			q, _ := limited(c, -1)
			c.bounce(q, 25)
			c.drain(q, "a*")
		})
		for how, giveBack := range returns {
			s.run(how+" counts in a "+name+" queue", func(c *client) {
				q, dlq := limited(c, 0)
				sub := c.connect().consume(q)
				sub.expect("a")
				giveBack(sub)
				c.died(c.drain(dlq, "a")[0], death{q, "delivery_limit", 1})
			})
		}
	}
	s.run("the default is 20 in a quorum queue", func(c *client) {
		q := c.queue(quorum())
		c.send(q, "a")
		c.bounce(q, 20)
		c.take(q, "a*")
		c.requeueAll()
		c.drain(q, "")
	})
	s.run("a classic queue has no default and no count", func(c *client) {
		q := c.queue()
		c.send(q, "a")
		c.bounce(q, 25)
		c.equal("headers", len(c.drain(q, "a*")[0].Headers), 0)
	})
	s.run("x-delivery-count is the number of returns", func(c *client) {
		q := c.queue(quorum())
		c.send(q, "a")
		c.equal("headers at first", len(c.take(q, "a")[0].Headers), 0)
		c.requeueAll()
		c.equal("headers of a get", c.take(q, "a*")[0].Headers, table{"x-delivery-count": int64(1)})
		c.requeueAll()
		c.equal("headers of a delivery", c.consume(q).expect("a*")[0].Headers, table{"x-delivery-count": int64(2)})
	})
	s.run("a publisher's x-delivery-count is not believed", func(c *client) {
		q, claimed := c.queue(quorum(), deliveryLimit(1)), table{"x-delivery-count": int64(7)}
		c.publish("", q, withHeaders("a", claimed))
		c.equal("headers at first", c.take(q, "a")[0].Headers, claimed)
		c.requeueAll()
		c.equal("headers once returned", c.drain(q, "a*")[0].Headers, table{"x-delivery-count": int64(1)})
	})
}
