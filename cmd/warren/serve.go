package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"strings"
	"syscall"

	"github.com/coreos/go-systemd/v22/daemon"
	"go.uber.org/automaxprocs/maxprocs"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/admin/metrics"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/shard"
)

// spareProcs are for everything but the shards: the disk, TLS, HTTP and the collector. A shard
// that sleeps in the poller keeps its own for a while.
const spareProcs = 3

func (c *serveCmd) Run(ctx context.Context) error {
	// From the first moment, as a SIGHUP that nobody awaits ends the process.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)

	config, err := c.configure()
	if err != nil {
		return err
	}
	log := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: config.LogLevel}))
	if len(config.Ignored) > 0 {
		log.Warn("these configuration keys do not apply to Warren", "keys", strings.Join(config.Ignored, " "))
	}
	options := config.Options
	options.Logger, options.Metrics = log, metrics.Serve
	c.takeProcessors(&options)
	pprof.SampleContention()
	if os.Getenv("GOGC") == "" {
		paceGC(struct{}{})
	}

	broker, err := warren.Start(options)
	if err != nil {
		return err
	}
	log.Info("Server startup complete", "version", warren.Version, "shards", options.Shards, "pinned", options.Pin)
	announce(broker)
	if _, err := daemon.SdNotify(false, daemon.SdNotifyReady); err != nil {
		log.Warn("cannot tell systemd that the broker is ready", "error", err)
	}
	serve(ctx, broker, hangUps, log)
	log.Info("shutting down")
	return broker.Close()
}

func serve(ctx context.Context, broker *warren.Broker, hangUps <-chan os.Signal, log *slog.Logger) {
	for {
		select {
		case <-hangUps:
			if err := broker.ReloadTLS(); err != nil {
				log.Error("cannot reload the TLS files; the old ones stay in use", "error", err)
			}
		case <-broker.Failed():
			return
		case <-ctx.Done():
			return
		}
	}
}

// announce shows a login only if it is the one that everybody knows, and it works.
func announce(broker *warren.Broker) {
	works := broker.DefaultLoginWorks()
	list := func(protocol warren.Protocol, suffix string) string {
		var urls []string
		for _, u := range broker.URLs(protocol) {
			if !works || u.User.String() != "guest:guest" {
				u.User = nil
			}
			urls = append(urls, u.String()+suffix)
		}
		return strings.Join(urls, " and ")
	}
	fmt.Printf("Warren is listening on %s (data in %s)\n", cmp.Or(list(warren.AMQP, ""), "no AMQP port"), broker.DataDir())
	if urls := list(warren.HTTP, pprof.Prefix); urls != "" {
		fmt.Printf("Profiles are at %s\n", urls)
		fmt.Printf("The dashboard is at %s\n", strings.ReplaceAll(list(warren.HTTP, "/"), "guest:guest@", ""))
	}
	if urls := list(warren.Metrics, ""); urls != "" {
		fmt.Printf("Metrics are at %s\n", urls)
	}
}

// takeProcessors decides on shards and pinning, and gives the runtime threads to match.
func (c *serveCmd) takeProcessors(options *warren.Options) {
	if _, err := maxprocs.Set(); err != nil {
		options.Logger.Warn("cannot read the CPU quota", "error", err)
	}
	usable := runtime.GOMAXPROCS(0)
	options.Shards = min(usable, warren.MaxShards)
	if c.Shards != nil {
		options.Shards = *c.Shards
	}
	options.Pin = c.Pin == "on" || c.Pin == "auto" && ownsProcessors(usable, options.Shards)
	runtime.GOMAXPROCS(options.Shards + spareProcs)
}

// ownsProcessors reports whether each shard can have a processor to itself. Under a CPU
// quota it cannot: other containers run on the same ones, and would pin to them too.
func ownsProcessors(usable, shards int) bool {
	processors, err := shard.Processors()
	return err == nil && usable >= len(processors) && shards <= len(processors)
}
