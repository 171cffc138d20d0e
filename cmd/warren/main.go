// Command warren is an AMQP 0-9-1 broker that is compatible with RabbitMQ, and a load generator for any such broker.
// This package owns the process: its signals, the command line, and the commands serve, check and version.
package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/alecthomas/kong"

	"github.com/warrenmq/warren/cmd/warren/ctl"
	"github.com/warrenmq/warren/cmd/warren/loadtest"
	"github.com/warrenmq/warren/cmd/warren/profiling"
)

// defaultDataDir does not depend on the working directory, so that a broker started elsewhere finds its messages.
func defaultDataDir() string {
	// kong would expand "~" from the user database and ignore $HOME.
	return filepath.Join(cmp.Or(os.Getenv("HOME"), "~"), ".local", "share", "warren")
}

type cli struct {
	Serve serveCmd         `cmd:"" help:"Run the broker."`
	Check checkCmd         `cmd:"" help:"Check a data directory for damage, and repair it."`
	Bench loadtest.Command `cmd:"" help:"Load-test Warren or any other AMQP broker."`

	Profile profiling.Command `cmd:"" help:"Show where a running Warren spends its time or memory."`

	ctl.Commands

	Version versionCmd `cmd:"" help:"Print the version."`
}

const description = `A fast AMQP 0-9-1 broker that is compatible with RabbitMQ.

Examples:

	warren serve
	warren status
	warren queues --sort messages --limit 10
	warren bench --url warren --url amqp://localhost`

func newParser(ctx context.Context) *kong.Kong {
	return kong.Must(&cli{},
		kong.Name("warren"),
		kong.Description(description),
		kong.Vars{"data": defaultDataDir()},
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.Bind(ctl.NewConsole(os.Stdin, os.Stdout, os.Stderr)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	parser := newParser(ctx)
	command, err := parser.Parse(os.Args[1:])
	if err == nil {
		err = command.Run()
	}
	if err != nil {
		parser.FatalIfErrorf(safeError{ctl.Redact(err)})
	}
}
