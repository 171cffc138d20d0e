package core_test

import (
	"log/slog"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/shard/store/storetest"
	"github.com/warrenmq/warren/topology"
)

const (
	coreCount        = 4
	ringSize         = 2 // so that rings spill all the time
	handshakeTimeout = 10 * time.Second
	ackTimeout       = 30 * time.Minute
	// patience is how many rounds of steps may pass before the broker counts as spinning.
	patience = 20_000
)

// clock moves only when a test moves it. Its wall time starts at the Unix epoch.
type clock struct{ now time.Duration }

func (c *clock) Now() time.Duration                  { return c.now }
func (c *clock) Until(t time.Duration) time.Duration { return t - c.now }
func (c *clock) Wall() time.Time                     { return time.Unix(0, int64(c.now)) }

// broker is real cores with no threads, network, disk or time of their own.
type broker struct {
	testing.TB
	messageTime, connectionTime clock

	// These take effect at the next start.
	disk               *storetest.FS
	cores, memory      int
	logFileSize, floor int64

	topology *topology.Topology
	store    *store.Store
	threads  []*thread
	jobs     []*job
	failure  error // of a log
	lastPort uint16
}

// thread stands in for a core's poller.
type thread struct {
	*core.Core
	awake  bool
	events []*socket
}

func (t *thread) wake() { t.awake = true }

// job is disk work that a core has asked for.
type job struct {
	thread     *thread
	work, done func() // work is nil once it has run
}

func newBroker(tb testing.TB, options ...func(*broker)) *broker {
	b := &broker{TB: tb, disk: storetest.New(), cores: coreCount, memory: 256 << 20}
	for _, option := range options {
		option(b)
	}
	b.mustStart()
	return b
}

// start builds the cores from what the disk has. Any earlier ones are simply left behind.
func (b *broker) start() (err error) {
	log := slog.New(slog.DiscardHandler)
	b.topology, b.threads, b.jobs, b.failure = topology.New(), nil, nil, nil
	config := shard.Config{RingSize: ringSize, Clock: &b.messageTime, Memory: b.memory, Log: log}
	for range b.cores {
		t := &thread{awake: true}
		run := func(work, done func()) { b.jobs = append(b.jobs, &job{t, work, done}) }
		b.threads, config.Links = append(b.threads, t), append(config.Links, shard.Link{Wake: t.wake, Disk: run})
	}
	shards := shard.New(config)
	storage := store.Options{LogFileSize: b.logFileSize, MinFree: b.floor, Log: log, Failed: func(err error) { b.failure = err }}
	if b.store, err = shard.Open(b.disk, storage, b.topology, shards); err != nil {
		return err
	}
	if _, err := b.topology.Seed(topology.Guest()); err != nil {
		return err
	}
	sessions := &session.Config{
		Topology: b.topology, Clock: &b.connectionTime, Log: log,
		HandshakeTimeout: handshakeTimeout, AckTimeout: ackTimeout, Limits: session.DefaultLimits(),
	}
	for i, s := range shards {
		b.threads[i].Core = core.New(s, sessions, b.threads[i].wake)
	}
	return nil
}

func (b *broker) mustStart() {
	b.Helper()
	if err := b.start(); err != nil {
		b.Fatalf("cannot start: %v", err)
	}
}

// advanceJob does the i'th job's work or, if that has been done, tells its core.
func (b *broker) advanceJob(i int) {
	j := b.jobs[i]
	if j.work != nil {
		j.work()
		j.work = nil
		return
	}
	b.jobs = slices.Delete(b.jobs, i, i+1)
	j.thread.Post(j.done)
}

// finishJobs reports whether there were any.
func (b *broker) finishJobs() bool {
	some := len(b.jobs) > 0
	for len(b.jobs) > 0 {
		b.advanceJob(0)
	}
	return some
}

// accept gives a core a new connection.
func (b *broker) accept(core int) *socket {
	t := b.threads[core]
	b.lastPort++
	s := &socket{broker: b, thread: t, peer: netip.AddrPortFrom(netip.MustParseAddr("127.0.0.1"), b.lastPort), room: unlimited, readable: true, writable: true}
	t.Post(func() {
		s.session = t.Sessions.Open(s, session.Transport{Peer: s.peer})
	})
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

// settle steps the cores until all sleep and the disk is idle.
func (b *broker) settle() {
	for range patience {
		stepped := b.finishJobs()
		for _, t := range b.threads {
			stepped = t.step() || stepped
		}
		if !stepped {
			return
		}
	}
	b.Fatal("the cores never go quiet")
}

// stopWith takes the cores through a clean stop, with turn moving things on until it reports false.
// It reports whether the stop got to its end.
func (b *broker) stopWith(beforeStep func(step int, t *thread), turn func() bool) bool {
	for i, step := range core.StopSteps(time.Second) {
		left := len(b.threads)
		for _, t := range b.threads {
			t.Post(func() {
				beforeStep(i, t)
				step(t.Core, func() { left-- })
			})
		}
		for turns := 0; left > 0; turns++ {
			if turns == patience {
				b.Fatalf("step %d of the stop never ends", i)
			}
			if !turn() {
				return false
			}
		}
	}
	for _, j := range b.jobs { // the broker waits for their goroutines
		if j.work != nil {
			j.work()
		}
	}
	return true
}

// stop ends a run cleanly. Its clients must have left.
func (b *broker) stop() {
	b.Helper()
	b.stopWith(func(int, *thread) {}, func() bool { b.settle(); return true })
	if err := b.store.Close(); err != nil || b.disk.OpenFiles() > 0 {
		b.Fatalf("the stop left %d files open, and the error %v", b.disk.OpenFiles(), err)
	}
}

// files returns the names in the data directory that have a prefix.
func (b *broker) files(prefix string) []string {
	sizes, err := b.disk.List()
	if err != nil {
		b.Fatal(err)
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(sizes)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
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

// lent returns the bytes of buffers that are in use. A connection that moves takes some to another core.
func (b *broker) lent() (n int) {
	for _, t := range b.threads {
		n += t.Sessions.Lent()
	}
	return n
}

func (b *broker) checkNothingLent() {
	b.Helper()
	if lent := b.lent(); lent != 0 {
		b.Fatalf("%d bytes are still lent", lent)
	}
}
