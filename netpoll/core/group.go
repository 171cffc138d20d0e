package core

import (
	"slices"
	"sync"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// queuesPerVisit keeps a question about very many queues from holding up a core's sockets.
const queuesPerVisit = 2048

// Group is a broker's running cores, as goroutines outside them see it. Each method waits for their answers.
type Group []*Core

// Visit runs f on every core, and waits until each has called done.
func (g Group) Visit(f func(c *Core, done func())) {
	var left sync.WaitGroup
	for _, c := range g {
		left.Add(1)
		c.Post(func() {
			c.Shard.Refresh()
			c.Sessions.Refresh()
			f(c, left.Done)
		})
	}
	left.Wait()
}

// holdSessions keeps connections from changing cores until release, so that a visit meets each once.
func (g Group) holdSessions() (release func()) {
	g.Visit(func(c *Core, done func()) { c.Sessions.Hold(done) })
	return func() {
		for _, c := range g {
			c.Post(c.Sessions.Release)
		}
	}
}

// gather returns what f gives on each core.
func gather[T any](g Group, f func(*Core) T) []T {
	results := make([]T, len(g))
	g.Visit(func(c *Core, done func()) {
		results[c.Shard.Index] = f(c)
		done()
	})
	return results
}

// visitQueues runs f for each of n queues that still exists, on its shard.
func (g Group) visitQueues(n int, definition func(i int) *topology.Queue, f func(i int, at *shard.Shard, q *queue.Queue)) {
	for start := 0; start < n; start += queuesPerVisit {
		g.Visit(func(c *Core, done func()) {
			defer done()
			// Finding them all first lets the cache misses overlap.
			var own [queuesPerVisit]*queue.Queue
			visit := own[:min(n-start, queuesPerVisit)]
			for i := range visit {
				if d := definition(start + i); d.Shard == c.Shard.Index {
					visit[i] = c.Shard.Queue(d)
				}
			}
			for i, q := range visit {
				if q != nil {
					f(start+i, c.Shard, q)
				}
			}
		})
	}
}

func (g Group) each(queues []*topology.Queue, f func(i int, at *shard.Shard, q *queue.Queue)) {
	g.visitQueues(len(queues), func(i int) *topology.Queue { return queues[i] }, f)
}

// Sync returns once every change to the definitions so far will survive a crash.
func (g Group) Sync() (err error) {
	g[:1].Visit(func(c *Core, done func()) {
		sender := c.Shard.NewSender(func(_ []queue.Refusal, failure error) {
			err = failure
			done()
		})
		sender.Sync()
		sender.Send()
	})
	return err
}

// Place chooses the shard of a queue that no connection declares. It is for Vhost.DeclareQueue.
func (g Group) Place(q *topology.Queue) int { return g[q.ID%uint64(len(g))].Shard.Place(q) }

// Apply tells their shards of queues that have been declared with Place, or whose policies have changed.
func (g Group) Apply(queues []*topology.Queue) {
	g.each(queues, func(_ int, _ *shard.Shard, q *queue.Queue) { q.Reconfigure() })
}

// Delete deletes the queues of a vhost that has gone.
func (g Group) Delete(queues []*topology.Queue) {
	g.each(queues, func(_ int, at *shard.Shard, q *queue.Queue) { at.Delete(q) })
}

// Stats returns the queues' current counts, and their traffic if asked to, in buf if that is
// large enough. A queue that has gone has zeros.
func (g Group) Stats(buf []queue.Stats, queues []*topology.Queue, traffic bool) []queue.Stats {
	stats := slices.Grow(buf[:0], len(queues))[:len(queues)]
	clear(stats)
	g.each(queues, func(i int, _ *shard.Shard, q *queue.Queue) {
		if stats[i] = q.Depth(); traffic {
			stats[i].Traffic = q.Traffic()
		}
	})
	return stats
}

// Connections describes the open connections with their channels and consumers, in no order.
func (g Group) Connections() []session.ConnectionInfo {
	defer g.holdSessions()()
	return slices.Concat(gather(g, func(c *Core) []session.ConnectionInfo { return c.Sessions.Connections() })...)
}

// Active reports for each consumer whether it gets messages, or waits behind a single active one.
func (g Group) Active(consumers []session.ConsumerInfo) []bool {
	active := make([]bool, len(consumers))
	g.visitQueues(len(consumers), func(i int) *topology.Queue { return consumers[i].Queue },
		func(i int, _ *shard.Shard, q *queue.Queue) { active[i] = q.Serves(consumers[i].Handle) })
	return active
}

// CloseConnection closes a connection with 320, and reports whether it was open.
func (g Group) CloseConnection(id uint64, reason string) bool {
	defer g.holdSessions()()
	return slices.Contains(gather(g, func(c *Core) bool { return c.Sessions.CloseConnection(id, reason) }), true)
}

// Enforce makes changes to users, vhosts and permissions take effect on open connections.
func (g Group) Enforce() {
	defer g.holdSessions()()
	g.Visit(func(c *Core, done func()) {
		c.Sessions.Enforce()
		done()
	})
}
