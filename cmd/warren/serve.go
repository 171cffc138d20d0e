package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"runtime"

	"go.uber.org/automaxprocs/maxprocs"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/shard"
)

// spareProcs are for everything but the shards: accepting, HTTP and the collector. A shard
// that sleeps in the poller keeps its own for a while.
const spareProcs = 3

type serveCmd struct {
	AMQP     string     `default:"127.0.0.1:5672" help:"Address for AMQP. Port 0 picks a free port." name:"amqp" placeholder:"HOST:PORT"`
	HTTP     string     `default:"127.0.0.1:15672" help:"Address for HTTP. Port 0 picks a free port." name:"http" placeholder:"HOST:PORT"`
	Data     string     `help:"Data directory." placeholder:"DIR"`
	Shards   *int       `help:"Number of shards (default: one for each processor that the broker may use)." placeholder:"N"`
	Pin      string     `default:"auto" enum:"auto,on,off" help:"Bind each shard to a processor: auto, on or off. auto does unless the processors are shared."`
	LogLevel slog.Level `default:"info" help:"Least level to log: debug, info, warn or error."`
}

// Validate implements kong's hook.
func (c *serveCmd) Validate() error {
	if c.Shards != nil && (*c.Shards < 1 || *c.Shards > warren.MaxShards) {
		return fmt.Errorf("--shards must be from 1 to %d", warren.MaxShards)
	}
	return nil
}

func (c *serveCmd) Run(ctx context.Context) error {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	if _, err := maxprocs.Set(); err != nil {
		log.Warn("cannot read the CPU quota", "error", err)
	}
	usable := runtime.GOMAXPROCS(0)
	options := warren.Options{AMQP: c.AMQP, HTTP: c.HTTP, Shards: min(usable, warren.MaxShards), Logger: log}
	if c.Shards != nil {
		options.Shards = *c.Shards
	}
	options.Pin = c.Pin == "on" || c.Pin == "auto" && ownsProcessors(usable, options.Shards)
	runtime.GOMAXPROCS(options.Shards + spareProcs)
	pprof.SampleContention()

	broker, err := warren.Start(options)
	if err != nil {
		return err
	}
	log.Info("Server startup complete", "version", warren.Version, "shards", options.Shards, "pinned", options.Pin)
	fmt.Printf("Warren is listening on %s\n", broker.URL())
	if url := broker.HTTPURL(); url != "" {
		fmt.Printf("Profiles are at %s%s\n", url, pprof.Prefix)
	}
	<-ctx.Done()
	log.Info("shutting down")
	return broker.Close()
}

// ownsProcessors reports whether each shard can have a processor to itself. Under a CPU
// quota it cannot: other containers run on the same ones, and would pin to them too.
func ownsProcessors(usable, shards int) bool {
	processors, err := shard.Processors()
	return err == nil && usable >= len(processors) && shards <= len(processors)
}
