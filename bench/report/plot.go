package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/warrenmq/warren/bench"
)

// The edges of a plot's drawing area, in the templates' view box of 440 by 220.
const plotLeft, plotRight, plotTop, plotBottom = 58, 412, 12, 194

// plot is a line for each broker.
type plot struct {
	Title  string
	X, Y   []tick
	Lines  []line
	Bounds struct{ Left, Right, Top, Bottom int }
}

type tick struct {
	At    int
	Label string
}

type line struct {
	Colour int
	Points string
}

type point struct{ x, y float64 }

// axis places values from 0 to 1.
type axis struct {
	place func(value float64) float64
	ticks []float64
	label func(value float64) string
}

// linearAxis runs from 0 to a round number that is at least most.
func linearAxis(most float64) axis {
	const steps = 6
	step := math.Pow(10, math.Floor(math.Log10(most/steps)))
	for _, factor := range []float64{2, 2.5, 2} {
		if step*steps < most {
			step *= factor
		}
	}
	a := axis{label: tickLabel("")}
	for i := range min(int(math.Ceil(most/step)), steps) + 1 {
		a.ticks = append(a.ticks, float64(i)*step)
	}
	end := math.Ceil(most/step) * step
	a.place = func(value float64) float64 { return value / end }
	return a
}

// logAxis covers whole powers of ten. What lies below them, as 0 does, is put on the edge.
func logAxis(least, most float64, unit string) axis {
	from := math.Floor(math.Log10(least))
	to := max(math.Ceil(math.Log10(most)), from+1)
	a := axis{label: tickLabel(unit)}
	a.place = func(value float64) float64 { return max(math.Log10(value)-from, 0) / (to - from) }
	for power := from; power <= to; power++ {
		a.ticks = append(a.ticks, math.Pow(10, power))
	}
	return a
}

// percentileAxis gives each further nine the same room.
func percentileAxis() axis {
	const nines = 5
	return axis{
		place: func(percentile float64) float64 { return min(-math.Log10(1-percentile/100)/nines, 1) },
		ticks: []float64{0, 90, 99, 99.9, 99.99, 99.999},
		label: func(percentile float64) string { return strconv.FormatFloat(percentile, 'f', -1, 64) + "%" },
	}
}

func tickLabel(unit string) func(float64) string {
	return func(value float64) string {
		if unit == "" && value < 1000 {
			return humanize.Ftoa(value)
		}
		return strings.TrimSpace(humanize.SI(value, unit))
	}
}

func newPlot(title string, x, y axis, series [][]point) plot {
	p := plot{Title: title}
	p.Bounds.Left, p.Bounds.Right, p.Bounds.Top, p.Bounds.Bottom = plotLeft, plotRight, plotTop, plotBottom
	across := func(value float64) float64 { return plotLeft + x.place(value)*(plotRight-plotLeft) }
	up := func(value float64) float64 { return plotBottom - y.place(value)*(plotBottom-plotTop) }
	p.X = mapped(x.ticks, func(value float64) tick { return tick{int(math.Round(across(value))), x.label(value)} })
	p.Y = mapped(y.ticks, func(value float64) tick { return tick{int(math.Round(up(value))), y.label(value)} })
	for i, points := range series {
		if len(points) > 0 {
			pairs := mapped(points, func(at point) string { return fmt.Sprintf("%.1f,%.1f", across(at.x), up(at.y)) })
			p.Lines = append(p.Lines, line{i % colours, strings.Join(pairs, " ")})
		}
	}
	return p
}

// extent returns the greatest x and the range of the positive y. ok is false if that leaves nothing to draw.
func extent(series [][]point) (right, least, most float64, ok bool) {
	least = math.Inf(1)
	for _, p := range slices.Concat(series...) {
		if right = max(right, p.x); p.y > 0 {
			least, most = min(least, p.y), max(most, p.y)
		}
	}
	return right, least, most, right > 0 && most > 0
}

// plots returns the rates over time and the latency curves, of those that were measured.
func (c contest) plots() (plots []plot) {
	rates, curves := make([][]point, len(c.rows)), make([][]point, len(c.rows))
	for i, row := range c.rows {
		if row != nil {
			rates[i], curves[i] = row.typical()
		}
	}
	if right, least, most, ok := extent(rates); ok {
		unit := c.Runs[0].Unit
		if unit == "transactions" { // samples count their messages
			unit = "messages"
		}
		title, y := rate(unit).name+" over time", linearAxis(most)
		if len(rates) > 1 && most > 20*least { // or the slower broker would lie flat on the axis
			title, y = title+" (log scale)", logAxis(max(least, most/1e5), most, "")
		}
		x := linearAxis(right)
		x.label = func(seconds float64) string { return humanize.Ftoa(seconds) + " s" }
		plots = append(plots, newPlot(title, x, y, rates))
	}
	if _, least, most, ok := extent(curves); ok {
		plots = append(plots, newPlot("latency by percentile (log scales)", percentileAxis(), logAxis(least, most, "s"), curves))
	}
	return plots
}

// typical returns the series of the run with the median rate, with times in seconds.
func (row *Row) typical() (rates, curve []point) {
	run := slices.SortedFunc(slices.Values(row.Runs), func(a, b bench.Result) int { return cmp.Compare(a.Rate, b.Rate) })[len(row.Runs)/2]
	rates = mapped(run.Samples, func(s bench.Sample) point {
		switch {
		case run.Delivered > 0:
			return point{s.At.Seconds(), s.Delivered}
		case run.Confirmed > 0:
			return point{s.At.Seconds(), s.Confirmed}
		}
		return point{s.At.Seconds(), s.Published}
	})
	if len(rates) > 0 { // the first sample is the rate since the start
		rates = slices.Insert(rates, 0, point{0, rates[0].y})
	}
	for _, q := range run.Curve {
		if q.Percentile < 100 { // which is infinitely far along the axis
			curve = append(curve, point{q.Percentile, q.Latency.Seconds()})
		}
	}
	return rates, curve
}
