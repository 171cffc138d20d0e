package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/bytedance/sonic"

	"github.com/warrenmq/warren/bench"
)

// benchReport is everything that warren bench found, in the shape of its JSON.
type benchReport struct {
	CPUs     cpuSplit       `json:"cpus,omitzero"`
	Rows     []*benchRow    `json:"results"`
	Failures []benchFailure `json:"failures,omitempty"`
}

// benchRow is the runs of one workload, or of one phase of it, against one broker.
type benchRow struct {
	Name   string         `json:"name"`
	Broker string         `json:"broker"`
	Failed bool           `json:"failed"`
	Median bench.Figures  `json:"median"`
	Runs   []bench.Result `json:"runs"`

	workload bench.Workload
}

type benchFailure struct {
	Name   string `json:"name"`
	Broker string `json:"broker"`
	Error  string `json:"error"`
}

func (f benchFailure) String() string { return fmt.Sprintf("%s on %s: %s", f.Name, f.Broker, f.Error) }

// add records the outcome of one run.
func (r *benchReport) add(w bench.Workload, broker string, results []bench.Result, err error) {
	failed := r.fail(w.Name, broker, err)
	for _, result := range results {
		row := r.row(result.Name, broker)
		if row == nil {
			row = &benchRow{Name: result.Name, Broker: broker, workload: w}
			r.insert(row)
		}
		row.Runs = append(row.Runs, result)
		row.Median, row.Failed = bench.Median(row.Runs), failed
	}
}

// fail records err if it is a failure, which being interrupted is not.
func (r *benchReport) fail(name, broker string, err error) (failed bool) {
	if err == nil || errors.Is(err, context.Canceled) {
		return false
	}
	r.Failures = append(r.Failures, benchFailure{name, broker, err.Error()})
	return true
}

// insert puts row behind the others of its name.
func (r *benchReport) insert(row *benchRow) {
	at := len(r.Rows)
	for i, other := range r.Rows {
		if other.Name == row.Name {
			at = i + 1
		}
	}
	r.Rows = slices.Insert(r.Rows, at, row)
}

func (r *benchReport) row(name, broker string) *benchRow {
	for _, row := range r.Rows {
		if row.Name == name && row.Broker == broker {
			return row
		}
	}
	return nil
}

func (r *benchReport) write(w io.Writer, targets []benchTarget, asJSON bool) error {
	if !asJSON {
		_, err := io.WriteString(w, r.text(targets))
		return err
	}
	encoded, err := sonic.ConfigStd.MarshalIndent(r, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\n", encoded)
	}
	return err
}

// err returns the failures on one line, with each message once.
func (r *benchReport) err() error {
	var parts []string
	for i, f := range r.Failures {
		if !slices.ContainsFunc(r.Failures[:i], func(g benchFailure) bool { return g.Broker == f.Broker && g.Error == f.Error }) {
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
