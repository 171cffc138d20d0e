package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"runtime/debug"

	"go.uber.org/automaxprocs/maxprocs"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/shard"
)

// spareProcs are for everything but the shards: the disk, HTTP and the collector. A shard
// that sleeps in the poller keeps its own for a while.
const spareProcs = 3

// gcPercent is half of Go's default. The heap is mostly messages, which cost nothing to scan.
const gcPercent = 50

type serveCmd struct {
	AMQP        string     `default:"127.0.0.1:5672" help:"Address for AMQP. Port 0 picks a free port." name:"amqp" placeholder:"HOST:PORT"`
	HTTP        string     `default:"127.0.0.1:15672" help:"Address for HTTP. Port 0 picks a free port." name:"http" placeholder:"HOST:PORT"`
	Data        string     `default:"${data}" help:"Directory for definitions and messages (default: ${default})." placeholder:"DIR" type:"path"`
	Memory      byteSize   `help:"Memory for messages, past which queues page to disk (default: 256MiB, less in a small container)." placeholder:"SIZE"`
	MinFreeDisk byteSize   `help:"Free disk space below which publishers are blocked (default: 256MiB, less on a small disk)." placeholder:"SIZE"`
	Shards      *int       `help:"Number of shards (default: one for each processor that the broker may use)." placeholder:"N"`
	Pin         string     `default:"auto" enum:"auto,on,off" help:"Bind each shard to a processor: auto, on or off. auto does unless the processors are shared."`
	LogLevel    slog.Level `default:"info" help:"Least level to log: debug, info, warn or error."`
}

// Validate implements kong's hook.
func (c *serveCmd) Validate() error {
	if c.Shards != nil && (*c.Shards < 1 || *c.Shards > warren.MaxShards) {
		return fmt.Errorf("--shards must be from 1 to %d", warren.MaxShards)
	}
	if c.Data == "" {
		return errors.New("--data must name a directory")
	}
	return nil
}

func (c *serveCmd) Run(ctx context.Context) error {
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: c.LogLevel}))
	if _, err := maxprocs.Set(); err != nil {
		log.Warn("cannot read the CPU quota", "error", err)
	}
	usable := runtime.GOMAXPROCS(0)
	options := warren.Options{
		AMQP: c.AMQP, HTTP: c.HTTP, DataDir: c.Data, Memory: int64(c.Memory), MinFreeDisk: int64(c.MinFreeDisk),
		Shards: min(usable, warren.MaxShards), Logger: log,
	}
	if c.Shards != nil {
		options.Shards = *c.Shards
	}
	options.Pin = c.Pin == "on" || c.Pin == "auto" && ownsProcessors(usable, options.Shards)
	runtime.GOMAXPROCS(options.Shards + spareProcs)
	pprof.SampleContention()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	broker, err := warren.Start(options)
	if err != nil {
		return err
	}
	log.Info("Server startup complete", "version", warren.Version, "shards", options.Shards, "pinned", options.Pin)
	fmt.Printf("Warren is listening on %s (data in %s)\n", broker.URL(), broker.DataDir())
	if url := broker.HTTPURL(); url != "" {
		fmt.Printf("Profiles are at %s%s\n", url, pprof.Prefix)
	}
	select {
	case <-ctx.Done():
	case <-broker.Failed():
	}
	log.Info("shutting down")
	return broker.Close()
}

// ownsProcessors reports whether each shard can have a processor to itself. Under a CPU
// quota it cannot: other containers run on the same ones, and would pin to them too.
func ownsProcessors(usable, shards int) bool {
	processors, err := shard.Processors()
	return err == nil && usable >= len(processors) && shards <= len(processors)
}
