// Package profiling is the command warren profile: it fetches a profile, summarises it and serves its flame graph.
package profiling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/google/pprof/profile"

	"github.com/warrenmq/warren/cmd/warren/ctl"
	"github.com/warrenmq/warren/cmd/warren/flagtype"
	"github.com/warrenmq/warren/pprof"
)

// Command records a profile of a running broker, or opens a saved one, and explains it.
type Command struct {
	What string `arg:"" optional:"" name:"kind" default:"cpu" help:"cpu (the default), heap, allocs, goroutine, mutex, block or trace; or a saved profile's file."`

	Duration *time.Duration `short:"d" placeholder:"10s" help:"How long to record, in whole seconds (default: 10s, and 1s for a trace)."`
	Output   string         `short:"o" placeholder:"FILE" help:"Where to save it (default: a new file here, named after the kind and the time)."`
	View     View           `embed:""`

	Endpoint ctl.Endpoint `embed:"" group:"Broker"`
}

// Help implements kong's hook.
func (*Command) Help() string {
	return `Examples:

	warren profile --web
	warren profile heap --url http://ops@mq.example:15672
	warren profile cpu.pprof --cumulative`
}

// Run prints the summary, and serves the pages if asked to.
func (c *Command) Run(ctx context.Context, console *ctl.Console) error {
	load := c.record
	if _, known := kindNamed(c.What); !known {
		load = c.open
	}
	content, err := load(ctx, console)
	if err != nil || c.What == traceKind {
		return err
	}
	p, err := profile.ParseData(content)
	if err != nil {
		return fmt.Errorf("%q is not a profile in pprof's format (a trace needs go tool trace)", c.What)
	}
	fmt.Print(c.View.Text(pprof.Summarize(p)))
	return c.View.Serve(ctx, []Named{{c.What, p}})
}

func (c *Command) open(context.Context, *ctl.Console) ([]byte, error) {
	content, err := os.ReadFile(c.What)
	switch {
	case err != nil && strings.ContainsAny(c.What, ":@"): // not echoed: it may hold a password
		return nil, errors.New("there is no such file; a broker's URL goes after --url")
	case errors.Is(err, os.ErrNotExist):
		return nil, fmt.Errorf("%q is neither a file nor one of cpu, heap, allocs, goroutine, mutex, block and trace", c.What)
	case c.Duration != nil || c.Output != "":
		return nil, errors.New("--duration and --output are for recording, not for a saved profile")
	}
	return content, err
}

func (c *Command) record(ctx context.Context, console *ctl.Console) ([]byte, error) {
	kind, _ := kindNamed(c.What)
	if err := kind.setDuration(c.Duration); err != nil {
		return nil, err
	}
	extension, hint := ".pprof", ""
	if c.What == traceKind {
		extension, hint = ".trace", " Open it with go tool trace."
		if c.View.Web {
			return nil, errors.New("--web cannot show a trace: save it, and open it with go tool trace")
		}
	}
	file := cmp.Or(c.Output, "warren-"+c.What+time.Now().Format("-20060102-150405")+extension)
	if err := flagtype.CheckWritable(file); err != nil {
		return nil, fmt.Errorf("cannot save the profile (--output says where): %w", err)
	}
	broker, err := c.Endpoint.Profiles(ctx, console)
	if err != nil {
		return nil, err
	}
	stop := showProgress("Recording "+c.What, kind.duration)
	content, err := kind.fetch(ctx, broker)
	stop()
	if ctx.Err() != nil {
		return nil, errors.New("interrupted: nothing was saved")
	} else if err != nil {
		return nil, err
	}
	if err := os.WriteFile(file, content, 0o666); err != nil {
		return nil, err
	}
	fmt.Printf("Saved %s.%s\n", file, hint)
	return content, nil
}
