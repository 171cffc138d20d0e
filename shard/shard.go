// Package shard is one core's share of the queues, and the rings by which cores reach each other.
//
// A queue belongs to one shard outright. Whatever concerns it, from a session or from another
// shard, on another core or on the same one, arrives as an entry on a ring: a batch of operations
// from a Sender, or a Delivery coming back. So nothing here takes a lock.
package shard

import (
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/pool"
	"github.com/warrenmq/warren/shard/queue"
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
	Router  topology.Router

	clock   Clock
	peers   []*Shard
	wake    func()
	in      []*ring.SPSC[entry] // by sender
	out     []link              // by receiver
	unsent  []*link             // those with entries that their receiver cannot see yet
	arrived []entry

	host   queue.Host
	queues map[*topology.Queue]*queue.Queue
	placed atomic.Int64 // how many queues were placed here and still exist

	deadLetters deadLetters
	delivering  []*Consumer // those with an open Delivery
	batches     pool.Of[batch]
	flights     pool.Of[flight]
	deliveries  pool.Of[Delivery]
}

type link struct {
	ring   *ring.SPSC[entry]
	to     *Shard
	unsent bool
}

// Config describes a broker's shards.
type Config struct {
	// Wake has a function for each shard, which any core may call to have it Run soon.
	Wake     []func()
	RingSize int
	// Clock gives the time by which messages and queues expire.
	Clock Clock
}

// New returns shards that are joined, each to each, by rings.
func New(config Config) []*Shard {
	shards := make([]*Shard, len(config.Wake))
	for i := range shards {
		s := &Shard{
			Index: i, clock: config.Clock, peers: shards, wake: config.Wake[i],
			queues: make(map[*topology.Queue]*queue.Queue),
		}
		s.host.Buffers = &s.Buffers
		s.host.Abandoned = func(q *queue.Queue) { s.Delete(q) }
		s.deadLetters.init(s)
		shards[i] = s
	}
	for _, from := range shards {
		for _, to := range shards {
			r := ring.NewSPSC[entry](config.RingSize)
			from.out, to.in = append(from.out, link{ring: r, to: to}), append(to.in, r)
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
	s.host.Now = s.clock.Now()
	worked = len(s.arrived) > 0 || s.host.Wheel.Next() <= s.host.Now
	for i, e := range s.arrived {
		s.arrived[i] = nil
		e.arrive(s)
	}
	s.arrived = s.arrived[:0]
	s.host.Wheel.Advance(s.host.Now, timersPerRun)
	worked = s.deadLetters.send() || worked
	s.dispatch()
	s.Flush()
	return worked
}

// Pending reports whether Run has work that no timer will announce.
func (s *Shard) Pending() bool {
	for _, r := range s.in {
		if r.Len() > 0 {
			return true
		}
	}
	return len(s.unsent) > 0 || s.deadLetters.pending()
}

// UntilTimer returns how long the shard may sleep if nothing arrives.
func (s *Shard) UntilTimer() time.Duration { return s.host.Wheel.Next() - s.clock.Now() }

func (s *Shard) send(to int, e entry) {
	l := &s.out[to]
	l.ring.Push(e)
	if !l.unsent {
		l.unsent = true
		s.unsent = append(s.unsent, l)
	}
}

// Flush shows other cores what this one has sent them, and wakes each at most once.
func (s *Shard) Flush() {
	spilled := s.unsent[:0]
	for _, l := range s.unsent {
		if l.unsent = !l.ring.Flush(); l.unsent {
			spilled = append(spilled, l)
		}
		if l.to != s {
			l.to.wake()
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

// Delete ends a queue and frees its name. It returns the number of ready messages.
func (s *Shard) Delete(q *queue.Queue) int {
	q.Definition.Remove()
	delete(s.queues, q.Definition)
	s.placed.Add(-1)
	return q.Delete()
}
