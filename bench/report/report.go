// Package report gathers load tests' results, and writes them as text, Markdown, JSON, a chart or a page.
// Its JSON holds all that the other forms need, so they can be made again without a new run.
package report

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bytedance/sonic"

	"github.com/warrenmq/warren/bench"
)

// Report is everything that one warren bench found.
type Report struct {
	Date time.Time `json:"date"`
	// Command is the command line, without its logins.
	Command   string `json:"command"`
	Generator string `json:"generator"`
	Machine   string `json:"machine"`
	CPUs      CPUs   `json:"cpus,omitzero"`
	// Brokers has first the one that is compared with each of the others.
	Brokers  []Broker  `json:"brokers"`
	Rows     []*Row    `json:"results"`
	Failures []Failure `json:"failures,omitempty"`
	// Skipped is the workloads that a broker could not be given, and why.
	Skipped []Failure `json:"skipped,omitempty"`
}

// CPUs is those of a child broker and those of the generator. Both are empty if they share.
type CPUs struct {
	Broker    []int `json:"broker"`
	Generator []int `json:"generator"`
}

// Broker is a broker under test.
type Broker struct {
	Name string `json:"name"`
	// About gives its product, its version and where it ran.
	About string `json:"about"`
}

// Row is the runs of one workload, or of one phase of it, against one broker.
type Row struct {
	Name     string         `json:"name"`
	Broker   string         `json:"broker"`
	Workload Workload       `json:"workload"`
	Failed   bool           `json:"failed"`
	Median   bench.Figures  `json:"median"`
	Runs     []bench.Result `json:"runs"`
}

func (row *Row) of(workload, broker string) bool {
	return row.Workload.Name == workload && row.Broker == broker
}

// Workload is as much of a bench.Workload as it takes to read its figures.
type Workload struct {
	Name     string        `json:"name"`
	About    string        `json:"about"`
	Rate     int           `json:"rate"`
	Window   int           `json:"window"`
	TTL      time.Duration `json:"ttl_ns"`
	RetryTTL time.Duration `json:"retry_ttl_ns,omitzero"`
	Spin     bool          `json:"spin"`
}

// Failure is an error that a workload met on a broker.
type Failure struct {
	Name   string `json:"name"`
	Broker string `json:"broker"`
	Error  string `json:"error"`
}

func (f Failure) String() string {
	return Printable(fmt.Sprintf("%s on %s: %s", f.Name, f.Broker, f.Error))
}

// Parse reads what JSON wrote.
func Parse(encoded []byte) (*Report, error) {
	r := &Report{}
	if sonic.ConfigStd.Unmarshal(encoded, r) != nil || len(r.Brokers) == 0 || slices.ContainsFunc(r.Rows, func(row *Row) bool {
		return row == nil || len(row.Runs) == 0
	}) {
		return nil, errors.New("it is not the output of warren bench --save or --json")
	}
	return r, nil
}

// JSON returns every run and the medians.
func (r *Report) JSON() ([]byte, error) {
	encoded, err := sonic.ConfigStd.MarshalIndent(r, "", "  ")
	return append(encoded, '\n'), err
}

// Add records the outcome of one run.
func (r *Report) Add(w bench.Workload, broker string, results []bench.Result, err error) {
	failed := r.Fail(w.Name, broker, err)
	for _, result := range results {
		row := r.row(result.Name, broker)
		if row == nil {
			row = &Row{Name: result.Name, Broker: broker, Workload: Workload{w.Name, w.About, w.Rate, w.Window, w.TTL, w.RetryTTL, w.Spin}}
			r.insert(row)
		}
		row.Runs = append(row.Runs, result)
		row.Median = bench.Median(row.Runs)
	}
	// A run that fails may leave no result, and still discredits the earlier ones.
	for _, row := range r.Rows {
		row.Failed = row.Failed || failed && row.of(w.Name, broker)
	}
}

// Skip records why a workload was not run on a broker.
func (r *Report) Skip(name, broker, why string) {
	r.Skipped = append(r.Skipped, Failure{name, broker, why})
}

// Fail records err if it is a failure, which being interrupted is not.
func (r *Report) Fail(name, broker string, err error) (failed bool) {
	if err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	r.Failures = append(r.Failures, Failure{name, broker, err.Error()})
	return true
}

// insert puts row behind the others of its name.
func (r *Report) insert(row *Row) {
	at := len(r.Rows)
	for i, other := range r.Rows {
		if other.Name == row.Name {
			at = i + 1
		}
	}
	r.Rows = slices.Insert(r.Rows, at, row)
}

func (r *Report) row(name, broker string) *Row {
	for _, row := range r.Rows {
		if row.Name == name && row.Broker == broker {
			return row
		}
	}
	return nil
}

// Err returns the failures on one line, with each message once.
func (r *Report) Err() error {
	var parts []string
	for i, f := range r.Failures {
		if !slices.ContainsFunc(r.Failures[:i], func(g Failure) bool { return g.Broker == f.Broker && g.Error == f.Error }) {
			parts = append(parts, f.String())
		}
	}
	if len(parts) == 0 {
		return nil
	}
	if repeats := len(r.Failures) - len(parts); repeats > 0 {
		parts = append(parts, fmt.Sprintf("%d more failed likewise", repeats))
	}
	return errors.New(strings.Join(parts, "; "))
}
