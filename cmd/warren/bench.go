package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/warrenmq/warren/bench"
)

// childURL is the --url that stands for a Warren started as a child process.
const childURL = "warren"

// benchCmd load-tests brokers and compares them.
type benchCmd struct {
	Workloads []string `arg:"" optional:"" name:"workload" default:"small" help:"Presets to run: small (the default), headers, ack, 1k, 64k, durable, fanout, topic, many, delay, priority, backlog, pingpong, or all."`

	URLs    []string      `name:"url" sep:"none" default:"warren" placeholder:"URL" help:"Broker to test; repeat to compare. The default, 'warren', starts one as a child process."`
	Runs    int           `default:"1" placeholder:"N" help:"Run each workload N times and report medians."`
	JSON    bool          `help:"Print the results as JSON."`
	Timeout time.Duration `default:"10s" help:"Fail a run when the broker makes no progress for this long."`
	Split   bool          `name:"split-cpus" default:"true" negatable:"" help:"Give a child broker and the generator half of the CPUs each (Linux)."`

	Load benchLoad `embed:"" group:"Load (each overrides the preset)"`
}

// benchTarget is a broker under test.
type benchTarget struct {
	name   string
	broker bench.Broker
}

// Run runs every workload against every broker and prints the results.
func (c *benchCmd) Run(ctx context.Context) error {
	switch {
	case c.Runs < 1:
		return errors.New("--runs must be at least 1")
	case c.Timeout <= 0:
		return errors.New("--timeout must be positive")
	}
	workloads, err := c.Load.workloads(c.Workloads)
	if err != nil {
		return err
	}
	targets, err := c.targets()
	if err != nil {
		return err
	}

	report, err := c.measureAll(ctx, workloads, targets)
	if err != nil {
		return err
	}
	if err := report.write(os.Stdout, targets, c.JSON); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return cmp.Or(report.err(), errors.New("interrupted"))
	}
	return report.err()
}

// measureAll runs the workloads, around the life of a child broker if one is a target.
func (c *benchCmd) measureAll(ctx context.Context, workloads []bench.Workload, targets []benchTarget) (_ *benchReport, err error) {
	report := &benchReport{Rows: []*benchRow{}}
	if i := slices.Index(c.URLs, childURL); i >= 0 {
		if c.Split {
			if report.CPUs, err = splitCPUs(); err != nil {
				return nil, err
			}
		}
		child, err := startBenchChild(ctx, report.CPUs, c.Timeout)
		if err != nil {
			return nil, err
		}
		defer func() { report.fail("shutdown", childURL, child.stop()) }()
		targets[i].broker = child.broker
	}
	for _, w := range workloads {
		c.measure(ctx, w, targets, report)
	}
	return report, nil
}

// targets parses the URLs. A child's broker is left for the caller to fill in.
func (c *benchCmd) targets() ([]benchTarget, error) {
	var targets []benchTarget
	for _, url := range c.URLs {
		t := benchTarget{name: childURL}
		if url != childURL {
			broker, err := bench.ParseURL(url)
			if err != nil {
				return nil, fmt.Errorf("--url: %w", err)
			}
			t = benchTarget{broker.String(), broker}
		}
		if slices.ContainsFunc(targets, func(other benchTarget) bool { return other.name == t.name }) {
			return nil, fmt.Errorf("--url: %s is given twice", t.name)
		}
		targets = append(targets, t)
	}
	return targets, nil
}

// measure adds w's runs to the report. Brokers take turns, so that a change in the machine's
// load meets all alike, and one that fails sits out the remaining runs.
func (c *benchCmd) measure(ctx context.Context, w bench.Workload, targets []benchTarget, report *benchReport) {
	failed := make([]bool, len(targets))
	for range c.Runs {
		for i, t := range targets {
			if failed[i] || ctx.Err() != nil {
				continue
			}
			live := liveRates{out: os.Stderr, broker: t.name}
			results, err := bench.Run(ctx, t.broker, w, bench.Options{Timeout: c.Timeout, Threads: report.CPUs.threads(), Progress: live.show})
			live.clear()
			report.add(w, t.name, results, err)
			failed[i] = err != nil
		}
	}
}
