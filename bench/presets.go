package bench

import (
	"cmp"
	"time"
)

// Presets returns the standard workloads.
func Presets() []Workload {
	return withDefaults([]Workload{
		{Name: "small", About: "16 B messages from one publisher to one auto-ack consumer",
			Window: 50_000},
		{Name: "headers", About: "Ten headers, and two routing keys in turn",
			Window: 50_000, Headers: 10, Exchange: Direct, Bindings: 2},
		{Name: "ack", About: "Confirms, and an ack for each message",
			Window: 50_000, Confirms: 5000, AckEvery: 1},
		{Name: "1k", About: "1 KiB bodies",
			Size: 1 << 10, Window: 4000, AckEvery: 100},
		{Name: "64k", About: "64 KiB bodies",
			Size: 64 << 10, Window: 64, AckEvery: 8},
		{Name: "durable", About: "Persistent 256 B messages with confirms",
			Size: 256, Window: 50_000, Persistent: true, Confirms: 5000, AckEvery: 100},
		{Name: "fanout", About: "Ten queues on a fanout exchange",
			Window: 20_000, Exchange: Fanout, Queues: 10},
		{Name: "topic", About: "1,000 topic bindings and 4,000 routing keys",
			Window: 50_000, Exchange: Topic, Bindings: 1000},
		{Name: "many", About: "100 publishers, queues and consumers",
			Size: 128, Window: 100, Publishers: 100, Queues: 100, AckEvery: 10},
		{Name: "delay", About: "Through a queue with a 1 ms TTL and its dead-letter exchange",
			Window: 50_000, TTL: time.Millisecond},
		{Name: "priority", About: "Ten priorities in turn",
			Window: 50_000, Priorities: 10, AckEvery: 100},
		{Name: "backlog", About: "Fill a queue with 2,000,000 persistent messages, then drain it",
			Size: 256, Backlog: true, Messages: 2_000_000, Persistent: true, Confirms: 5000, AckEvery: 100},
		{Name: "pingpong", About: "One message in flight",
			Window: 1, Spin: true},
	})
}

func shapePresets() []Workload {
	return withDefaults([]Workload{
		{Name: "keys", About: "Ten routing keys in turn, to one queue",
			Window: 50_000, Exchange: Direct, Bindings: 10},
		{Name: "queues", About: "One publisher to ten queues in turn",
			Window: 50_000, Queues: 10},
		{Name: "prefetch-1", About: "A prefetch of 1",
			Window: 1000, AckEvery: 1, Prefetch: 1},
		{Name: "prefetch-10", About: "A prefetch of 10, and an ack for each message",
			Window: 1000, AckEvery: 1, Prefetch: 10},
		{Name: "workers", About: "100 consumers on one queue, each with a prefetch of 100",
			Window: 20_000, Consumers: 100, AckEvery: 1, Prefetch: 100},
		{Name: "fanout-1000", About: "1 KiB bodies to 1,000 queues on a fanout exchange",
			Size: 1 << 10, Window: 50, Exchange: Fanout, Queues: 1000},
		{Name: "1m", About: "1 MiB bodies",
			Size: 1 << 20, Window: 16, AckEvery: 1},
		{Name: "16m", About: "16 MiB bodies",
			Size: 16 << 20, Window: 4, AckEvery: 1},
	})
}

func latencyPresets() []Workload {
	return withDefaults([]Workload{
		{Name: "steady", About: "1,000,000 messages a second",
			Window: 50_000, Rate: 1_000_000},
	})
}

func scalePresets() []Workload {
	return withDefaults([]Workload{
		{Name: "bindings-1x", About: "1,000 topic bindings",
			Window: 50_000, Exchange: Topic, Bindings: 1000},
		{Name: "bindings-10x", About: "10,000 topic bindings",
			Window: 50_000, Exchange: Topic, Bindings: 10_000},
	})
}

// withDefaults fills in what the presets leave out.
func withDefaults(presets []Workload) []Workload {
	for i := range presets {
		w := &presets[i]
		w.Publishers, w.Queues, w.Consumers = cmp.Or(w.Publishers, 1), cmp.Or(w.Queues, 1), cmp.Or(w.Consumers, 1)
		w.Size, w.Prefetch = cmp.Or(w.Size, MinSize), cmp.Or(w.Prefetch, 5000)
		if w.Messages == 0 {
			w.Duration = cmp.Or(w.Duration, 5*time.Second)
		}
	}
	return presets
}
