package bench

import (
	"cmp"
	"slices"
	"time"
)

// Presets returns the standard workloads.
func Presets() []Workload {
	presets := []Workload{
		{Name: "small", Size: 16, Window: 50_000},
		{Name: "headers", Size: 16, Window: 50_000, Headers: 10, Exchange: Direct, Bindings: 2},
		{Name: "ack", Size: 16, Window: 50_000, Confirms: 5000, AckEvery: 1},
		{Name: "1k", Size: 1 << 10, Window: 4000, AckEvery: 100},
		{Name: "64k", Size: 64 << 10, Window: 64, AckEvery: 8},
		{Name: "durable", Size: 256, Window: 50_000, Persistent: true, Confirms: 5000, AckEvery: 100},
		{Name: "fanout", Size: 16, Window: 20_000, Exchange: Fanout, Queues: 10},
		{Name: "topic", Size: 16, Window: 50_000, Exchange: Topic, Bindings: 1000},
		{Name: "many", Size: 128, Window: 100, Publishers: 100, Queues: 100, AckEvery: 10},
		{Name: "delay", Size: 16, Window: 50_000, TTL: time.Millisecond},
		{Name: "priority", Size: 16, Window: 50_000, Priorities: 10, AckEvery: 100},
		{Name: "backlog", Size: 256, Backlog: true, Messages: 2_000_000, Persistent: true, Confirms: 5000, AckEvery: 100},
		{Name: "pingpong", Size: 16, Window: 1, Spin: true},
	}
	for i := range presets {
		w := &presets[i]
		w.Publishers, w.Queues, w.Consumers, w.Prefetch = cmp.Or(w.Publishers, 1), cmp.Or(w.Queues, 1), 1, 5000
		if w.Messages == 0 {
			w.Duration = 5 * time.Second
		}
	}
	return presets
}

// Preset returns the standard workload of that name.
func Preset(name string) (_ Workload, ok bool) {
	presets := Presets()
	if i := slices.IndexFunc(presets, func(w Workload) bool { return w.Name == name }); i >= 0 {
		return presets[i], true
	}
	return Workload{}, false
}
