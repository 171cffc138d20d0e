package warren

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/shard"
)

const (
	// endOfTime, the start of the year 2200, leaves room in a Duration for any deadline that is set then.
	endOfTime = 7_258_118_400 * time.Second

	advanceSteps    = 1_000_000
	advancePatience = time.Minute
)

// ManualClock is a time for messages and queues that passes only in Advance. It governs TTLs,
// x-expires, delays, the retries of at-least-once dead-lettering and the times in x-death.
// Give it to brokers as Options.Clock: to one, to several at once, or to one after another.
// Any goroutine may use it.
type ManualClock struct {
	time   shard.ManualClock
	limits core.Limits

	mu      sync.Mutex // held throughout an Advance
	brokers []*Broker
}

// NewManualClock returns a clock that stands at start. It panics unless that is in the years 1970 to 2199.
func NewManualClock(start time.Time) *ManualClock {
	sinceEpoch := start.Sub(time.Unix(0, 0))
	if sinceEpoch < 0 || sinceEpoch >= endOfTime {
		panic(fmt.Sprintf("warren: a clock cannot start at %v: the range is the years 1970 to 2199", start))
	}
	c := &ManualClock{limits: core.Limits{Steps: advanceSteps, Patience: advancePatience}}
	c.time.Set(sinceEpoch)
	return c
}

// Now returns the clock's time, in UTC.
func (c *ManualClock) Now() time.Time { return c.time.Wall().UTC() }

// Advance lets d pass, and returns once all that came due has taken effect. It stops at each deadline
// on the way, so a message that dies into a queue with a TTL lives on from the moment of its death.
//
// What clients wrote before the call, confirmed or not, takes effect before the clock moves.
// What they write during the call is read after it. Advance(0) only waits for the brokers to catch up.
//
// Calls take turns. With no broker running, only the time changes. The clock stops at the
// year 2200, and Advance panics if d is negative.
//
// So that timers that set each other cannot hold it for ever, it covers what is left after a million
// deadlines in a thousand strides, and gives up waiting after a minute of real time. Brokers log both.
func (c *ManualClock) Advance(d time.Duration) {
	if d < 0 {
		panic(fmt.Sprintf("warren: cannot advance a clock by %v: time does not go back", d))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var all core.Group
	for _, b := range c.brokers {
		all = append(all, b.cores.cores...)
	}
	now := c.time.Now()
	outcome := all.Advance(&c.time, now+min(d, endOfTime-now), c.limits)
	for _, b := range c.brokers {
		switch outcome {
		case core.Late:
			b.log.Warn("the clock met too many deadlines, so the last ones fired late", "advance", d, "exact", c.limits.Steps)
		case core.Unfinished:
			b.log.Error("the clock has moved on without waiting for all that came due", "advance", d, "waited", c.limits.Patience)
		}
	}
}

// attach returns once what came due while the broker was down has taken effect.
func (c *ManualClock) attach(b *Broker) {
	c.mu.Lock()
	c.brokers = append(c.brokers, b)
	c.mu.Unlock()
	c.Advance(0)
}

func (c *ManualClock) detach(b *Broker) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.brokers = slices.DeleteFunc(c.brokers, func(other *Broker) bool { return other == b })
}
