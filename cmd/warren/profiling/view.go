package profiling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/google/pprof/profile"

	"github.com/warrenmq/warren/bench/report"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/pprof/web"
)

// View is the flags that say how to show a profile.
type View struct {
	Top        uint16 `default:"20" placeholder:"N" help:"How many functions to list (default: ${default})."`
	Cumulative bool   `help:"Rank functions together with all that they call."`
	Web        bool   `help:"Serve the flame graph on loopback until Ctrl-C."`
	Port       uint16 `placeholder:"N" help:"The port for --web (default: a free one)."`
}

// Named is a profile and what to call it.
type Named struct {
	Name    string
	Profile *profile.Profile
}

// Text returns a summary as tables.
func (v View) Text(s pprof.Summary) string {
	if s.Total == 0 {
		return "The profile has no samples: the broker did nothing that it measures.\n"
	}
	text := heading(s) + "\n\n"
	if len(s.Shares) > 0 {
		text += shares(s) + "\n"
	}
	functions := slices.Clone(s.Functions)
	if v.Cumulative {
		slices.SortStableFunc(functions, func(a, b pprof.Function) int { return cmp.Compare(b.Cumulative, a.Cumulative) })
	}
	lines := [][]string{{"flat", "", "cumulative", "", "function"}}
	for _, f := range functions[:min(len(functions), int(v.Top))] {
		lines = append(lines, []string{
			amountText(s, f.Flat), percent(f.Flat, s.Total), amountText(s, f.Cumulative), percent(f.Cumulative, s.Total), f.Name,
		})
	}
	return text + report.Tabulate(lines)
}

func heading(s pprof.Summary) string {
	what := map[string]string{
		"cpu": "of CPU", "inuse_space": "of heap in use", "alloc_space": "allocated", "goroutine": "goroutines", "delay": "of waiting",
	}[s.Measure]
	text := amountText(s, s.Total) + " " + cmp.Or(what, report.Printable(s.Measure))
	if s.Seconds > 0 {
		text += " in " + report.Scaled(s.Seconds, "s")
	}
	if s.Measure == "cpu" && s.Seconds > 0 {
		var syscalls int64
		for _, share := range s.Shares {
			syscalls += share.Syscalls
		}
		text += fmt.Sprintf(" (%.2f cores), %s of it in system calls", time.Duration(s.Total).Seconds()/s.Seconds, percent(syscalls, s.Total))
	}
	return text + "."
}

func shares(s pprof.Summary) string {
	lines := [][]string{{"where", s.Measure, "share", "in system calls"}}
	for _, share := range s.Shares {
		lines = append(lines, []string{share.Name, amountText(s, share.Amount), percent(share.Amount, s.Total), percent(share.Syscalls, share.Amount)})
	}
	return report.Tabulate(lines)
}

func amountText(s pprof.Summary, amount int64) string {
	switch {
	case amount == 0:
		return "0"
	case s.Unit == "nanoseconds":
		return report.Scaled(time.Duration(amount).Seconds(), "s")
	case s.Unit == "bytes":
		return humanize.IBytes(uint64(amount))
	}
	return humanize.Comma(amount)
}

func percent(part, whole int64) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(whole))
}

// Serve shows the profiles until ctx ends, if --web asks for that.
func (v View) Serve(ctx context.Context, profiles []Named) error {
	if !v.Web || len(profiles) == 0 {
		return nil
	}
	if _, err := os.UserConfigDir(); err != nil { // as in a bare container; pprof will not start without one
		_ = os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	}
	var contents []*profile.Profile
	for _, p := range profiles {
		contents = append(contents, p.Profile)
	}
	pages, err := web.Handler(contents...)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(int(v.Port)))
	if err != nil {
		return fmt.Errorf("--port: %w", err)
	}
	fmt.Fprintln(os.Stderr)
	for i, p := range profiles {
		fmt.Fprintf(os.Stderr, "The flame graph of %s is at http://%s%s\n", p.Name, listener.Addr(), web.FlameGraph(i))
	}
	fmt.Fprintln(os.Stderr, "Ctrl-C stops serving.")
	server := &http.Server{Handler: pages, ReadHeaderTimeout: time.Minute}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
