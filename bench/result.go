package bench

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Result is what one phase of a run measured.
type Result struct {
	// Name is the workload's, followed by "fill" or "drain" for the phases of a backlog.
	Name string `json:"name"`
	// Unit is what Rate counts, in the plural, such as "messages" or "connections".
	Unit string `json:"unit"`
	// Elapsed runs from the first publish to the last delivery or confirm.
	Elapsed   time.Duration `json:"elapsed_ns"`
	Published uint64        `json:"published"`
	Confirmed uint64        `json:"confirmed"`
	// Delivered counts each message once for each queue that delivered it.
	Delivered uint64 `json:"delivered"`
	// Early counts the messages that arrived before their TTL had passed.
	Early uint64 `json:"early"`
	// Lag is the 99th percentile of how far the generator itself was behind a fixed rate. It is part of Latency.
	Lag time.Duration `json:"generator_lag_ns,omitzero"`
	// NeighbourRate is the sum of the rates of the workload's neighbours.
	NeighbourRate float64 `json:"neighbour_rate,omitzero"`
	// Purge is how long the broker took to answer the workload's purge.
	Purge time.Duration `json:"purge_ns,omitzero"`
	Faults
	Figures
	// Samples are about 100 ms apart, or further if there would be more than 1,000.
	Samples []Sample `json:"samples"`
	// Curve is the latency from percentile 0 to 100, if the phase has one.
	Curve []Quantile `json:"curve,omitempty"`
}

// Figures are the measurements by which runs are compared.
type Figures struct {
	// Rate is the result's Unit a second. Messages are counted when delivered, or when confirmed if nothing consumed.
	Rate float64 `json:"rate"`
	// Latency is zero unless publishers and consumers ran together.
	Latency Latency `json:"latency,omitzero"`
	// CPU is the share of a core that the generator's busiest thread used, kernel time included.
	// Near 1, the generator was the limit, unless it was spinning. With TLS,
	// or a Pattern other than Stream, it covers the whole process.
	CPU float64 `json:"generator_cpu"`
	// BrokerCPU is the nanoseconds of CPU time that the broker used for each operation that Rate
	// counts, and BrokerKernel the kernel's share of them. Both are 0 without Options.BrokerPID,
	// and beside neighbours or a purge, whose cost cannot be told apart.
	BrokerCPU    float64 `json:"broker_cpu_ns,omitzero"`
	BrokerKernel float64 `json:"broker_kernel,omitzero"`
}

// Faults counts the messages that failed a check.
type Faults struct {
	Lost       uint64 `json:"lost"`
	Duplicated uint64 `json:"duplicated"`
	Reordered  uint64 `json:"reordered"`
}

func (f Faults) err() error {
	if f == (Faults{}) {
		return nil
	}
	return fmt.Errorf("check failed: %d lost, %d duplicated, %d out of order", f.Lost, f.Duplicated, f.Reordered)
}

// Median returns the median of each figure over runs, of which there is at least one.
func Median(runs []Result) Figures {
	return Figures{
		Rate:         median(runs, func(r Result) float64 { return r.Rate }),
		CPU:          median(runs, func(r Result) float64 { return r.CPU }),
		BrokerCPU:    median(runs, func(r Result) float64 { return r.BrokerCPU }),
		BrokerKernel: median(runs, func(r Result) float64 { return r.BrokerKernel }),
		Latency: Latency{
			P50:  median(runs, func(r Result) time.Duration { return r.Latency.P50 }),
			P95:  median(runs, func(r Result) time.Duration { return r.Latency.P95 }),
			P99:  median(runs, func(r Result) time.Duration { return r.Latency.P99 }),
			P999: median(runs, func(r Result) time.Duration { return r.Latency.P999 }),
			Max:  median(runs, func(r Result) time.Duration { return r.Latency.Max }),
		},
	}
}

func median[T float64 | time.Duration](runs []Result, figure func(Result) T) T {
	sorted := slices.SortedFunc(slices.Values(runs), func(a, b Result) int { return cmp.Compare(figure(a), figure(b)) })
	return (figure(sorted[(len(runs)-1)/2]) + figure(sorted[len(runs)/2])) / 2
}
