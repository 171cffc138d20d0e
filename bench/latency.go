package bench

import (
	"time"

	"github.com/HdrHistogram/hdrhistogram-go"
)

const maxLatency = time.Hour

// Latency is percentiles of the time from publish to delivery, less what the workload's TTLs ask for.
type Latency struct {
	P50  time.Duration `json:"p50_ns"`
	P95  time.Duration `json:"p95_ns"`
	P99  time.Duration `json:"p99_ns"`
	P999 time.Duration `json:"p999_ns"`
	Max  time.Duration `json:"max_ns"`
}

// Quantile is a point on a latency curve.
type Quantile struct {
	Percentile float64       `json:"percentile"`
	Latency    time.Duration `json:"latency_ns"`
}

// recorder takes the latency of every message. Those that were written together and read
// together have the same, and cost one update of the histogram between them.
type recorder struct {
	histogram *hdrhistogram.Histogram
	ttl       time.Duration
	early     uint64

	sent, arrived time.Duration
	pending       int64 // messages with those times that are not yet in the histogram
}

func newRecorder(ttl time.Duration) recorder {
	const significantDigits = 3
	return recorder{histogram: hdrhistogram.New(1, int64(maxLatency), significantDigits), ttl: ttl}
}

// arrive sets the time at which the messages that follow were read.
func (r *recorder) arrive(now time.Duration) {
	r.flush()
	r.arrived = now
}

func (r *recorder) add(sent time.Duration) {
	if sent != r.sent {
		r.flush()
		r.sent = sent
	}
	r.pending++
}

func (r *recorder) flush() {
	if r.pending == 0 {
		return
	}
	late := r.arrived - r.sent - r.ttl
	if late < 0 {
		r.early += uint64(r.pending)
	}
	r.record(late, r.pending)
	r.pending = 0
}

func (r *recorder) record(latency time.Duration, n int64) {
	_ = r.histogram.RecordValues(int64(min(max(latency, 0), maxLatency)), n) // fails only out of range
}

func (r *recorder) merge(other *recorder) {
	other.flush()
	r.histogram.Merge(other.histogram)
	r.early += other.early
}

func (r *recorder) at(percentile float64) time.Duration {
	return time.Duration(r.histogram.ValueAtPercentile(percentile))
}

func (r *recorder) percentiles() Latency {
	return Latency{r.at(50), r.at(95), r.at(99), r.at(99.9), time.Duration(r.histogram.Max())}
}

func (r *recorder) curve() []Quantile {
	curve := []Quantile{{0, time.Duration(r.histogram.Min())}}
	for _, p := range []float64{
		10, 20, 30, 40, 50, 60, 70, 80, 85, 90, 93, 95, 97, 98, 99, 99.3, 99.5, 99.7, 99.8,
		99.9, 99.93, 99.95, 99.97, 99.98, 99.99, 99.995, 99.998, 99.999,
	} {
		curve = append(curve, Quantile{p, r.at(p)})
	}
	return append(curve, Quantile{100, time.Duration(r.histogram.Max())})
}
