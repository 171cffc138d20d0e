package loadtest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/google/pprof/profile"
	"golang.org/x/sync/errgroup"

	"github.com/warrenmq/warren/cmd/warren/ctl"
	"github.com/warrenmq/warren/cmd/warren/flagtype"
	"github.com/warrenmq/warren/cmd/warren/profiling"
	"github.com/warrenmq/warren/pprof"
)

// profiler takes a CPU profile of each workload on each Warren.
type profiler struct {
	On   bool           `name:"profile" help:"Show where Warren spent its CPU time in each workload. --web and --save-profile imply it."`
	Save flagtype.Path  `name:"save-profile" placeholder:"FILE" help:"Save one profile of all the workloads together."`
	View profiling.View `embed:""`

	brokers map[*target]ctl.Profiles
	taken   []profiling.Named
}

func (p *profiler) connect(ctx context.Context, console *ctl.Console, targets []*target, timeout time.Duration) (err error) {
	if !p.On && !p.View.Web && p.Save == "" {
		return nil
	}
	p.brokers = map[*target]ctl.Profiles{}
	for _, t := range targets {
		if t.http != "" {
			endpoint := ctl.Endpoint{URL: t.http, Timeout: timeout}
			if p.brokers[t], err = endpoint.Profiles(ctx, console); err != nil {
				return fmt.Errorf("--http: %w", err)
			}
		}
	}
	if len(p.brokers) == 0 {
		return errors.New("--profile needs a Warren: the child, or one whose HTTP port is given with --http")
	}
	return nil
}

// start records until stop is called. The run calls tick with each report of progress.
func (p *profiler) start(ctx context.Context, workload string, t *target) (tick func(), stop func() error) {
	broker, ok := p.brokers[t]
	if !ok {
		return func() {}, func() error { return nil }
	}
	var (
		r       loadRecorder
		running errgroup.Group
	)
	running.Go(func() error { return r.record(ctx, broker) })
	return func() { r.ticks.Add(1) }, func() error {
		r.ended.Store(true)
		if err := running.Wait(); err != nil && ctx.Err() == nil {
			return err
		}
		if len(r.loaded) == 0 && r.busiest != nil { // a short run
			r.loaded = append(r.loaded, r.busiest)
		}
		return p.add(workload+" on "+t.name, r.loaded)
	}
}

// loadRecorder profiles a second at a time, since a broker must be told how long to record for and
// a run's length is not known. That also lets it leave out the declaring and deleting around the load.
type loadRecorder struct {
	ticks atomic.Int32 // two a second under load, and otherwise none
	ended atomic.Bool

	loaded  []*profile.Profile
	busiest *profile.Profile
}

func (r *loadRecorder) record(ctx context.Context, broker ctl.Profiles) error {
	for most := int32(-1); ; {
		second, err := profiling.RecordCPU(ctx, broker, time.Second)
		if err != nil {
			return err
		}
		ticks := r.ticks.Swap(0)
		if ticks > most {
			most, r.busiest = ticks, second
		}
		if ticks >= 2 {
			r.loaded = append(r.loaded, second)
		}
		if r.ended.Load() {
			return nil
		}
	}
}

// add merges parts with what earlier runs of that name gave.
func (p *profiler) add(name string, parts []*profile.Profile) error {
	if len(parts) == 0 {
		return nil
	}
	i := slices.IndexFunc(p.taken, func(other profiling.Named) bool { return other.Name == name })
	if i >= 0 {
		parts = append(parts, p.taken[i].Profile)
	}
	merged, err := profile.Merge(parts)
	switch {
	case err != nil:
	case i >= 0:
		p.taken[i].Profile = merged
	default:
		p.taken = append(p.taken, profiling.Named{Name: name, Profile: merged})
	}
	return err
}

// write prints the summaries, and saves the profile if asked to.
func (p *profiler) write(out io.Writer) error {
	var all []*profile.Profile
	for _, taken := range p.taken {
		fmt.Fprintf(out, "\n%s: %s", taken.Name, p.View.Text(pprof.Summarize(taken.Profile)))
		all = append(all, taken.Profile)
	}
	if p.Save == "" || len(all) == 0 {
		return nil
	}
	merged, err := profile.Merge(all)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := merged.Write(&encoded); err != nil {
		return err
	}
	return os.WriteFile(string(p.Save), encoded.Bytes(), 0o666)
}
