package core_test

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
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

	for at := range stream {
		if _, got := play(stream[:at], stream[at:]); !reflect.DeepEqual(got, want) {
			t.Fatalf("the replies differ when the stream is split at byte %d", at)
		}
	}
	if _, got := play(slices.Collect(slices.Chunk(stream, 1))...); !reflect.DeepEqual(got, want) {
		t.Fatal("the replies differ when the stream comes a byte at a time")
	}
}

// FuzzSession sends anything after a valid greeting. The broker must answer in whole frames, let
// go of the connection, and hold no buffer once the queues have been deleted.
func FuzzSession(f *testing.F) {
	f.Add(script(10), uint16(0))
	f.Add(script(frame.MinSize+100), uint16(99))
	f.Add(slices.Concat(
		methods(1, &frame.ChannelOpen{}, &frame.ConfirmSelect{}, &frame.ExchangeDeclare{Exchange: "x", Type: "fanout"},
			&frame.QueueDeclare{Queue: "q", Durable: true, Arguments: deadLetterTo("q", "x-queue-type", "quorum", "x-message-ttl", 5)},
			&frame.QueueBind{Queue: "q", Exchange: "x"}, &frame.BasicConsume{Queue: "q", ConsumerTag: "c"}),
		bytes.Repeat(publication{exchange: "x", body: []byte("m")}.frames(1, frame.MinSize), 3),
		methods(1, &frame.QueuePurge{Queue: "q"}, &frame.BasicReject{DeliveryTag: 1}, &frame.BasicRecover{Requeue: true}),
		methods(0, &frame.ConnectionClose{}),
	), uint16(20))

	f.Fuzz(func(t *testing.T, stream []byte, readSize uint16) {
		b := newBroker(t)
		c := &client{broker: b, socket: b.accept(0), decoder: decoder{frameMax: maxFrame}}
		c.write(greeting(maxFrame, 0))
		for piece := range slices.Chunk(stream, 1+int(readSize-1)) {
			c.write(piece)
			c.pass(time.Millisecond)
		}
		c.replies()
		c.leave()
		cleaner := b.connect(1)
		for _, m := range declarations(stream) {
			if topology.CleanName(m.Queue) != "" {
				cleaner.do(&frame.QueueDelete{Queue: m.Queue})
			} else if !m.Exclusive {
				return // the broker named the queue, and it may rightly hold messages
			}
		}
		b.checkNothingLent()
	})
}

func declarations(stream []byte) (found []*frame.QueueDeclare) {
	for {
		f, n, _ := frame.Next(stream, maxFrame)
		if n == 0 {
			return found
		}
		m, _ := frame.ParseMethod(f.Payload)
		if declare, ok := m.(*frame.QueueDeclare); ok {
			found = append(found, declare)
		}
		stream = stream[n:]
	}
}
