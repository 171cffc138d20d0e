// Package core is one core's round: its sessions, its shard, and an inbox for the goroutines
// outside, which ask their questions through a Group. A round touches no socket and no clock
// directly, so a test can step several cores on one goroutine.
package core

import (
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
)

const (
	// maxPasses is how often a round lets sessions and shard answer each other before it writes.
	maxPasses = 16
	inboxSize = 256
)

// Core belongs to the goroutine that calls Step. Only Post may be called from another.
type Core struct {
	Shard    *shard.Shard
	Sessions *session.Host

	inbox  chan func()
	posted atomic.Int32 // unlike the channel's length, it is ordered with the poller's going to sleep
	wake   func()
}

// New returns the core of a shard. wake must cause a Step soon.
func New(s *shard.Shard, config *session.Config, wake func()) *Core {
	return &Core{Shard: s, Sessions: session.NewHost(s, config), inbox: make(chan func(), inboxSize), wake: wake}
}

// Post has f run on the core. It waits while the inbox is full.
func (c *Core) Post(f func()) {
	c.inbox <- f
	c.posted.Add(1)
	c.wake()
}

// Step reads the sockets that are ready, follows what they brought through the shard and back,
// and writes each socket once. It reports whether there was work of a kind that more may soon follow.
func (c *Core) Step() (worked bool) {
	for n := c.posted.Load(); n > 0 && c.posted.Load() > 0; n-- { // one that lends the core may have others run
		c.posted.Add(-1)
		(<-c.inbox)()
		worked = true
	}
	return (c.round() || worked) && c.Sessions.Lively()
}

// round is Step without the inbox.
func (c *Core) round() (worked bool) {
	worked = c.Sessions.Read()
	for range maxPasses {
		ran := c.Shard.Run()
		if advanced := c.Sessions.Advance(); !ran && !advanced {
			break
		}
		worked = true
	}
	c.Shard.Flush()
	c.Shard.Disk.Flush()
	if worked = c.Sessions.Write() || worked; worked {
		c.Sessions.EndRound()
	}
	return worked
}

// Pending reports whether Step has work that no socket or timer will announce.
func (c *Core) Pending() bool {
	return c.posted.Load() > 0 || c.Sessions.Pending() || c.Shard.Pending()
}

// UntilTimer returns how long the core may sleep if nothing happens.
func (c *Core) UntilTimer() time.Duration { return min(c.Sessions.UntilTimer(), c.Shard.UntilTimer()) }

// StopSteps returns the steps of a clean stop, in which clients have some grace to answer the close.
// Each is to be posted to every core, and all must have called done before the next is.
func StopSteps(grace time.Duration) []func(c *Core, done func()) {
	return []func(*Core, func()){
		func(c *Core, done func()) { c.Sessions.Hold(done) },
		func(c *Core, done func()) { c.Shard.StopDelivering(done) },
		func(c *Core, done func()) { c.Sessions.Shutdown(grace, done) },
		func(c *Core, done func()) { c.Shard.DrainDeadLetters(done) },
		func(c *Core, done func()) { c.Shard.StopDeadLetters(done) },
		func(c *Core, done func()) { c.Shard.AwaitDisk(done) },
	}
}
