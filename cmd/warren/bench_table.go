package main

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// noFigure fills a cell that has nothing to show.
const noFigure = "-"

// text returns the tables and the notes under them.
func (r *benchReport) text(targets []benchTarget) string {
	if len(r.Rows) == 0 {
		return ""
	}
	sections := []string{r.details()}
	if len(targets) > 1 {
		sections = append(sections, r.comparison(targets))
	}
	if notes := r.notes(); len(notes) > 0 {
		sections = append(sections, strings.Join(notes, "\n")+"\n")
	}
	return strings.Join(sections, "\n")
}

func (r *benchReport) details() string {
	lines := [][]string{{"workload", "broker", "msg/s", "p50", "p95", "p99", "p99.9", "max", "generator CPU", "check"}}
	for _, row := range r.Rows {
		m, l := row.Median, row.Median.Latency
		line := []string{row.Name, row.Broker, rateText(m.Rate)}
		for _, d := range []time.Duration{l.P50, l.P95, l.P99, l.P999, l.Max} {
			line = append(line, row.latencyText(d))
		}
		check := "ok"
		if row.Failed {
			check = "FAILED"
		}
		lines = append(lines, append(line, fmt.Sprintf("%.0f%%", 100*m.CPU), check))
	}
	return tabulate(lines)
}

// comparison sets the brokers side by side, with the first one's figures over each other's.
func (r *benchReport) comparison(targets []benchTarget) string {
	lines := [][]string{{"workload", "figure", targets[0].name}}
	for _, t := range targets[1:] {
		lines[0] = append(lines[0], t.name, "ratio")
	}
	for _, first := range r.Rows {
		if first.Broker != targets[0].name {
			continue
		}
		figure, value, text := first.headline()
		line := []string{first.Name, figure, text}
		for _, t := range targets[1:] {
			otherText, ratio := noFigure, noFigure
			if other := r.row(first.Name, t.name); other != nil {
				var otherValue float64
				if _, otherValue, otherText = other.headline(); otherValue > 0 && !first.Failed && !other.Failed {
					ratio = threeDigits(value/otherValue) + "×"
				}
			}
			line = append(line, otherText, ratio)
		}
		lines = append(lines, line)
	}
	return tabulate(lines)
}

// headline returns the figure to compare: the rate, unless the workload itself sets that.
func (row *benchRow) headline() (figure string, value float64, text string) {
	if m := row.Median; row.timed() && (row.workload.Rate > 0 || row.workload.Window == 1) {
		return "p50", float64(m.Latency.P50), row.latencyText(m.Latency.P50)
	}
	return "msg/s", row.Median.Rate, rateText(row.Median.Rate)
}

func (row *benchRow) timed() bool { return !row.workload.Backlog && row.workload.Consumers > 0 }

func (r *benchReport) notes() (notes []string) {
	const saturated = 0.9
	if r.CPUs.threads() > 0 {
		notes = append(notes, fmt.Sprintf("The child broker ran on CPUs %v and the generator on CPUs %v.", r.CPUs.Broker, r.CPUs.Generator))
	}
	for _, row := range r.Rows {
		w := row.workload
		if w.TTL > 0 && row.timed() {
			var early int64
			for _, run := range row.Runs {
				early += int64(run.Early)
			}
			notes = append(notes, fmt.Sprintf("%s on %s: latency is the time past the TTL of %v; %s messages came early.",
				row.Name, row.Broker, w.TTL, humanize.Comma(early)))
		}
		if row.Median.CPU > saturated && !w.Spin && w.Rate == 0 {
			notes = append(notes, fmt.Sprintf("%s on %s: the generator was nearly always busy, so the broker may be faster.", row.Name, row.Broker))
		}
	}
	return notes
}

func tabulate(lines [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		_, _ = fmt.Fprintln(w, strings.Join(cells, "\t"))
	}
	_ = w.Flush() // a Builder cannot fail
	return text.String()
}

func (row *benchRow) latencyText(d time.Duration) string {
	if !row.timed() {
		return noFigure
	}
	return scaled(d.Seconds(), "s")
}

func rateText(perSecond float64) string { return scaled(perSecond, "") }

// scaled writes n to three digits with an SI prefix, such as 12.3 M or 456 µs.
func scaled(n float64, unit string) string {
	value, prefix := humanize.ComputeSI(n)
	return strings.TrimSpace(threeDigits(value) + " " + prefix + unit)
}

func threeDigits(n float64) string {
	decimals := 0
	for limit := 99.95; n < limit && decimals < 2; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(n, 'f', decimals, 64)
}
