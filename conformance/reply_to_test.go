package conformance

import (
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

const replyTo = "amq.rabbitmq.reply-to"

func request() amqp.Publishing { return amqp.Publishing{Body: []byte("request"), ReplyTo: replyTo} }

// callServer makes a request and returns the consumer of replies and their address as a server sees it.
func (c *client) callServer() (replies subscription, address string) {
	c.t.Helper()
	q := c.queue()
	replies = c.subscribe(replyTo, consumer{autoAck: true})
	c.publish("", q, request())
	return replies, c.drain(q, "request")[0].ReplyTo
}

func TestDirectReplyTo(t *testing.T) {
	s := newSuite(t)
	s.run("replies reach their own caller in order", func(c *client) {
		replies, address := c.callServer()
		otherReplies, otherAddress := c.channel().callServer()
		c.matches("address", address, replyTo+".…")
		server := c.connect()
		server.send(address, "a b c")
		server.send(otherAddress, "d")
		d := replies.expect("a b c")[0]
		c.equal("exchange, key and tag", []any{d.Exchange, d.RoutingKey, d.DeliveryTag}, []any{"", address, uint64(2)})
		otherReplies.expect("d")
	})
	s.run("a mandatory reply to a live caller is not returned", func(c *client) {
		replies, address := c.callServer()
		c.equal("routable", c.connect().routable("", address), true)
		replies.expect("probe")
	})
	s.run("the pseudo-queue can always be declared", func(c *client) {
		c.equal("passive", c.inspect(replyTo), amqp.Queue{Name: replyTo, Consumers: 1})
		c.ok(c.tryQueue(replyTo, nil))
	})
	for name, leave := range departures() {
		s.run("an address exists until its caller's "+name, func(c *client) {
			replies, address := c.connect().callServer()
			c.equal("declare-ok", c.inspect(address), amqp.Queue{Name: address, Consumers: 1})
			leave(replies)
			var err error
			c.eventually("the address to go", func() bool {
				_, err = c.tryInspect(address)
				return err != nil
			})
			c.refused(err, 404, "no "+queueRef(address))
			c.send(address, "dropped")
		})
	}
	s.run("a new consumer gets no replies meant for the old one", func(c *client) {
		old, oldAddress := c.callServer()
		old.cancel()
		replies, address := c.callServer()
		c.send(oldAddress, "stale")
		c.send(address, "a")
		replies.expect("a")
	})
	s.run("a request needs a consumer on its own channel", func(c *client) {
		c.channel().callServer()
		c.refused(c.tryPublish("", "nowhere", request()), 406, "fast reply consumer does not exist")
	})
	s.run("the consumer is one and auto-ack", func(c *client) {
		c.refused(errOf(c.tryConsume(replyTo, consumer{})), 406, "reply consumer cannot acknowledge")
		c.callServer()
		c.refused(errOf(c.tryConsume(replyTo, consumer{autoAck: true})), 406, "reply consumer already set")
	})
}
