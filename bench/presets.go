package bench

import (
	"cmp"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"
)

// DefaultDuration is how long a preset publishes, unless its time or its number of messages is part of its meaning.
const DefaultDuration = 5 * time.Second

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
		{Name: "write-message", About: "A write for each message and each ack",
			Window: 5000, Writes: PerMessage, AckEvery: 1},
		{Name: "write-frame", About: "A write for each frame",
			Window: 5000, Writes: PerFrame, AckEvery: 1},
		{Name: "properties", About: "Ten headers and every property",
			Window: 20_000, Headers: 10, Properties: true},
		{Name: "keys", About: "Ten routing keys in turn, to one queue",
			Window: 50_000, Exchange: Direct, Bindings: 10},
		{Name: "queues", About: "One publisher to ten queues in turn",
			Window: 50_000, Queues: 10},
		{Name: "channels", About: "One publisher on ten channels in turn",
			Window: 50_000, Channels: 10},
		{Name: "topic-keys", About: "1,000 topic bindings and 1,000,000 routing keys",
			Window: 50_000, Exchange: Topic, Bindings: 1000, Keys: 1_000_000},
		{Name: "match", About: "A headers exchange with 100 bindings that each match all of two headers",
			Window: 20_000, Exchange: Headers, Bindings: 100},
		{Name: "prefetch-1", About: "A prefetch of 1",
			Window: 1000, AckEvery: 1, Prefetch: 1},
		{Name: "prefetch-10", About: "A prefetch of 10, and an ack for each message",
			Window: 1000, AckEvery: 1, Prefetch: 10},
		{Name: "shuffled-acks", About: "An ack for each message, shuffled within each 1,000",
			Window: 50_000, AckEvery: 1000, ShuffleAcks: true},
		{Name: "workers", About: "100 consumers on one queue, each with a prefetch of 100",
			Window: 20_000, Consumers: 100, AckEvery: 1, Prefetch: 100},
		{Name: "fanout-1000", About: "1 KiB bodies to 1,000 queues on a fanout exchange",
			Size: 1 << 10, Window: 50, Exchange: Fanout, Queues: 1000},
		{Name: "1m", About: "1 MiB bodies",
			Size: 1 << 20, Window: 16, AckEvery: 1},
		{Name: "16m", About: "16 MiB bodies",
			Size: 16 << 20, Window: 4, AckEvery: 1},
		{Name: "get", About: "Polling with basic.get, and an ack for each message",
			Window: 1000, Get: true, AckEvery: 1},
		{Name: "tx", About: "Transactions of ten messages",
			Window: 1000, Commit: 10},
		{Name: "rpc", About: "Ten clients that each call a server by direct reply-to",
			Pattern: RPC, Publishers: 10},
		{Name: "requeue", About: "Each message is nacked and requeued twice, then acked",
			Window: 20_000, AckEvery: 1, Retries: 2},
		{Name: "retry", About: "Each message is twice rejected to a queue with a 1 ms TTL that sends it back, then acked",
			Window: 20_000, AckEvery: 1, Retries: 2, RetryTTL: time.Millisecond},
		{Name: "mixed-ttl", About: "Per-message TTLs of 1 to 50 ms in one queue, which dead-letters them",
			Window: 100_000, TTL: 50 * time.Millisecond, MixedTTL: true},
		connections(10_000),
		// The limit leaves local ports for further runs, since a closed connection keeps its port for a while.
		{Name: "churn-connections", About: "Four clients that connect, open a channel and close, up to 10,000 times in all",
			Pattern: ChurnConnections, Publishers: 4, Messages: 10_000, Duration: DefaultDuration},
		{Name: "churn-channels", About: "Four clients that open and close channels",
			Pattern: ChurnChannels, Publishers: 4},
		{Name: "churn-queues", About: "Four clients that declare an exclusive queue, consume one message and delete it",
			Pattern: ChurnQueues, Publishers: 4},
		{Name: "amqp091", About: "A publisher and a consumer that use amqp091-go, with an ack for each message",
			Pattern: Library, Window: 5000, AckEvery: 1},
	})
}

// pluginPresets need more than every broker has.
func pluginPresets() []Workload {
	return withDefaults([]Workload{
		{Name: "delayed", About: "Delays of 1 to 50 ms in an x-delayed-message exchange",
			Window: 100_000, Exchange: Delayed, TTL: 50 * time.Millisecond, MixedTTL: true},
	})
}

func latencyPresets() []Workload {
	const moderate = 20_000
	flood := withDefaults([]Workload{{Name: "the flood", Window: 50_000}})
	logged := withDefaults([]Workload{
		{Name: "the flood", Size: 256, Window: 50_000, Persistent: true, Confirms: 5000, AckEvery: 100},
		// These outlive the log files that they are in. With several queues, some share the flood's log.
		{Name: "the remainder", Size: 256, Queues: 16, Rate: 2000, Persistent: true, TTL: 2 * time.Second},
	})
	return withDefaults([]Workload{
		{Name: "steady", About: "1,000,000 messages a second",
			Window: 50_000, Rate: 1_000_000},
		{Name: "quiet", About: "20,000 messages a second, undisturbed",
			Window: 50_000, Rate: moderate},
		{Name: "beside-flood", About: "20,000 messages a second while another queue is flooded",
			Window: 50_000, Rate: moderate, Neighbours: flood},
		{Name: "beside-purge", About: "20,000 messages a second, for one second in which 10,000,000 are purged from another queue",
			Window: 50_000, Rate: moderate, Purge: 10_000_000, Duration: time.Second},
		{Name: "beside-checkpoint", About: "20,000 messages a second beside a persistent flood and 2,000 a second that stay for 2 s",
			Window: 50_000, Rate: moderate, Neighbours: logged},
	})
}

// scalePresets grow the window with the queues and consumers, so that each gets as much at a time.
func scalePresets() (presets []Workload) {
	for _, preset := range []func(n int) Workload{
		func(n int) Workload {
			return Workload{Name: "queues", About: count(100*n, "queues, each with a consumer, from one publisher"),
				Queues: 100 * n, Window: 10_000 * n}
		},
		func(n int) Workload {
			return Workload{Name: "bindings", About: count(1000*n, "topic bindings, and four times as many keys"),
				Exchange: Topic, Bindings: 1000 * n, Window: 50_000}
		},
		func(n int) Workload {
			return Workload{Name: "consumers", About: count(100*n, "consumers on one queue"),
				Consumers: 100 * n, Window: 10_000 * n, AckEvery: 1, Prefetch: 100}
		},
		func(n int) Workload { return connections(1000 * n) },
		func(n int) Workload {
			return Workload{Name: "backlog", About: count(500_000*n, "persistent 256 B messages, filled and then drained"),
				Size: 256, Backlog: true, Messages: 500_000 * n, Persistent: true, Confirms: 5000, AckEvery: 100}
		},
	} {
		for _, n := range []int{1, 10} {
			w := preset(n)
			w.Name = fmt.Sprintf("%s-%dx", w.Name, n)
			presets = append(presets, w)
		}
	}
	return withDefaults(presets)
}

func connections(n int) Workload {
	const queues = 100
	return Workload{Name: "connections", About: count(n, "connections on 100 queues, which together carry 10,000 messages a second"),
		Queues: queues, Publishers: n / 2, Consumers: n / 2 / queues, Rate: 10_000, Window: 10}
}

func count(n int, what string) string { return humanize.Comma(int64(n)) + " " + what }

// withDefaults fills in what the presets leave out.
func withDefaults(presets []Workload) []Workload {
	for i := range presets {
		w := &presets[i]
		w.Publishers, w.Queues, w.Consumers = cmp.Or(w.Publishers, 1), cmp.Or(w.Queues, 1), cmp.Or(w.Consumers, 1)
		w.Size, w.Prefetch = cmp.Or(w.Size, MinSize), cmp.Or(w.Prefetch, 5000)
		if w.Messages == 0 {
			w.Duration = cmp.Or(w.Duration, DefaultDuration)
		}
	}
	return presets
}
