package report

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// Text returns the tables and the notes under them, for a terminal.
func (r *Report) Text() string {
	if len(r.Rows) == 0 {
		return ""
	}
	sections := []string{Tabulate(r.details())}
	if len(r.Brokers) > 1 {
		sections = append(sections, Tabulate(r.comparison()))
	}
	if notes := r.notes(); len(notes) > 0 {
		sections = append(sections, strings.Join(notes, "\n")+"\n")
	}
	return strings.Join(sections, "\n")
}

// Markdown returns one table: the comparison, or a lone broker's details.
func (r *Report) Markdown() ([]byte, error) {
	lines := r.details()
	if len(r.Brokers) > 1 {
		lines = r.comparison()
	}
	var escapes []string
	for _, special := range "\\|*_`[]<>&~" {
		escapes = append(escapes, string(special), `\`+string(special))
	}
	escape := strings.NewReplacer(escapes...)
	var text []byte
	for i, cells := range lines {
		text = fmt.Appendf(text, "| %s |\n", strings.Join(mapped(mapped(cells, Printable), escape.Replace), " | "))
		if i == 0 {
			text = fmt.Appendf(text, "|---|---|%s\n", strings.Repeat("--:|", len(cells)-2))
		}
	}
	return text, nil
}

func (r *Report) details() [][]string {
	lines := [][]string{{"workload", "broker", "rate/s", "p50", "p95", "p99", "p99.9", "max", "CPU/op", "kernel", "generator CPU", "check"}}
	for _, row := range r.Rows {
		m, l := row.Median, row.Median.Latency
		line := []string{row.Name, row.Broker, Scaled(m.Rate, "")}
		for _, d := range []time.Duration{l.P50, l.P95, l.P99, l.P999, l.Max} {
			line = append(line, row.latency(d))
		}
		check := "ok"
		if row.Failed {
			check = "FAILED"
		}
		lines = append(lines, append(line, brokerCPU().text(row), kernelShare(row), share(m.CPU), check))
	}
	return lines
}

func (row *Row) latency(d time.Duration) string {
	if !row.timed() {
		return noFigure
	}
	return nanoseconds(float64(d))
}

func kernelShare(row *Row) string {
	if brokerCPU().value(row) == 0 {
		return noFigure
	}
	return share(row.Median.BrokerKernel)
}

// comparison sets the brokers side by side, and their CPU time too if a peer's was measured.
func (r *Report) comparison() [][]string {
	first, peers := r.Brokers[0].Name, r.Brokers[1:]
	withCPU := slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.Broker != first && row.Median.BrokerCPU > 0 })
	heading := []string{"workload", "figure", first}
	for _, peer := range peers {
		heading = append(heading, peer.Name, "ratio")
	}
	if withCPU {
		heading = append(heading, first+" CPU/op", "kernel")
		for _, peer := range peers {
			heading = append(heading, peer.Name+" CPU/op", "ratio")
		}
	}
	lines := [][]string{heading}
	for _, c := range r.contests() {
		line := append([]string{c.Name, c.headline().name}, c.cells(c.headline())...)
		if withCPU {
			line = append(line, slices.Insert(c.cells(brokerCPU()), 1, kernelShare(c.rows[0]))...)
		}
		lines = append(lines, line)
	}
	return lines
}
