package conformance

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

// rounds is how often a race is run: with new connections or queues, enough to pair most shards.
const rounds = 20

// background runs work on its own goroutine and returns a function that waits for it to succeed.
func (s *scenario) background(work func() error) (wait func()) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	return func() {
		s.t.Helper()
		s.ok(await(s, "background work", done))
	}
}

// flood publishes a list of messages on a new connection, in the background, until all are acked.
func (s *scenario) flood(x, key, bodies string) (wait func()) {
	p := s.connect()
	return s.background(func() error {
		acked, err := p.tryBatch(x, key, bodies)
		if err == nil && !acked {
			return errors.New("a publish was nacked")
		}
		return err
	})
}

// tryBatch publishes a list of messages, then waits for every verdict and reports whether all were acks.
func (c *client) tryBatch(x, key, bodies string) (acked bool, _ error) {
	var confirms []*amqp.DeferredConfirmation
	for body := range strings.FieldsSeq(bodies) {
		confirm, err := c.PublishWithDeferredConfirm(x, key, false, false, text(body))
		if err != nil {
			return false, err
		}
		confirms = append(confirms, confirm)
	}
	acked = true
	for _, confirm := range confirms {
		acked = confirm.Wait() && acked
	}
	return acked, c.trySync()
}

func TestDeleteAgainstPublish(t *testing.T) {
	newSuite(t).run("every publish gets a verdict and no connection closes", func(c *client) {
		c.warrenOnly("a race never closes a connection, where RabbitMQ's occasionally gets 506")
		x, q, publisher := c.exchange("fanout"), c.name(), c.connect()
		churning, stop := context.WithCancel(c.t.Context())
		wait := c.background(func() (err error) {
			for err == nil && churning.Err() == nil {
				_, err = publisher.tryBatch(x, "", numbers(0, 100))
			}
			return err
		})
		for range rounds {
			other := c.connect()
			c.ok(other.tryQueue(q, nil))
			other.bind(q, x, "")
			other.next(q, false)
			c.deleteQueue(q)
		}
		stop()
		wait()
		c.ok(c.tryQueue(q, nil))
		c.equal("routable", publisher.routable(x, ""), false)
		c.drain(q, "")
	})
}

func TestCancelAgainstDelivery(t *testing.T) {
	s := newSuite(t)
	const total = 2000
	for _, autoAck := range []bool{false, true} {
		s.run(fmt.Sprint("nothing is lost, repeated or late with auto-ack=", autoAck), func(c *client) {
			q, bodies := c.queue(), numbers(0, total)
			wait := c.flood("", q, bodies)
			c.prefetch(total / rounds)
			var got []string
			for len(got) < total {
				// The library drops a delivery that follows cancel-ok, so one would show as a loss.
				sub := c.subscribe(q, consumer{autoAck: autoAck})
				for _, d := range append([]amqp.Delivery{sub.next()}, sub.stop()...) {
					got = append(got, string(d.Body))
				}
				c.ok(c.Ack(0, true))
			}
			wait()
			c.equal("bodies", strings.Join(got, " "), bodies)
			c.drain(q, "")
		})
	}
	s.run("deliveries in flight to a lost connection return in order", func(c *client) {
		q, bodies := c.queue(), numbers(0, total)
		wait := c.flood("", q, bodies)
		for range rounds {
			other := c.connect()
			other.prefetch(total / rounds)
			other.consume(q).next()
			hangUp(other.socket)
		}
		wait()
		c.awaitReady(q, total)
		sub := c.consume(q)
		for i := range total {
			c.equal("body", string(sub.next().Body), strconv.Itoa(i))
		}
	})
}

func TestReconnectAgainstCleanUp(t *testing.T) {
	s := newSuite(t)
	// serve proves that the clean-up after an earlier queue has not taken its successor or its binding.
	serve := func(c *client, q, x string) subscription {
		c.bind(q, x, "")
		sub := c.subscribe(q, consumer{autoAck: true})
		c.publish(x, "", text("a"))
		sub.expect("a")
		return sub
	}
	for _, loss := range []string{"connection close", "connection loss"} {
		s.run("an exclusive name is freed by "+loss, func(c *client) {
			q, x := c.name(), c.exchange("fanout")
			for range rounds {
				owner := c.connect()
				c.eventually("the lock to go", func() bool {
					err := owner.tryDeclare(q, flags{exclusive: true}, nil)
					if err != nil {
						owner.refused(err, 405, locked(q))
					}
					return err == nil
				})
				losses()[loss](serve(owner, q, x))
			}
		})
	}
	s.run("an auto-delete does not overtake the next declare", func(c *client) {
		q, x := c.name(), c.exchange("fanout")
		for range rounds {
			caller := c.connect()
			c.ok(caller.tryDeclare(q, flags{autoDelete: true}, nil))
			serve(caller, q, x).cancel()
			c.ok(caller.conn.Close())
		}
	})
}

func TestContention(t *testing.T) {
	s := newSuite(t)
	s.runTimed("two full queues dead-letter into each other", func(c *client) {
		const length, each = 5, 2000
		toFirst, toSecond := c.exchange("fanout"), c.exchange("fanout")
		first, second := c.queue(maxLength(length), deadLettersVia(toSecond)), c.queue(maxLength(length), deadLettersVia(toFirst))
		c.bind(first, toFirst, "")
		c.bind(second, toSecond, "")
		// The sink witnesses every death.
		sink := c.queue()
		c.bind(sink, toSecond, "")
		c.bind(sink, toFirst, "")
		waitFirst, waitSecond := c.flood("", first, numbers(0, each)), c.flood("", second, numbers(each, 2*each))
		waitFirst()
		waitSecond()
		// Each message dies twice, but for those that the queues still hold.
		c.eventually("the queues to settle", func() bool { return c.inspect(sink).Messages >= 2*(2*each-2*length) })
		c.holds(first, length)
		c.holds(second, length)
		c.outliveBrief()
		c.equal("some died a third time", c.inspect(sink).Messages > 2*2*each, false)
	})
	s.run("declares of one name make one queue", func(c *client) {
		q := c.name()
		var waits []func()
		for i := range rounds {
			other := c.connect()
			waits = append(waits, c.background(func() error {
				return errors.Join(other.tryQueue(q, nil), errOf(other.tryBatch("", q, strconv.Itoa(i))))
			}))
		}
		for _, wait := range waits {
			wait()
		}
		c.holds(q, rounds)
	})
	s.run("publishers keep their order in every queue", func(c *client) {
		const publishers, each = 4, 500
		x := c.exchange("fanout")
		var subs []subscription
		for range 4 {
			other := c.connect()
			subs = append(subs, other.subscribe(other.boundQueue(x, ""), consumer{autoAck: true}))
		}
		for p := range publishers {
			defer c.flood(x, strconv.Itoa(p), numbers(0, each))()
		}
		for _, sub := range subs {
			seen := map[string]int{}
			for range publishers * each {
				d := sub.next()
				c.equal("body", string(d.Body), strconv.Itoa(seen[d.RoutingKey]))
				seen[d.RoutingKey]++
			}
		}
	})
}

func TestStalledConsumer(t *testing.T) {
	newSuite(t).run("it gets a bounded share while others carry on", func(c *client) {
		// Several times what the sockets and any reasonable buffer hold.
		const total, size = 600, 100 << 10
		q, stalled := c.queue(), c.wire()
		call[*frame.BasicConsumeOk](stalled, &frame.BasicConsume{Queue: q})
		for range total {
			c.publish("", q, amqp.Publishing{Body: make([]byte, size)})
		}
		if ready := c.inspect(q).Messages; ready < total/4 {
			c.t.Fatalf("only %d of %d messages were kept back", ready, total)
		}
		for range 4 {
			other := c.connect()
			other.prefetch(1)
			other.consume(q).next()
			c.ok(other.conn.Close())
		}
		for range total {
			expect[*frame.BasicDeliver](stalled, 1)
			c.equal("size", len(stalled.content().body), size)
		}
		c.drain(q, "")
	})
}
