package conformance

import (
	"strconv"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	consistentHash = "x-consistent-hash"
	// hashedValues is enough to make a fair hash fail these cases less than once in 10^9 runs.
	hashedValues = 200
)

// hashInput returns a routing key and a message in which n is the value to hash.
type hashInput func(n int) (key string, m amqp.Publishing)

func byKey(n int) (string, amqp.Publishing) { return strconv.Itoa(n), amqp.Publishing{} }

// spread publishes each value once and returns the queue that it reached.
func (c *client) spread(x string, input hashInput, queues ...string) map[string]string {
	c.t.Helper()
	for n := range hashedValues {
		key, m := input(n)
		m.Body = []byte(strconv.Itoa(n))
		c.publish(x, key, m)
	}
	homes, total := map[string]string{}, 0
	for _, q := range queues {
		count, sub := c.inspect(q).Messages, c.subscribe(q, consumer{autoAck: true})
		for range count {
			homes[string(sub.next().Body)] = q
		}
		sub.cancel()
		total += count
	}
	c.equal("messages and distinct values", []int{total, len(homes)}, []int{hashedValues, hashedValues})
	return homes
}

func share(homes map[string]string, q string) (n int) {
	for _, home := range homes {
		if home == q {
			n++
		}
	}
	return n
}

func TestConsistentHashExchange(t *testing.T) {
	s := newSuite(t)
	for name, h := range map[string]struct {
		args  table
		input hashInput
	}{
		"routing key": {nil, byKey},
		"header": {table{"hash-header": "h"}, func(n int) (string, amqp.Publishing) {
			return uniqueName(), withHeaders("", table{"h": strconv.Itoa(n)})
		}},
		"message_id": {table{"hash-property": "message_id"}, func(n int) (string, amqp.Publishing) {
			return uniqueName(), amqp.Publishing{MessageId: strconv.Itoa(n)}
		}},
		"correlation_id": {table{"hash-property": "correlation_id"}, func(n int) (string, amqp.Publishing) {
			return uniqueName(), amqp.Publishing{CorrelationId: strconv.Itoa(n)}
		}},
		"timestamp": {table{"hash-property": "timestamp"}, func(n int) (string, amqp.Publishing) {
			return uniqueName(), amqp.Publishing{Timestamp: time.Unix(int64(n+1), 0)}
		}},
	} {
		s.run("the "+name+" chooses one queue by weight", func(c *client) {
			x := c.exchange(consistentHash, h.args)
			light, heavy := c.boundQueue(x, "1"), c.boundQueue(x, "4")
			homes := c.spread(x, h.input, light, heavy)
			if n := share(homes, light); n == 0 || n > hashedValues/2 {
				c.t.Fatalf("a fifth of the weight got %d of %d", n, hashedValues)
			}
			c.equal("second round", c.spread(x, h.input, light, heavy), homes)
		})
	}
	s.run("a new binding takes keys and moves no others", func(c *client) {
		x := c.exchange(consistentHash)
		a, b := c.boundQueue(x, "2"), c.boundQueue(x, "2")
		before := c.spread(x, byKey, a, b)
		added := c.boundQueue(x, "2")
		after := c.spread(x, byKey, a, b, added)
		c.equal("it takes some", share(after, added) > 0, true)
		for key, home := range after {
			if home != added {
				c.equal("queue of key "+key, home, before[key])
			}
		}
		c.deleteQueue(added)
		c.equal("once it has gone", c.spread(x, byKey, a, b), before)
	})
	s.run("messages that lack the header share a queue", func(c *client) {
		x := c.exchange(consistentHash, table{"hash-header": "h"})
		a, b := c.boundQueue(x, "1"), c.boundQueue(x, "1")
		c.equal("remainder", share(c.spread(x, byKey, a, b), a)%hashedValues, 0)
	})
	s.run("no binding, then two to one queue", func(c *client) {
		x := c.exchange(consistentHash)
		c.equal("routable", c.routable(x, "k"), false)
		q := c.boundQueue(x, "1")
		c.bind(q, x, "2")
		c.spread(x, byKey, q)
	})
	s.run("bad weights", func(c *client) {
		x, q := c.exchange(consistentHash), c.queue()
		c.refused(c.QueueBind(q, "a", x, false, nil), 406, `The binding key must be an integer: <<"a">>`)
		c.refused(c.QueueBind(q, "0", x, false, nil), 406, "The binding key must be greater than 0")
	})
	s.run("bad arguments", func(c *client) {
		x := c.name()
		c.refused(c.tryExchange(x, consistentHash, flags{}, table{"hash-property": "app_id"}), 406, "Unsupported property: app_id")
		c.refused(c.tryExchange(x, consistentHash, flags{}, table{"hash-property": "message_id", "hash-header": "h"}),
			406, "hash-header and hash-property are mutually exclusive")
	})
}
