package warren

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/warrenmq/warren/admin"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

const (
	// MaxShards is the most shards that a broker can have.
	MaxShards = 256
	// MinMemory is the least memory budget.
	MinMemory = 1 << 20
	// MaxFrameMax is the most that Options.FrameMax can be.
	MaxFrameMax = 16 << 20

	defaultMemory = 256 << 20
)

// Options configure a broker. The zero value is one on a free loopback port that logs nothing.
type Options struct {
	// AMQP is the address to listen on. Port 0 picks a free port. The default is "127.0.0.1:0",
	// unless there are Listeners.
	AMQP string
	// HTTP is the address of the HTTP port. If it is empty, there is none.
	HTTP string
	// Listeners are further ports, with or without TLS.
	Listeners []Listener
	// HTTPHosts are further host names by which a browser may reach a plain HTTP port.
	HTTPHosts []string
	// Metrics turns /metrics on. Set it to metrics.Serve, from github.com/warrenmq/warren/admin/metrics.
	Metrics admin.Scraper

	// DataDir is the directory for definitions and messages, made if need be. If it is empty, the
	// broker uses a temporary one, which is never synced and which Close removes.
	DataDir string
	// Memory is the bytes that messages may take before queues page to disk. The default is
	// 256 MiB, or a quarter of the container's memory if that is less.
	Memory int64
	// MinFreeDisk is the free bytes below which publishers are blocked. The default is
	// 256 MiB, or a quarter of the disk if that is less.
	MinFreeDisk int64
	// Shards is the number of cores to spread queues and connections over. The default is
	// half of GOMAXPROCS, which leaves the rest to the program around the broker.
	Shards int
	// Pin gives each shard a thread that is bound to one processor. It needs Linux.
	Pin bool
	// Logger receives the broker's log.
	Logger *slog.Logger
	// DefaultUser, DefaultPassword and DefaultVhost are made at the first start in a data
	// directory. They default to guest, guest and "/".
	DefaultUser, DefaultPassword, DefaultVhost string
	// DefaultTags are that user's tags. If nil, the user is an administrator.
	DefaultTags []string
	// DefaultPermissions are that user's in that vhost. If nil, they allow everything.
	DefaultPermissions *Permissions
	// Definitions is a JSON export of definitions, or a directory of them, to import at every
	// start. The default user and vhost are then not made.
	Definitions string
	// RemoteGuest lets the user guest log in from elsewhere than loopback.
	RemoteGuest bool
	// LoopbackUsers are further users who may log in only from loopback.
	LoopbackUsers []string
	// MaxConnections is the most AMQP connections that may be open. The default, and
	// the most, is what the process's limit on open files leaves room for.
	MaxConnections int
	// ChannelMax, FrameMax and Heartbeat are what the handshake offers. They default to
	// 2047, 128 KiB and a minute. A negative Heartbeat offers none.
	ChannelMax, FrameMax int
	Heartbeat            time.Duration
	// MaxMessageSize is the largest body accepted. The default is 16 MiB, and the most 512 MiB.
	MaxMessageSize int
	// HandshakeTimeout is how long a connection has to log in and open a vhost. The default is 10 s.
	HandshakeTimeout time.Duration
	// TLSHandshakeTimeout is how long it has for TLS before that. The default is 5 s.
	TLSHandshakeTimeout time.Duration
	// AckTimeout is how long a delivery may stay unacknowledged before its channel is closed.
	// The default is 30 minutes; a queue's x-consumer-timeout replaces it.
	AckTimeout time.Duration
	// Clock, if not nil, replaces real time for messages and queues. The timeouts above and
	// heartbeats keep real time.
	Clock *ManualClock
}

// Permissions are patterns for the names of the queues and exchanges that a user may use. An empty one allows none.
type Permissions struct{ Configure, Write, Read string }

func (o Options) withDefaults() (Options, error) {
	if o.Shards < 0 || o.Shards > MaxShards {
		return o, fmt.Errorf("cannot run %d shards: the range is 1 to %d", o.Shards, MaxShards)
	}
	if o.HandshakeTimeout < 0 || o.TLSHandshakeTimeout < 0 || o.AckTimeout < 0 {
		return o, errors.New("a timeout cannot be negative")
	}
	if o.Memory < 0 || o.Memory > 0 && o.Memory < MinMemory {
		return o, fmt.Errorf("a memory budget of %d bytes is too small: the least is %d", o.Memory, MinMemory)
	}
	if o.MinFreeDisk < 0 {
		return o, errors.New("the free disk limit cannot be negative")
	}
	if o.Memory == 0 {
		o.Memory = defaultMemory
		if limit, err := memlimit.FromCgroup(); err == nil {
			o.Memory = max(MinMemory, int64(min(defaultMemory, limit/4)))
		}
	}
	o.DefaultUser, o.DefaultPassword = cmp.Or(o.DefaultUser, topology.DefaultUser), cmp.Or(o.DefaultPassword, topology.DefaultPassword)
	o.DefaultVhost = cmp.Or(o.DefaultVhost, topology.DefaultVhost)
	if err := o.checkLimits(); err != nil {
		return o, err
	}
	const century = 100 * 365 * 24 * time.Hour // as good as none, and safe to add to the time
	o.Shards = cmp.Or(o.Shards, min(max(1, runtime.GOMAXPROCS(0)/2), MaxShards))
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.HandshakeTimeout = min(cmp.Or(o.HandshakeTimeout, 10*time.Second), century)
	o.TLSHandshakeTimeout = min(cmp.Or(o.TLSHandshakeTimeout, 5*time.Second), century)
	o.AckTimeout = min(cmp.Or(o.AckTimeout, 30*time.Minute), century)
	return o, nil
}

func (o *Options) listeners() (all []Listener) {
	if o.AMQP != "" || len(o.Listeners) == 0 {
		all = append(all, Listener{Protocol: AMQP, Address: cmp.Or(o.AMQP, "127.0.0.1:0")})
	}
	if o.HTTP != "" {
		all = append(all, Listener{Protocol: HTTP, Address: o.HTTP})
	}
	return append(all, o.Listeners...)
}

func (o *Options) limits() session.Limits {
	d := session.DefaultLimits()
	return session.Limits{
		ChannelMax: cmp.Or(o.ChannelMax, d.ChannelMax), FrameMax: cmp.Or(o.FrameMax, d.FrameMax),
		Heartbeat: max(0, cmp.Or(o.Heartbeat, d.Heartbeat)), MaxMessageSize: cmp.Or(o.MaxMessageSize, d.MaxMessageSize),
	}
}

func (o *Options) sessions(definitions *topology.Topology, shares shares, log *slog.Logger) *session.Config {
	return &session.Config{
		Topology: definitions, Clock: shard.SystemClock(), Log: log, Version: Version,
		HandshakeTimeout: o.HandshakeTimeout, AckTimeout: o.AckTimeout, Limits: o.limits(),
		Room: int(o.Memory) / o.Shards, MaxConnections: o.MaxConnections, MaxFiles: shares.open, MaxStrangers: shares.strangers,
	}
}

func (o *Options) checkLimits() error {
	check := func(what string, n, least, most int) error {
		if n < least || n > most {
			return fmt.Errorf("%s cannot be %d: the range is %d to %d", what, n, least, most)
		}
		return nil
	}
	l := o.limits()
	return cmp.Or(
		check("the most connections", o.MaxConnections, 0, math.MaxInt),
		check("the most channels", l.ChannelMax, 1, math.MaxUint16),
		check("the largest frame", l.FrameMax, frame.MinSize, MaxFrameMax),
		check("the heartbeat in seconds", int(l.Heartbeat/time.Second), 0, math.MaxUint16),
		check("the largest message", l.MaxMessageSize, 1, message.MaxBodySize),
	)
}

func (o *Options) defaults() topology.Defaults {
	d := topology.Guest()
	d.User, d.Password, d.Vhost = o.DefaultUser, o.DefaultPassword, o.DefaultVhost
	if o.DefaultTags != nil {
		d.Tags = slices.Clone(o.DefaultTags)
	}
	if p := o.DefaultPermissions; p != nil {
		d.Configure, d.Write, d.Read = p.Configure, p.Write, p.Read
	}
	return d
}
