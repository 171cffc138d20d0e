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
	"github.com/warrenmq/warren/bench/report"
	"github.com/warrenmq/warren/cmd/warren/ctl"
)

// benchCmd load-tests brokers and compares them.
type benchCmd struct {
	Workloads []string `arg:"" optional:"" name:"workload" default:"small" help:"Presets or groups to run, such as small (the default), all or suite."`

	List    bool          `help:"List the presets and their groups."`
	Runs    int           `default:"1" placeholder:"N" help:"Run each workload N times and report medians."`
	Timeout time.Duration `default:"10s" help:"Fail a run when the broker makes no progress for this long."`

	Brokers benchBrokers  `embed:"" group:"Brokers"`
	Output  benchOutput   `embed:"" group:"Results"`
	Profile benchProfiler `embed:"" group:"Profile"`
	Load    benchLoad     `embed:"" group:"Load (each overrides the preset)"`
}

// Help implements kong's hook.
func (*benchCmd) Help() string {
	return `Examples:

	warren bench
	warren bench all --url warren --url amqp://localhost --report bench.html
	warren bench topic --profile --web
	warren bench --from results.json --chart chart.svg`
}

// Run runs every workload against every broker and prints the results.
func (c *benchCmd) Run(ctx context.Context, console *ctl.Console) error {
	switch {
	case c.List:
		_, err := fmt.Print(listWorkloads())
		return err
	case c.Runs < 1:
		return errors.New("--runs must be at least 1")
	case c.Timeout <= 0:
		return errors.New("--timeout must be positive")
	}
	if err := c.Output.check(c.Profile.Save); err != nil {
		return err
	}
	if c.Output.From != "" {
		return c.Output.redraw()
	}
	targets, err := c.Brokers.targets()
	if err != nil {
		return err
	}
	jobs, err := c.jobs(targets)
	if err != nil {
		return err
	}

	results := newBenchReport(os.Args[1:])
	if err := c.measureAll(ctx, console, jobs, targets, results); err != nil {
		return err
	}
	if err := errors.Join(c.Output.write(results), c.Profile.write(c.Output.remarks())); err != nil {
		return err
	}
	if ctx.Err() != nil {
		return cmp.Or(results.Err(), errors.New("interrupted"))
	}
	if err := results.Err(); err != nil {
		return err
	}
	return c.Profile.View.serve(ctx, c.Profile.taken)
}

// measureAll runs the jobs, around the life of a child broker if one is a target.
func (c *benchCmd) measureAll(ctx context.Context, console *ctl.Console, jobs []benchJob, targets []*benchTarget, results *report.Report) (err error) {
	if i := slices.IndexFunc(targets, func(t *benchTarget) bool { return t.child }); i >= 0 {
		if c.Brokers.Split {
			if results.CPUs, err = splitCPUs(); err != nil {
				return err
			}
		}
		secure := slices.ContainsFunc(jobs, func(j benchJob) bool { return j.secure })
		child, err := startBenchChild(ctx, childOptions{results.CPUs, c.Brokers.Shards, secure, c.Timeout})
		if err != nil {
			return err
		}
		defer func() { results.Fail("shutdown", targets[i].name, child.stop()) }()
		targets[i].benchAccess = child.benchAccess
	}
	results.Brokers = c.Brokers.introduce(ctx, targets, c.Timeout)
	if err := c.Profile.connect(ctx, console, targets, c.Timeout); err != nil {
		return err
	}
	for _, job := range jobs {
		c.measure(ctx, job, targets, results)
	}
	return nil
}

// measure adds a job's runs to the results. Brokers take turns, so that a change in the machine's
// load meets all alike, and one that fails sits out the remaining runs.
func (c *benchCmd) measure(ctx context.Context, job benchJob, targets []*benchTarget, results *report.Report) {
	failed := make([]bool, len(targets))
	for range c.Runs {
		for i, t := range targets {
			broker := t.broker
			if job.secure {
				broker = t.secure
			}
			if failed[i] || broker == nil || ctx.Err() != nil {
				continue
			}
			live := liveRates{out: os.Stderr, broker: t.name}
			options := bench.Options{Timeout: c.Timeout, Threads: len(results.CPUs.Generator), TLS: t.tls, BrokerPID: t.pid}
			tick, stopProfile := c.Profile.start(ctx, job.Name, t)
			options.Progress = func(p bench.Progress) {
				tick()
				live.show(p)
			}
			measured, err := bench.Run(ctx, *broker, job.Workload, options)
			results.Fail("profile of "+job.Name, t.name, stopProfile())
			live.clear()
			results.Add(job.Workload, t.name, measured, err)
			failed[i] = err != nil
		}
	}
}
