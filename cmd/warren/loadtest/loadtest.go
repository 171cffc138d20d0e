// Package loadtest is the command warren bench: its flags, the child broker, and the order of the runs.
// Package bench makes the load, and package report shows the results.
package loadtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
	"github.com/warrenmq/warren/cmd/warren/ctl"
	"github.com/warrenmq/warren/cmd/warren/flagtype"
)

// Command load-tests brokers and compares them.
type Command struct {
	Workloads []string `arg:"" optional:"" name:"workload" help:"Presets or groups to run, such as small (the default), all or suite. With --from, further files."`

	List    bool          `help:"List the presets and their groups."`
	Runs    int           `default:"1" placeholder:"N" help:"Run each workload N times and report medians."`
	Timeout time.Duration `default:"10s" help:"Fail a run when the broker makes no progress for this long."`

	Brokers brokerFlags `embed:"" group:"Brokers"`
	Output  outputFlags `embed:"" group:"Results"`
	Profile profiler    `embed:"" group:"Profile"`
	Load    overrides   `embed:"" group:"Load (each overrides the preset)"`
}

// Help implements kong's hook.
func (*Command) Help() string {
	return `Examples:

	warren bench
	warren bench all --url warren --url amqp://localhost --report bench.html
	warren bench topic --profile --web
	warren bench suite --duration 2s --save suite.json
	warren bench --from suite.json scale.json --chart chart.svg`
}

// Run runs every workload against every broker and prints the results.
func (c *Command) Run(ctx context.Context, console *ctl.Console) error {
	switch {
	case c.List:
		_, err := fmt.Print(listWorkloads())
		return err
	case c.Runs < 1:
		return errors.New("--runs must be at least 1")
	case c.Timeout <= 0:
		return errors.New("--timeout must be positive")
	}
	if len(c.Output.From) > 0 {
		for _, file := range c.Workloads { // as the shell gives them for --from *.json
			c.Output.From = append(c.Output.From, flagtype.Path(kong.ExpandPath(file)))
		}
	}
	if err := c.Output.check(c.Profile.Save); err != nil {
		return err
	}
	if len(c.Output.From) > 0 {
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

	if !signal.Ignored(syscall.SIGHUP) { // a terminal that closes must leave no queues and no data either
		var stop context.CancelFunc
		ctx, stop = signal.NotifyContext(ctx, syscall.SIGHUP)
		defer stop()
	}
	results := newReport(os.Args[1:])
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
	return c.Profile.View.Serve(ctx, c.Profile.taken)
}

// measureAll runs the jobs, around the life of a child broker if one is a target.
func (c *Command) measureAll(ctx context.Context, console *ctl.Console, jobs []job, targets []*target, results *report.Report) (err error) {
	if i := slices.IndexFunc(targets, func(t *target) bool { return t.child }); i >= 0 {
		if c.Brokers.Split {
			if results.CPUs, err = splitCPUs(); err != nil {
				return err
			}
		}
		secure := slices.ContainsFunc(jobs, func(j job) bool { return j.secure })
		started, err := startChild(ctx, childOptions{results.CPUs, c.Brokers.Shards, secure, c.Timeout})
		if err != nil {
			return err
		}
		defer func() { results.Fail("shutdown", targets[i].name, started.stop()) }()
		targets[i].access = started.access
	}
	results.Brokers = c.Brokers.introduce(ctx, targets, c.Timeout)
	if err := c.Profile.connect(ctx, console, targets, c.Timeout); err != nil {
		return err
	}
	for _, j := range jobs {
		c.measure(ctx, j, targets, results)
	}
	return nil
}

// measure adds a job's runs to the results. Brokers take turns, so that a change in the machine's
// load meets all alike, and one that fails or is skipped sits out the remaining runs.
func (c *Command) measure(ctx context.Context, j job, targets []*target, results *report.Report) {
	out := make([]bool, len(targets))
	for range c.Runs {
		for i, t := range targets {
			if !out[i] && ctx.Err() == nil {
				out[i] = !c.runOnce(ctx, j, t, results)
			}
		}
	}
}

func (c *Command) runOnce(ctx context.Context, j job, t *target, results *report.Report) (succeeded bool) {
	broker := t.broker
	if j.secure {
		broker = t.secure
	}
	if broker == nil {
		results.Skip(j.Name, t.name, "--amqps gave no TLS port")
		return false
	}
	live := liveRates{out: os.Stderr, broker: t.name}
	tick, stopProfile := c.Profile.start(ctx, j.Name, t)
	measured, err := bench.Run(ctx, *broker, j.Workload, bench.Options{
		Timeout: c.Timeout, Threads: len(results.CPUs.Generator), TLS: t.tls, BrokerPID: t.pid,
		Progress: func(p bench.Progress) {
			tick()
			live.show(p)
		},
	})
	results.Fail("profile of "+j.Name, t.name, stopProfile())
	live.clear()
	if errors.Is(err, bench.ErrNoExchangeType) && !j.named {
		results.Skip(j.Name, t.name, err.Error())
	} else {
		results.Add(j.Workload, t.name, measured, err)
	}
	return err == nil
}
