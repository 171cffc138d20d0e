package report

import (
	"cmp"
	"slices"

	"github.com/warrenmq/warren/bench"
)

// figure is one measurement by which brokers are compared.
type figure struct {
	name string
	// of returns 0 if there is no measurement.
	of func(bench.Figures) float64
	// duration marks a figure in nanoseconds, of which less is better.
	duration bool
}

func rate(unit string) figure {
	if unit = cmp.Or(unit, "messages"); unit == "messages" {
		unit = "msg"
	}
	return figure{unit + "/s", func(f bench.Figures) float64 { return f.Rate }, false}
}

func brokerCPU() figure {
	return figure{"CPU/op", func(f bench.Figures) float64 { return f.BrokerCPU }, true}
}

// headline returns the figure to compare: the rate, unless the workload itself sets that.
func (row *Row) headline() figure {
	switch {
	case row.timed() && row.Workload.Rate > 0:
		return figure{"p99", func(f bench.Figures) float64 { return float64(f.Latency.P99) }, true}
	case row.timed() && row.Workload.Window == 1:
		return figure{"p50", func(f bench.Figures) float64 { return float64(f.Latency.P50) }, true}
	}
	return rate(row.Runs[0].Unit)
}

func (row *Row) timed() bool { return row.Median.Latency.Max > 0 }

// value is 0 for a broker that has no row.
func (f figure) value(row *Row) float64 {
	if row == nil {
		return 0
	}
	return f.of(row.Median)
}

func (f figure) text(row *Row) string {
	switch value := f.value(row); {
	case value <= 0:
		return noFigure
	case f.duration:
		return nanoseconds(value)
	default:
		return Scaled(value, "")
	}
}

func nanoseconds(n float64) string { return Scaled(n/1e9, "s") }

// ratio says how many times better first did than other.
func (f figure) ratio(first, other *Row) string {
	a, b := f.value(first), f.value(other)
	if a <= 0 || b <= 0 || first.Failed || other.Failed {
		return noFigure
	}
	if f.duration {
		a, b = b, a
	}
	return threeDigits(a/b) + "×"
}

// contest is the rows that share a name.
type contest struct {
	*Row        // any of them, for what they have in common
	rows []*Row // one for each broker, or nil where it has none
}

func (r *Report) contests() (contests []contest) {
	for _, row := range r.Rows {
		if !slices.ContainsFunc(contests, func(c contest) bool { return c.Name == row.Name }) {
			contests = append(contests, contest{row, mapped(r.Brokers, func(b Broker) *Row { return r.row(row.Name, b.Name) })})
		}
	}
	return contests
}

// cells returns the first broker's figure, and then each other's with the ratio.
func (c contest) cells(f figure) []string {
	text := func(row *Row) string {
		if row != nil && row.Failed {
			return "failed"
		}
		return f.text(row)
	}
	cells := []string{text(c.rows[0])}
	for _, other := range c.rows[1:] {
		cells = append(cells, text(other), f.ratio(c.rows[0], other))
	}
	return cells
}
