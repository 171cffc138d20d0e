package core_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

// burst is the number of messages that a steady state publishes in one round.
const burst = 200

// steadyState is traffic that can go on for ever, a round at a time.
type steadyState struct {
	name     string
	setup    []frame.Method
	messages []publication // published in turn
	after    []byte        // sent after each burst
	delay    time.Duration
	copies   int // deliveries for each publish
	acks     bool
	// allocations are those that a round may make: the disk's are for each flush, not for each message.
	allocations float64
}

func steadyStates() []steadyState {
	declare := func(queue string) frame.Method { return &frame.QueueDeclare{Queue: queue} }
	autoAck := func(queue string) frame.Method { return &frame.BasicConsume{Queue: queue, NoAck: true} }
	bind := func(queue, exchange, key string) frame.Method {
		return &frame.QueueBind{Queue: queue, Exchange: exchange, RoutingKey: key}
	}
	body := make([]byte, 16)
	plain := []publication{{key: "q", body: body}}
	var headers frame.Table
	for i := range 10 {
		headers = headers.WithString(fmt.Sprint("header-", i*7%10), "value")
	}
	return []steadyState{
		{name: "auto-ack", setup: []frame.Method{declare("q"), autoAck("q")}, messages: plain, copies: 1},
		{
			name: "acks and confirms", messages: plain, copies: 1, acks: true,
			setup: []frame.Method{
				declare("q"), &frame.ConfirmSelect{}, &frame.BasicQos{PrefetchCount: burst}, &frame.BasicConsume{Queue: "q"},
			},
		},
		{
			name: "persistent", messages: []publication{{key: "q", persistent: true, body: body}}, copies: 1, acks: true, allocations: 8,
			setup: []frame.Method{
				&frame.QueueDeclare{Queue: "q", Durable: true}, &frame.ConfirmSelect{}, &frame.BasicConsume{Queue: "q"},
			},
		},
		{
			name: "headers and alternating keys", copies: 1,
			setup: []frame.Method{declare("q"), bind("q", "amq.direct", "a"), bind("q", "amq.direct", "b"), autoAck("q")},
			messages: []publication{
				{exchange: "amq.direct", key: "a", headers: headers, body: body},
				{exchange: "amq.direct", key: "b", headers: headers, body: body},
			},
		},
		{
			name: "fanout", messages: []publication{{exchange: fanout, body: body}}, copies: 3,
			setup: []frame.Method{
				declare("q"), declare("r"), declare("s"), bind("q", fanout, ""), bind("r", fanout, ""), bind("s", fanout, ""),
				autoAck("q"), autoAck("r"), autoAck("s"),
			},
		},
		{
			name: "dead-lettering", messages: plain, copies: 1, delay: 2 * time.Millisecond,
			setup: []frame.Method{
				declare("due"), autoAck("due"), &frame.QueueDeclare{Queue: "q", Arguments: deadLetterTo("due", "x-message-ttl", 1)},
			},
		},
		{
			name: "get", setup: []frame.Method{declare("q")}, messages: plain, copies: 1,
			after: bytes.Repeat(methods(1, &frame.BasicGet{Queue: "q", NoAck: true}), burst),
		},
	}
}

// warmUp returns a function that runs one round, and allocates nothing of its own.
func (s *steadyState) warmUp(tb testing.TB) (round func()) {
	c := newBroker(tb).connect(0)
	c.do(s.setup...)
	var input, acks []byte
	for i := range burst {
		input = append(input, s.messages[i%len(s.messages)].frames(1, maxFrame)...)
	}
	input = slices.Concat(input, s.after)
	var tag uint64
	round = func() {
		c.write(input)
		c.pass(s.delay)
		if got := countMessages(&c.socket.out); got != burst*s.copies {
			tb.Fatalf("a round brought %d messages, want %d", got, burst*s.copies)
		}
		if s.acks {
			acks = acks[:0]
			for range burst {
				tag++
				acks = frame.AppendAck(acks, 1, frame.IDBasicAck, tag, false)
			}
			c.write(acks)
		}
	}
	for range 20 {
		round()
	}
	return round
}

// countMessages empties a stream of whole frames.
func countMessages(stream *bytes.Buffer) (n int) {
	for stream.Len() > 0 {
		if f := stream.Next(frame.Size(stream.Bytes())); frame.Type(f[0]) == frame.TypeHeader {
			n++
		}
	}
	return n
}

func TestSteadyStatesDoNotAllocate(t *testing.T) {
	for _, s := range steadyStates() {
		t.Run(s.name, func(t *testing.T) {
			if n := testing.AllocsPerRun(50, s.warmUp(t)); n > s.allocations {
				t.Errorf("%v allocations for each %d messages", n, burst)
			}
		})
	}
}

func BenchmarkSteadyState(b *testing.B) {
	for _, s := range steadyStates() {
		b.Run(s.name, func(b *testing.B) {
			round := s.warmUp(b)
			b.ReportAllocs()
			for b.Loop() {
				round()
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*burst), "ns/publish")
		})
	}
}
