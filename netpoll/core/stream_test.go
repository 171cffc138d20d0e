package core_test

import (
	"bytes"
	"reflect"
	"slices"
	"testing"

	"github.com/warrenmq/warren/frame"
)

// script returns what a client sends after its greeting. The replies do not depend on timing:
// messages are fetched with get, and the one consumer's queue stays empty.
func script(largeBody int) []byte {
	get := &frame.BasicGet{Queue: "q"}
	return slices.Concat(
		methods(1, &frame.ChannelOpen{}, &frame.TxSelect{},
			&frame.QueueDeclare{Queue: "idle", Exclusive: true},
			&frame.QueueDeclare{Queue: "q", Arguments: deadLetterTo("idle", "x-max-priority", 5, "x-max-length", 9)},
			&frame.QueueBind{Queue: "q", Exchange: "amq.topic", RoutingKey: "a.#"},
			&frame.BasicQos{PrefetchCount: 2, Global: true},
			&frame.BasicConsume{Queue: "idle", ConsumerTag: "c"}),
		publication{key: "q"}.frames(1, frame.MinSize),
		frame.Append(nil, frame.Frame{Type: frame.TypeHeartbeat}),
		publication{key: "q", body: bytes.Repeat([]byte("L"), largeBody)}.frames(1, frame.MinSize),
		publication{
			exchange: "amq.topic", key: "a.b", headers: table("z", 1, "a", "b"), priority: 3, expiration: "60000", body: []byte("first"),
		}.frames(1, frame.MinSize),
		methods(1, &frame.TxCommit{}, get, get, get, get,
			&frame.BasicAck{DeliveryTag: 2, Multiple: true}, &frame.BasicNack{DeliveryTag: 3, Requeue: true}, &frame.TxCommit{}, get,
			&frame.BasicCancel{ConsumerTag: "c"}, &frame.QueueDelete{Queue: "q"}, &frame.ChannelClose{}),
	)
}

func TestSessionSplitAtEveryByte(t *testing.T) {
	const largeBody = frame.MinSize + 100
	stream := append(greeting(frame.MinSize, 0), script(largeBody)...)
	b := newBroker(t)
	play := func(pieces ...[]byte) (*client, []reply) {
		c := &client{broker: b, socket: b.accept(0), decoder: decoder{frameMax: frame.MinSize}}
		for _, piece := range pieces {
			c.write(piece)
		}
		replies := c.replies()
		c.leave()
		c.checkNothingLent()
		return c, replies
	}
	c, want := play(stream)
	large := string(bytes.Repeat([]byte("L"), largeBody))
	c.checkBodies(want, "first", "", large, large)

	inBody := bytes.Index(stream, []byte("LLLL"))
	for at := range stream {
		if offset := at - inBody; offset > 20 && offset < frame.MinSize-40 && offset%97 != 0 {
			continue // one place in the middle of a body frame is like the next
		}
		if _, got := play(stream[:at], stream[at:]); !reflect.DeepEqual(got, want) {
			t.Fatalf("the replies differ when the stream is split at byte %d", at)
		}
	}
	if _, got := play(slices.Collect(slices.Chunk(stream, 1))...); !reflect.DeepEqual(got, want) {
		t.Fatal("the replies differ when the stream comes a byte at a time")
	}
}
