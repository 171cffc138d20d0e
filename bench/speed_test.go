package bench

import "testing"

// BenchmarkGenerator reports the generator's own cost: the CPU time of its one thread, kernel
// included, to publish and consume a message, and the rate that a whole core of that would give.
// The wall time is mostly the peer's.
func BenchmarkGenerator(b *testing.B) {
	for _, name := range []string{"small", "ack", "1k", "64k", "many", "pingpong"} {
		b.Run(name, func(b *testing.B) {
			w, _ := Preset(name)
			w.Duration, w.Messages = 0, b.N
			ph := newRun(new(peer).start(b), w, Options{Threads: 1}).phases()[0]
			defer ph.disconnect()
			if err := ph.connect(b.Context()); err != nil {
				b.Fatal(err)
			}
			b.ReportAllocs()
			b.ResetTimer()
			if err := ph.drive(b.Context(), ph.tasks()); err != nil {
				b.Fatal(err)
			}
			r := ph.result()
			b.ReportMetric(r.CPU/r.Rate*1e9, "cpu-ns/msg")
			b.ReportMetric(r.Rate/r.CPU, "msg/core-s")
			if w.Window == 1 {
				b.ReportMetric(float64(r.Latency.P50), "p50-ns")
			}
		})
	}
}
