package profiling

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/google/pprof/profile"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/warrenmq/warren/cmd/warren/ctl"
	"github.com/warrenmq/warren/pprof"
)

const traceKind = "trace"

// kind says how to ask a broker for one kind of profile.
type kind struct {
	path     string        // up to where the seconds go
	duration time.Duration // 0 for a snapshot
	longest  time.Duration
}

func kindNamed(name string) (kind, bool) {
	const usual, longest = 10 * time.Second, pprof.MaxSeconds * time.Second
	k, known := map[string]kind{
		"cpu":       {"profile?", usual, longest},
		"heap":      {path: "heap?gc=1&"},
		"allocs":    {"allocs?gc=1&", usual, longest},
		"goroutine": {path: "goroutine?"},
		"mutex":     {"mutex?", usual, longest},
		"block":     {"block?", usual, longest},
		traceKind:   {"trace?", time.Second, time.Minute}, // megabytes a second, held in memory
	}[name]
	return k, known
}

func (k *kind) setDuration(d *time.Duration) error {
	switch {
	case d == nil:
	case k.duration == 0:
		return errors.New("heap and goroutine are snapshots, and take no --duration")
	case *d < time.Second || *d > k.longest || *d%time.Second != 0:
		return fmt.Errorf("--duration must be whole seconds, from 1s to %.0fs", k.longest.Seconds())
	default:
		k.duration = *d
	}
	return nil
}

func (k kind) fetch(ctx context.Context, broker ctl.Profiles) ([]byte, error) {
	return broker.Fetch(ctx, fmt.Sprintf("%sseconds=%d", k.path, k.duration/time.Second), k.duration)
}

// RecordCPU returns a profile of that many whole seconds.
func RecordCPU(ctx context.Context, broker ctl.Profiles, duration time.Duration) (*profile.Profile, error) {
	cpu, _ := kindNamed("cpu")
	cpu.duration = duration
	content, err := cpu.fetch(ctx, broker)
	if err != nil {
		return nil, err
	}
	return profile.ParseData(content)
}

// showProgress fills a bar on a terminal over the given time. stop erases it.
func showProgress(title string, total time.Duration) (stop func()) {
	const step = 100 * time.Millisecond
	if total == 0 || !term.IsTerminal(int(os.Stderr.Fd())) {
		return func() {}
	}
	bar := progressbar.NewOptions64(int64(total/step), progressbar.OptionSetWriter(os.Stderr),
		progressbar.OptionSetDescription(title), progressbar.OptionSetWidth(30), progressbar.OptionClearOnFinish())
	done := make(chan struct{})
	var drawing sync.WaitGroup
	drawing.Go(func() {
		for ticks := time.Tick(step); ; {
			select {
			case <-ticks:
				_ = bar.Add(1) // it refuses to pass the end
			case <-done:
				_ = bar.Finish()
				return
			}
		}
	})
	return func() {
		close(done)
		drawing.Wait()
	}
}
