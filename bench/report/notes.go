package report

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/warrenmq/warren/bench"
)

// notes returns what a reader needs to judge the tables.
func (r *Report) notes() (notes []string) {
	if len(r.Brokers) > 1 {
		notes = append(notes, fmt.Sprintf("A ratio says how many times better %s did: a higher rate, or less time.", r.Brokers[0].Name))
	}
	if len(r.CPUs.Generator) > 0 {
		note := fmt.Sprintf("The child broker ran on CPUs %v and the generator on CPUs %v.", r.CPUs.Broker, r.CPUs.Generator)
		if len(r.Brokers) > 1 {
			note += " The generator does not confine other brokers."
		}
		notes = append(notes, note)
	}
	for _, row := range r.Rows {
		for _, note := range append(row.caveats(), row.disturbances()...) {
			notes = append(notes, fmt.Sprintf("%s on %s: %s.", row.Name, row.Broker, note))
		}
	}
	for _, s := range r.Skipped {
		notes = append(notes, fmt.Sprintf("%s on %s: skipped, as %s.", s.Name, s.Broker, s.Error))
	}
	return mapped(notes, Printable)
}

// caveats says where the row's figures do not mean what they seem to.
func (row *Row) caveats() (notes []string) {
	const saturated, keepingUp = 0.9, 0.95
	w := row.Workload
	if w.TTL+w.RetryTTL > 0 && len(row.Runs[0].Curve) > 0 {
		var early int64
		for _, run := range row.Runs {
			early += int64(run.Early)
		}
		notes = append(notes, fmt.Sprintf("latency is the time past each message's TTL or delay; %s messages came early", humanize.Comma(early)))
	}
	if row.Median.CPU > saturated && !w.Spin && w.Rate == 0 {
		notes = append(notes, "the generator was nearly always busy, so the broker may be faster")
	}
	// With a TTL, the wait for the last message lowers the rate even if the broker keeps up.
	if w.Rate > 0 && w.TTL+w.RetryTTL == 0 && row.timed() && !row.Failed && row.Median.Rate < keepingUp*float64(w.Rate) {
		notes = append(notes, fmt.Sprintf("it reached only %s of %s messages a second, so its latency grows with the duration",
			Scaled(row.Median.Rate, ""), Scaled(float64(w.Rate), "")))
	}
	return notes
}

// disturbances says what else bore on the row's latency, at its highest over the runs.
func (row *Row) disturbances() (notes []string) {
	for _, d := range []struct {
		format, unit string
		of           func(bench.Result) float64
	}{
		{"the generator's own lag, which is part of the latency, had a p99 of up to %s", "s", func(r bench.Result) float64 { return r.Lag.Seconds() }},
		{"the neighbours moved up to %s messages a second", "", func(r bench.Result) float64 { return r.NeighbourRate }},
		{"the purge took up to %s", "s", func(r bench.Result) float64 { return r.Purge.Seconds() }},
	} {
		if most := slices.Max(mapped(row.Runs, d.of)); most > 0 {
			notes = append(notes, fmt.Sprintf(d.format, Scaled(most, d.unit)))
		}
	}
	return notes
}
