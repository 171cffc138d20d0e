package core

import (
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
	// LowOnDisk says that publishers are blocked.
	LowOnDisk bool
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
		sum.Loads, sum.LowOnDisk = append(sum.Loads, t.Loads...), sum.LowOnDisk || t.LowOnDisk
	}
	return sum
}

func (c *Core) totals() Totals {
	c.Shard.Disk.CheckSpace()
	t := Totals{Sessions: c.Sessions.Totals(), Queues: c.Shard.Totals(), LowOnDisk: c.Shard.Disk.Low()}
	t.Loads = []Load{{c.Shard.Load(), c.Sessions.Busy(), t.Sessions.Connections, t.Queues.Queues}}
	return t
}
