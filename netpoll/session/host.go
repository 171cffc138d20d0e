// Package session is the AMQP side of a connection: the handshake, channels, publishing,
// confirms, consumers, delivery tags and transactions.
//
// A session never waits. It turns frames into operations for shards and goes on; what must follow
// an operation is left as a mark, which comes due when that operation's flight has landed.
// All sessions of a core belong to its goroutine, and share a Host.
package session

import (
	"cmp"
	"container/list"
	"log/slog"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/pool"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

// Config is what all sessions of a broker share.
type Config struct {
	Topology *topology.Topology
	// Clock times connections: heartbeats and timeouts. Messages have a clock of their own.
	Clock            shard.Clock
	Log              *slog.Logger
	Version          string
	HandshakeTimeout time.Duration
	AckTimeout       time.Duration
	Limits
	// Room is the bytes that each core's connections may hold together. Less than MinRoom counts as that.
	Room int
	// MaxConnections bounds the broker's open connections, MaxFiles their descriptors, and
	// MaxStrangers the connections on a core that have yet to open. 0 is no bound.
	MaxConnections, MaxFiles, MaxStrangers int

	hosts       []*Host // by core
	open, files atomic.Int64
	logins      logins
}

// Limits are what connection.tune offers, and the largest body.
type Limits struct {
	ChannelMax, FrameMax int
	Heartbeat            time.Duration
	MaxMessageSize       int
}

// DefaultLimits returns RabbitMQ's.
func DefaultLimits() Limits {
	return Limits{ChannelMax: 2047, FrameMax: 128 << 10, Heartbeat: time.Minute, MaxMessageSize: 16 << 20}
}

// Host schedules one core's sessions and lends them its buffers.
type Host struct {
	config    *Config
	shard     *shard.Shard
	sessions  map[*Session]struct{}
	strangers list.List // oldest first
	room      room

	now   time.Duration
	wheel timerwheel.Wheel

	// flooding is reading for those that had more than one read took. They come last.
	reading, flooding, advancing, writing worklist
	sipping                               int // sessions
	readLimit                             int

	slab      *slab
	slabs     pool.Of[slab]
	inspector message.Inspector
	// Scratch space, valid within one call.
	encoded []byte
	table   frame.Table
	props   frame.Properties
	vectors [][]byte

	totals                           Totals // but for the meters
	sizeBounds                       [8]int
	published, unroutable, confirmed queue.Meter
	publishes                        int // since published was last told

	lowOnSpace bool       // publishes must wait
	blocked    []*Session // by low disk space
	spaceCheck timerwheel.Timer

	load           load
	holds, leaving int
	onceSettled    []func()

	stopping     bool
	closeTimeout time.Duration
	drained      func()
}

// NewHost returns the host of the sessions that share a core with the shard. It is called for each in order.
func NewHost(s *shard.Shard, config *Config) *Host {
	h := &Host{config: config, shard: s, closeTimeout: closeTimeout, sizeBounds: SizeBounds(), sessions: make(map[*Session]struct{})}
	for i, w := range []*worklist{&h.reading, &h.flooding, &h.advancing, &h.writing, &h.room.line} {
		w.bit = 1 << i
	}
	h.room.size, h.readLimit = max(config.Room, MinRoom), slabSize
	h.room.check.Fire, h.room.audit.Fire, h.spaceCheck.Fire = h.checkRoom, h.auditDeliveries, h.checkSpace
	config.hosts = append(config.hosts, h)
	return h
}

// Refresh reads the clock and the state of the disk. Read does so for its round.
func (h *Host) Refresh() {
	// When the broker stops, the publishes that it has read take effect.
	h.now, h.lowOnSpace = h.config.Clock.Now(), h.shard.Disk.Low() && !h.stopping
}

// Pending reports whether any session has work that no socket or timer will announce.
func (h *Host) Pending() bool {
	return h.reading.Len()+h.flooding.Len()+h.advancing.Len()+h.writing.Len() > 0
}

// UntilTimer returns how long it is until a timer needs Read.
func (h *Host) UntilTimer() time.Duration { return h.wheel.Next() - h.config.Clock.Now() }

// Lent returns the bytes of this core's buffers and bodies that are in use, less its idle slab.
func (h *Host) Lent() int {
	lent := h.shard.Buffers.Lent() + h.shard.Bodies.Lent()
	if h.slab != nil && h.slab.readers == 0 {
		lent -= slabSize
	}
	return lent
}

// Shutdown closes every connection with 320, gives each peer some time to answer, and calls drained
// once all have gone.
func (h *Host) Shutdown(grace time.Duration, drained func()) {
	h.stopping, h.drained, h.closeTimeout = true, drained, grace
	h.Refresh()
	// In order, so that a simulation repeats.
	for _, s := range slices.SortedFunc(maps.Keys(h.sessions), func(a, b *Session) int { return cmp.Compare(a.id, b.id) }) {
		s.fail(frame.Errorf(frame.ConnectionForced, "broker forced connection closure with reason 'shutdown'"), 0)
		s.restartCloseTimeout()
	}
	h.checkSpace()
	h.checkDrained()
}

func (h *Host) forget(s *Session) {
	s.leave()
	s.vacate()
	delete(h.sessions, s)
	h.checkDrained()
}

func (h *Host) checkDrained() {
	if h.drained != nil && len(h.sessions) == 0 {
		h.drained()
		h.drained = nil
	}
}
