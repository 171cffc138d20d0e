// Package conf reads rabbitmq.conf and RabbitMQ's environment variables.
//
// Every key is applied, reported as ignored, or refused. Errors give the file and the line, and never a value.
package conf

import (
	"cmp"
	"log/slog"
	"math"
	"net"
	"slices"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/topology"
)

const loopback = "127.0.0.1"

// Config is what the file and the environment ask for.
type Config struct {
	// Options has no listeners: they are kept by kind, so that a flag can replace a kind.
	Options                           warren.Options
	AMQP, AMQPS, HTTP, HTTPS, Metrics Ports
	LogLevel                          slog.Level
	// Ignored are the keys that have no effect on Warren, sorted.
	Ignored []string
}

// Ports are the listeners of one kind.
type Ports struct {
	Addresses []string
	TLS       warren.TLS // for the secure kinds
}

// Machine is what a configuration can refer to.
type Machine struct {
	Getenv func(name string) string
	// Memory returns the bytes of which relative thresholds are a share.
	Memory func() (uint64, error)
}

// Load reads a file, or the *.conf files of a directory, and then the environment. The path may be empty.
func Load(path string, machine Machine) (_ Config, err error) {
	var settings []setting
	if path != "" {
		if settings, err = parse(path, 0); err != nil {
			return Config{}, err
		}
	}
	var c Config
	c.AMQP.Addresses = []string{net.JoinHostPort(loopback, "5672")}
	c.HTTP.Addresses = []string{net.JoinHostPort(loopback, "15672")}
	r := newReader(settings, machine.Getenv)
	r.amqpListeners(&c)
	r.httpListeners(&c)
	r.metricsListener(&c)
	c.Options.HTTPHosts = r.list("management.allowed_hosts")
	r.firstUser(&c.Options)
	r.loopbackUsers(&c.Options)
	r.defaultQueueType()
	r.connections(&c.Options)
	r.thresholds(&c.Options, machine.Memory)
	c.Options.Definitions = cmp.Or(r.text("definitions.local.path"), r.text("load_definitions"), r.text("management.load_definitions"))
	c.LogLevel = r.logLevel()
	r.unused()
	c.Ignored = slices.Sorted(slices.Values(r.ignored))
	return c, r.err
}

// Listeners returns those of every kind.
func (c *Config) Listeners() (all []warren.Listener) {
	add := func(protocol warren.Protocol, addresses []string, tls *warren.TLS) {
		for _, address := range addresses {
			all = append(all, warren.Listener{Protocol: protocol, Address: address, TLS: tls})
		}
	}
	add(warren.AMQP, c.AMQP.Addresses, nil)
	add(warren.AMQP, c.AMQPS.Addresses, &c.AMQPS.TLS)
	add(warren.HTTP, c.HTTP.Addresses, nil)
	add(warren.HTTP, c.HTTPS.Addresses, &c.HTTPS.TLS)
	add(warren.Metrics, c.Metrics.Addresses, nil)
	return all
}

// defaultQueueType refuses to make classic queues of quorum ones, as a restart would then drop their transient messages.
func (r *reader) defaultQueueType() {
	if s, set := r.take("default_queue_type"); set && s.value != string(topology.Classic) && s.value != "rabbit_classic_queue" {
		r.fail(s, "Warren has this setting only for each vhost: give it there, and remove the line")
	}
}

// logLevel takes the console's level before the others, as Warren logs only there.
func (r *reader) logLevel() slog.Level {
	levels := map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "notice": slog.LevelInfo, "warning": slog.LevelWarn,
		"error": slog.LevelError, "critical": slog.LevelError, "alert": slog.LevelError, "emergency": slog.LevelError,
		"none": math.MaxInt,
	}
	for _, key := range []string{"log.console.level", "log.file.level", "log.default.level"} {
		if level, set := choice(r, key, levels); set {
			return level
		}
	}
	return slog.LevelInfo
}
