package conformance

import (
	"strconv"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

func maxPriority(n int) table { return table{"x-max-priority": n} }

// sendRanked publishes messages whose bodies are a letter and then their priority, if any.
func (c *client) sendRanked(q, bodies string) {
	c.t.Helper()
	for body := range strings.FieldsSeq(bodies) {
		priority, err := strconv.ParseUint("0"+body[1:], 10, 8)
		c.ok(err)
		c.publish("", q, amqp.Publishing{Body: []byte(body), Priority: uint8(priority)})
	}
}

func TestPriorities(t *testing.T) {
	s := newSuite(t)
	for name, order := range map[string]struct {
		args       table
		sent, want string
	}{
		"highest first, then oldest":       {maxPriority(5), "a1 b5 c d5 e3 f1", "b5 d5 e3 a1 f1 c"},
		"above the maximum is the maximum": {maxPriority(5), "a4 b5 c200 d5", "b5 c200 d5 a4"},
		"all 256 levels":                   {maxPriority(255), "a63 b64 c255 d e128 f254", "c255 f254 e128 b64 a63 d"},
		"a maximum of zero is FIFO":        {maxPriority(0), "a1 b9 c5", "a1 b9 c5"},
		"no maximum is FIFO":               {nil, "a1 b9 c5", "a1 b9 c5"},
		"drop-head drops the highest":      {merge(maxPriority(5), maxLength(2)), "a1 b5 c3", "c3 a1"},
		"quorum has two levels":            {quorum(), "a1 b4 c5 d9", "c5 d9 a1 b4"},
		"quorum lets every third through":  {quorum(), "a b c d u5 v5 w5 x5 y5 z5", "u5 v5 a w5 x5 b y5 z5 c d"},
		"quorum only if it is older":       {quorum(), "u5 v5 w5 x5 a b", "u5 v5 w5 x5 a b"},
	} {
		s.run(name, func(c *client) {
			q := c.queue(order.args)
			c.sendRanked(q, order.sent)
			c.consume(q).expect(order.want)
		})
	}
	s.run("the property is delivered unchanged", func(c *client) {
		q := c.queue(maxPriority(5))
		c.sendRanked(q, "a200")
		c.equal("priority", c.drain(q, "a200")[0].Priority, uint8(200))
	})
	s.run("a requeued message returns to its place in its level", func(c *client) {
		q := c.queue(maxPriority(5))
		c.sendRanked(q, "a1 b1 c3")
		c.take(q, "c3 a1")
		c.sendRanked(q, "d5 e3")
		c.requeueAll()
		c.drain(q, "d5 c3* e3 a1* b1")
	})
	s.runTimed("a live message shields expired ones below it", func(c *client) {
		q, dlq := c.queueWithDLQ(maxPriority(5))
		c.sendRanked(q, "a5")
		c.publish("", q, expiring("b", briefMs))
		c.outliveBrief()
		c.holds(q, 2)
		c.take(q, "a5")
		c.drain(dlq, "b")
	})
	s.run("counts and purges cover every level", func(c *client) {
		q := c.queue(maxPriority(5), rejectPublish(3))
		c.sendRanked(q, "a b3 c5")
		c.holds(q, 3)
		c.nacked("", q, "d")
		c.equal("purged", c.purge(q), 3)
		c.drain(q, "")
	})
}
