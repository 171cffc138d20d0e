package core_test

import (
	"bytes"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

// sessionSeeds are what clients send after their greeting.
func sessionSeeds() [][]byte {
	open, get := &frame.ChannelOpen{}, &frame.BasicGet{Queue: "q"}
	send := func(p publication, n int) []byte { return bytes.Repeat(p.frames(1, frame.MinSize), n) }
	seeds := [][]byte{
		script(10), script(frame.MinSize + 100),
		slices.Concat(
			methods(1, open, &frame.ConfirmSelect{}, &frame.ExchangeDeclare{Exchange: "x", Type: "fanout"},
				&frame.QueueDeclare{Queue: "q", Durable: true, Arguments: deadLetterTo("q", "x-queue-type", "quorum", "x-message-ttl", 5)},
				&frame.QueueBind{Queue: "q", Exchange: "x"}, &frame.BasicConsume{Queue: "q", ConsumerTag: "c"}),
			send(publication{exchange: "x", body: []byte("m")}, 3),
			methods(1, &frame.QueuePurge{Queue: "q"}, &frame.BasicReject{DeliveryTag: 1}, &frame.BasicRecover{Requeue: true}),
			methods(0, &frame.ConnectionClose{})),
		slices.Concat(
			methods(1, open, &frame.BasicConsume{Queue: topology.ReplyTo, NoAck: true}, &frame.ChannelFlow{Active: true},
				&frame.QueueDeclare{AutoDelete: true, Arguments: table("x-expires", 9, "x-single-active-consumer", true)}, &frame.BasicConsume{Exclusive: true}),
			send(publication{key: "nowhere", mandatory: true, replyTo: topology.ReplyTo}, 1),
			methods(2, open, &frame.QueueDeclare{Queue: "absent", Passive: true}, &frame.ChannelCloseOk{})),
		slices.Concat(
			methods(1, open, &frame.QueueDeclare{Queue: "q", Durable: true,
				Arguments: deadLetterTo("q", "x-max-length-bytes", 3, "x-overflow", "reject-publish-dlx", "x-delivery-limit", 0, "x-queue-mode", "lazy")}),
			send(publication{key: "q", persistent: true, headers: table("x-death", "forged"), body: []byte("mm")}, 3),
			methods(1, get, &frame.BasicNack{Multiple: true, Requeue: true}, get, &frame.QueueDelete{Queue: "q", IfEmpty: true})),
	}
	for _, kind := range topology.ExchangeTypes() {
		match := table("x-match", "any", "a", 1)
		seeds = append(seeds, slices.Concat(
			methods(1, open, &frame.QueueDeclare{Queue: "q", Durable: true},
				&frame.ExchangeDeclare{Exchange: "x", Type: string(kind), Durable: true, Arguments: table("x-delayed-type", "topic", "alternate-exchange", fanout)},
				&frame.QueueBind{Queue: "q", Exchange: "x", RoutingKey: "1", Arguments: match},
				&frame.ExchangeBind{Destination: "x", Source: "amq.topic", RoutingKey: "*.#"}),
			send(publication{exchange: "amq.topic", key: "1", persistent: true, headers: table("a", 1, "x-delay", 1250), expiration: "9000"}, 2),
			methods(1, get, &frame.ExchangeUnbind{Destination: "x", Source: "amq.topic", RoutingKey: "*.#"}, &frame.ExchangeDelete{Exchange: "x", IfUnused: true})))
	}
	return seeds
}

// FuzzSession sends anything after a valid greeting.
func FuzzSession(f *testing.F) {
	for i, seed := range sessionSeeds() {
		f.Add(seed, uint16(i%3*50), i%2 == 0)
	}
	f.Fuzz(func(t *testing.T, stream []byte, readSize uint16, crash bool) {
		survive(t, greeting(maxFrame, 0), stream, 1+int(readSize-1), crash)
	})
}

// FuzzHandshake sends anything after the protocol header.
func FuzzHandshake(f *testing.F) {
	f.Add(append(greeting(frame.MinSize, 1)[len(frame.ProtocolHeader):], script(10)...))
	f.Add(methods(0,
		&frame.ConnectionStartOk{Mechanism: "AMQPLAIN", Response: table("LOGIN", "guest", "PASSWORD", "guest")},
		&frame.ConnectionTuneOk{FrameMax: maxFrame}, &frame.ConnectionOpen{Vhost: "/"}, &frame.ConnectionClose{}))
	f.Fuzz(func(t *testing.T, stream []byte) { survive(t, []byte(frame.ProtocolHeader), stream, unlimited, false) })
}

// survive requires the broker to answer a stream in whole frames, let go of the connection, start
// again from what a crash leaves of it, and hold nothing once the queues have been deleted.
func survive(t *testing.T, opening, stream []byte, readSize int, crash bool) {
	b := newBroker(t, func(b *broker) { b.cores, b.memory = 2, 16<<10 })
	c := &client{broker: b, socket: b.accept(0), decoder: decoder{frameMax: maxFrame}}
	c.write(opening)
	for piece := range slices.Chunk(stream, readSize) {
		c.write(piece)
		c.pass(time.Millisecond)
	}
	c.replies()
	if c.leave(); crash {
		b.cutPower()
	}
	b.pass(2 * time.Second)
	queues, _ := b.topology.DeleteVhost(topology.DefaultVhost)
	for _, definition := range queues {
		b.onShard(definition.Shard, func(at *shard.Shard) {
			if q := at.Queue(definition); q != nil {
				at.Delete(q)
			}
		})
	}
	b.checkNothingLent()
	if left := b.queueTotals(); left.Queues|left.Consumers|left.Ready|left.Unacked|left.Delayed|left.Memory != 0 {
		t.Fatalf("nothing is left, but the totals are %+v", left)
	}
}
