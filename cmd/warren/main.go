// Command warren is an AMQP 0-9-1 broker that is compatible with RabbitMQ, and a load generator for any such broker.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

type cli struct {
	Serve serveCmd `cmd:"" help:"Run the broker."`
	Bench benchCmd `cmd:"" help:"Load-test Warren or any other AMQP broker."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second signal ends the process at once.
	context.AfterFunc(ctx, stop)
	command := kong.Parse(&cli{},
		kong.Name("warren"),
		kong.Description("A fast AMQP 0-9-1 broker that is compatible with RabbitMQ."),
		kong.BindTo(ctx, (*context.Context)(nil)),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
	)
	command.FatalIfErrorf(command.Run())
}
