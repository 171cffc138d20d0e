package bench

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// phase is a part of a run that is measured by itself, on connections of its own.
type phase struct {
	*run
	name             string
	publish, consume bool

	shares []*share
	loops  []*loop  // of a Stream
	beside []*phase // the neighbours'

	start   time.Time
	running atomic.Int32 // tasks whose load has not ended
	broker  cpuMeter
}

// task drives a share, calls leave, and closes its connections in good order.
type task func(context.Context) error

func (ph *phase) now() time.Duration { return time.Since(ph.start) }

// record runs the tasks, and keeps a result if the load ran to its end or stalled.
func (ph *phase) record(ctx context.Context, tasks []task) error {
	err := ph.drive(ctx, tasks)
	if err != nil && !errors.Is(err, ErrStalled) {
		return err
	}
	result := ph.result()
	for _, n := range ph.beside {
		theirs := n.result()
		if err != nil {
			theirs.Lost = 0 // another's stall cut it short; if it was its own, err has the count
		}
		n.results, result.NeighbourRate = append(n.results, theirs), result.NeighbourRate+theirs.Rate
	}
	ph.results = append(ph.results, result)
	return err
}

// drive starts the clock and runs the tasks to their end, reporting progress meanwhile.
func (ph *phase) drive(ctx context.Context, tasks []task) error {
	runtime.GC() // or the garbage of setting up is collected during the load
	ph.broker.pid = ph.options.BrokerPID
	if err := ph.broker.read(&ph.broker.start); err != nil {
		return err
	}
	ph.running.Store(int32(len(tasks)))
	ph.start = time.Now()
	group, ctx := errgroup.WithContext(ctx)
	for _, t := range tasks {
		group.Go(func() error { return t(ctx) })
	}
	done := make(chan error)
	go func() { done <- group.Wait() }()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
			ph.report()
		}
	}
}

// leave says that a task's load has ended. The last one reads the broker's CPU time.
func (ph *phase) leave() error {
	if ph.running.Add(-1) > 0 {
		return nil
	}
	return ph.broker.read(&ph.broker.end)
}

func (ph *phase) report() {
	if ph.options.Progress == nil {
		return
	}
	p := Progress{Name: ph.name}
	for _, s := range ph.shares {
		p.Elapsed = max(p.Elapsed, time.Duration(s.live.at.Load()))
		p.Published += s.live.published.Load()
		p.Delivered += s.live.delivered.Load()
	}
	ph.options.Progress(p)
}

func (ph *phase) result() Result {
	r := Result{Name: ph.name}
	latency, lag := newRecorder(0), newRecorder(0)
	var commits uint64
	var timelines []*timeline
	for _, s := range ph.shares {
		r.Published += s.tally.published
		r.Confirmed += s.tally.confirmed
		r.Delivered += s.tally.delivered()
		r.Lost += s.undelivered()
		r.Duplicated += s.tally.verdicts[duplicate]
		if ph.w.ordered() {
			r.Reordered += s.tally.verdicts[reordered]
		}
		r.Elapsed, r.CPU = max(r.Elapsed, s.elapsed), max(r.CPU, s.busy)
		commits += s.tally.commits
		latency.merge(&s.tally.latency)
		if ph.w.Rate > 0 {
			lag.merge(&s.tally.lag)
		}
		timelines = append(timelines, &s.timeline)
	}
	if ph.publish && ph.consume {
		r.Latency, r.Curve, r.Early, r.Lag = latency.percentiles(), latency.curve(), latency.early, lag.at(99)
	}
	operations := r.Delivered
	switch r.Unit = ph.w.Pattern.unit(); {
	case ph.publish && ph.w.Commit > 0:
		r.Unit, operations = "transactions", commits
	case !ph.consume:
		operations = r.Confirmed
	case ph.w.Get:
		r.Unit = "gets"
	}
	r.Rate, r.Samples = float64(operations)/max(r.Elapsed, 1).Seconds(), samples(timelines, r.Elapsed)
	if !ph.w.disturbed() {
		ph.broker.fill(&r.Figures, operations)
	}
	if ph.purged != nil {
		r.Purge = ph.loops[0].purger.took
	}
	return r
}
