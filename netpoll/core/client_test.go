package core_test

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

// client is a scripted connection on channel 1. The broker settles after all that it sends.
type client struct {
	*broker
	socket  *socket
	decoder decoder
}

func (b *broker) connect(core int) *client { return b.connectWith(core, maxFrame, 0) }

func (b *broker) connectWith(core, frameMax int, heartbeatSeconds uint16) *client {
	c := &client{broker: b, socket: b.accept(core), decoder: decoder{frameMax: frameMax}}
	c.write(greeting(frameMax, heartbeatSeconds))
	c.do(&frame.ChannelOpen{})
	return c
}

func (c *client) write(b []byte) {
	c.socket.arrive(b)
	c.settle()
}

func (c *client) replies() []reply { return c.decoder.decode(c, &c.socket.out) }

// do sends methods that must not fail, and returns all replies so far.
func (c *client) do(ms ...frame.Method) []reply {
	c.Helper()
	c.write(methods(1, ms...))
	replies := c.replies()
	for _, r := range replies {
		switch r.method.(type) {
		case *frame.ChannelClose, *frame.ConnectionClose:
			c.Fatalf("the broker sent %+v", r.method)
		}
	}
	return replies
}

func (c *client) declare(queue string, arguments frame.Table) {
	c.Helper()
	c.do(&frame.QueueDeclare{Queue: queue, Durable: true, Arguments: arguments})
}

func (c *client) publish(p publication) { c.write(p.frames(1, c.decoder.frameMax)) }

// length returns the number of a queue's ready messages.
func (c *client) length(queue string) int {
	c.Helper()
	return int(only[*frame.QueueDeclareOk](c, c.do(&frame.QueueDeclare{Queue: queue, Passive: true})).Messages)
}

// leave drops the connection, which the broker must then close.
func (c *client) leave() {
	c.Helper()
	c.socket.reset()
	if c.settle(); !c.socket.closed {
		c.Fatal("the broker keeps a socket that was reset")
	}
}

// only returns the method of a reply that must be alone and of that type.
func only[M frame.Method](c *client, replies []reply) M {
	c.Helper()
	if len(replies) != 1 {
		c.Fatalf("got %d replies, want one %T", len(replies), *new(M))
	}
	m, ok := replies[0].method.(M)
	if !ok {
		c.Fatalf("got %T, want %T", replies[0].method, m)
	}
	return m
}

// checkBodies compares the messages among replies with those wanted.
func (c *client) checkBodies(replies []reply, want ...string) {
	c.Helper()
	var got []string
	for _, r := range replies {
		if r.props != nil {
			got = append(got, string(r.body))
		}
	}
	if !slices.Equal(got, want) {
		c.Fatalf("at %v: got messages %q, want %q", c.messageTime.now, got, want)
	}
}
