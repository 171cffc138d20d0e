// Package shard is one core's share of the queues, and the rings by which cores reach each other.
//
// A queue belongs to one shard outright. Whatever concerns it, from a session or from another
// shard, on another core or on the same one, arrives as an entry on a ring: a batch of operations
// from a Sender, a Delivery coming back, or a function from Pass. So nothing here takes a lock.
package shard

import (
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/pool"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

// timersPerRun keeps a mass expiry from holding up the sockets.
const timersPerRun = 1024

// entry is what rings carry. It belongs to the core that it was last sent to.
type entry interface{ arrive(at *Shard) }

// Shard belongs to one goroutine, as do its exported fields, which its core's sessions share.
type Shard struct {
	Index   int
	Buffers pool.Bytes
	Bodies  message.Bodies
	Router  topology.Router
	Disk    *store.Disk

	clock   Clock
	peers   []*Shard
	link    Link
	in      []*ring.SPSC[entry] // by sender
	out     []outbound          // by receiver
	unsent  []*outbound         // those with entries that their receiver cannot see yet
	arrived []entry

	host    queue.Host
	queues  map[*topology.Queue]*queue.Queue
	orphans orphans
	placed  atomic.Int64 // how many queues were placed here and still exist

	held      []*batch // applied, and waiting for the disk
	diskNews  bool     // a job has finished since they were looked at
	congested bool     // one waits for room, which consumers can make without the disk
	tending   bool     // the queues have disk work left
	calling   *batch
	called    func(*Shard)

	inFlight    int // the windows of all this core's senders
	load        Load
	frozen      bool
	awaited     func()
	deadLetters deadLetters
	delivering  []*Consumer // those with an open Delivery
	batches     pool.Of[batch]
	batchBytes  int // of those
	flights     pool.Of[flight]
	deliveries  pool.Of[Delivery]
}

type outbound struct {
	ring   *ring.SPSC[entry]
	to     *Shard
	unsent bool
}

// Link is how a shard reaches the world outside its rings.
type Link struct {
	// Wake has the shard Run soon. Any core may call it.
	Wake func()
	// Disk runs the shard's disk jobs.
	Disk store.Runner
}

// Config describes a broker's shards.
type Config struct {
	// Links has one for each shard.
	Links    []Link
	RingSize int
	// Clock gives the time by which messages and queues expire.
	Clock Clock
	// Memory is the budget for messages, which the shards share equally.
	Memory int
	Log    *slog.Logger
}

// New returns shards that are joined, each to each, by rings. Open must follow.
func New(config Config) []*Shard {
	shards := make([]*Shard, len(config.Links))
	for i, link := range config.Links {
		s := &Shard{Index: i, link: link, clock: config.Clock, peers: shards, queues: make(map[*topology.Queue]*queue.Queue)}
		s.host = queue.Host{
			Buffers: &s.Buffers, Bodies: &s.Bodies, Log: config.Log, Budget: config.Memory / len(shards),
			Abandoned: func(q *queue.Queue) { s.Delete(q) },
		}
		s.deadLetters.init(s)
		shards[i] = s
	}
	for _, from := range shards {
		for _, to := range shards {
			r := ring.NewSPSC[entry](config.RingSize)
			from.out, to.in = append(from.out, outbound{ring: r, to: to}), append(to.in, r)
		}
	}
	return shards
}

// Run handles what has arrived and what has come due, and reports whether there was anything.
func (s *Shard) Run() (worked bool) {
	s.Flush()
	for _, r := range s.in {
		s.arrived = r.Take(s.arrived)
	}
	// After the rings, or a message could be stamped with a time before it was published.
	s.Refresh()
	worked = len(s.arrived) > 0 || s.diskNews
	for i, e := range s.arrived {
		s.arrived[i] = nil
		e.arrive(s)
	}
	s.arrived = s.arrived[:0]
	if s.orphans.any() {
		s.deleteOrphans()
	}
	if !s.frozen && s.host.Wheel.Next() <= s.host.Now {
		s.host.Wheel.Advance(s.host.Now, timersPerRun)
		worked = true
	}
	s.dispatch()
	worked = s.deadLetters.send() || worked
	if s.diskNews || s.congested {
		s.diskNews, s.congested = false, false
		s.held = slices.DeleteFunc(s.held, s.sendBack)
	}
	s.tending = s.host.Tend()
	s.Flush()
	if s.awaited != nil {
		s.awaited()
	}
	return worked
}

// Pending reports whether Run has work that no timer will announce.
func (s *Shard) Pending() bool {
	for _, r := range s.in {
		if r.Len() > 0 {
			return true
		}
	}
	return len(s.unsent) > 0 || s.deadLetters.pending() || s.tending || s.orphans.any() || s.Disk.Pending()
}

// UntilTimer returns how long the shard may sleep if nothing arrives.
func (s *Shard) UntilTimer() time.Duration {
	if s.frozen {
		return timerwheel.Never
	}
	return s.clock.Until(s.host.Wheel.Next())
}

func (s *Shard) send(to int, e entry) {
	l := &s.out[to]
	l.ring.Push(e)
	if !l.unsent {
		l.unsent = true
		s.unsent = append(s.unsent, l)
	}
}

// Pass runs f on a shard, with no answer. All that the caller has written is f's to read.
func (s *Shard) Pass(to int, f func(*Shard)) { s.send(to, errand(f)) }

type errand func(*Shard)

func (e errand) arrive(at *Shard) { e(at) }

// Flush shows other cores what this one has sent them, and wakes each at most once.
func (s *Shard) Flush() {
	spilled := s.unsent[:0]
	for _, l := range s.unsent {
		if l.unsent = !l.ring.Flush(); l.unsent {
			spilled = append(spilled, l)
		}
		if l.to != s {
			l.to.link.Wake()
		}
	}
	s.unsent = spilled
}

// Queue returns the queue of a definition that was placed on this shard, or nil if it has been
// deleted. A queue comes into being with the first entry for it, whichever ring brings that.
func (s *Shard) Queue(definition *topology.Queue) *queue.Queue {
	q := s.queues[definition]
	if q == nil && !definition.Deleted() {
		q = queue.New(&s.host, definition)
		s.queues[definition] = q
	}
	return q
}

// Refresh reads the clock. Run does so itself; any other caller must before it uses queues.
func (s *Shard) Refresh() { s.host.Now = s.clock.Now() }

// Delete ends a queue and frees its name. It returns the number of ready messages.
func (s *Shard) Delete(q *queue.Queue) int {
	q.Definition.Remove()
	delete(s.queues, q.Definition)
	if s.placed.Add(-1); q.Definition.Durable {
		s.Disk.Sync()
	}
	return q.Delete()
}
