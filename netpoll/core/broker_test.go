package core_test

import (
	"log/slog"
	"net/netip"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

const (
	coreCount        = 4
	ringSize         = 2 // so that rings spill all the time
	handshakeTimeout = 10 * time.Second
	ackTimeout       = 30 * time.Minute
	// patience is how many rounds of steps may pass before the broker counts as spinning.
	patience = 1_000_000
)

// clock moves only when a test moves it. Its wall time starts at the Unix epoch.
type clock struct{ now time.Duration }

func (c *clock) Now() time.Duration { return c.now }
func (c *clock) Wall() time.Time    { return time.Unix(0, int64(c.now)) }

// broker is real cores with no threads, network or time of their own.
type broker struct {
	testing.TB
	messageTime, connectionTime clock

	topology *topology.Topology
	threads  []*thread
}

// thread stands in for a core's poller.
type thread struct {
	*core.Core
	awake  bool
	events []*socket
}

func (t *thread) wake() { t.awake = true }

func newBroker(tb testing.TB) *broker {
	b := &broker{TB: tb}
	b.start()
	return b
}

// start builds the cores.
func (b *broker) start() {
	b.topology, b.threads = topology.New(), make([]*thread, coreCount)
	shards := shard.Config{RingSize: ringSize, Clock: &b.messageTime}
	for i := range b.threads {
		b.threads[i] = &thread{}
		shards.Wake = append(shards.Wake, b.threads[i].wake)
	}
	sessions := &session.Config{
		Topology: b.topology, Clock: &b.connectionTime, Log: slog.New(slog.DiscardHandler),
		HandshakeTimeout: handshakeTimeout, AckTimeout: ackTimeout,
	}
	for i, s := range shard.New(shards) {
		b.threads[i].Core = core.New(s, sessions, b.threads[i].wake)
	}
}

// accept gives a core a new connection.
func (b *broker) accept(core int) *socket {
	t := b.threads[core]
	s := &socket{thread: t, room: unlimited, readable: true, writable: true}
	t.Post(func() { s.ready = t.Sessions.Open(s, netip.MustParseAddrPort("127.0.0.1:1")).Ready })
	t.step()
	return s
}

// step takes a round only if a poller would, and reports whether it did. Like a poller, it asks
// for Pending only before it sleeps, so work that comes with no wake-up stays undone.
func (t *thread) step() bool {
	if !t.awake && len(t.events) == 0 && t.UntilTimer() > 0 {
		return false
	}
	for _, s := range t.events {
		s.mark()
	}
	t.events = t.events[:0]
	t.Step()
	t.awake = t.Pending()
	return true
}

// settle steps the cores until all sleep.
func (b *broker) settle() {
	for range patience {
		stepped := false
		for _, t := range b.threads {
			stepped = t.step() || stepped
		}
		if !stepped {
			return
		}
	}
	b.Fatal("the cores never go quiet")
}

// pass moves both clocks, and lets the broker act.
func (b *broker) pass(d time.Duration) {
	b.messageTime.now += d
	b.connectionTime.now += d
	b.settle()
}

// definition returns a queue's definition, or nil. Unlike a passive declare, it does not count as use.
func (b *broker) definition(queue string) *topology.Queue {
	return b.topology.Vhost(topology.DefaultVhost).Snapshot().Queue([]byte(queue))
}

// lent returns the bytes of buffers that each core has in use.
func (b *broker) lent() []int {
	var lent []int
	for _, t := range b.threads {
		lent = append(lent, t.Sessions.Lent())
	}
	return lent
}

func (b *broker) checkNothingLent() {
	b.Helper()
	if lent := b.lent(); slices.ContainsFunc(lent, func(n int) bool { return n != 0 }) {
		b.Fatalf("bytes still lent, by core: %v", lent)
	}
}
