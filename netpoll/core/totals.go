package core

import (
	"slices"
	"time"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
)

// Totals are the counts of the whole broker.
type Totals struct {
	Sessions session.Totals
	Queues   queue.Totals
	// Loads has one for each core.
	Loads []Load
}

// Load is one core's share of the work.
type Load struct {
	shard.Load
	// Busy is the time that it has spent on work, and not on waiting or looking for any.
	Busy                time.Duration
	Connections, Queues int64
}

// Totals asks each core once, and looks at no queue and no connection.
func (g Group) Totals() (sum Totals) {
	defer g.holdSessions()()
	for _, t := range gather(g, (*Core).totals) {
		sum.Sessions.Add(&t.Sessions)
		sum.Queues.Add(&t.Queues)
		sum.Loads = append(sum.Loads, t.Loads...)
	}
	return sum
}

func (c *Core) totals() Totals {
	c.Shard.Disk.CheckSpace() // a broker that is watched notices a filling disk without a write
	t := Totals{Sessions: c.Sessions.Totals(), Queues: c.Shard.Totals()}
	t.Loads = []Load{{c.Shard.Load(), c.Sessions.Busy(), t.Sessions.Connections, t.Queues.Queues}}
	return t
}

// LowOnDisk reports whether publishers are blocked, and has the space looked at again.
func (g Group) LowOnDisk() bool {
	return slices.Contains(gather(g, func(c *Core) bool {
		c.Shard.Disk.CheckSpace()
		return c.Shard.Disk.Low()
	}), true)
}
