package shard

import (
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/timerwheel"
)

// Clock is a source of time that any core may read.
type Clock interface {
	// Now never goes back. It is about the time since the Unix epoch, so that a
	// deadline means the same after a restart.
	Now() time.Duration
	// Until returns how long it takes, in real time, for Now to reach t by itself.
	Until(t time.Duration) time.Duration
	// Wall is the time to show, which may jump.
	Wall() time.Time
}

// SystemClock returns the real time: the wall clock as it is now, carried on by the monotonic one.
func SystemClock() Clock {
	now := time.Now()
	return &systemClock{now, time.Duration(now.UnixNano())}
}

type systemClock struct {
	start      time.Time
	sinceEpoch time.Duration
}

func (c *systemClock) Now() time.Duration                  { return c.sinceEpoch + time.Since(c.start) }
func (c *systemClock) Until(t time.Duration) time.Duration { return t - c.Now() }
func (*systemClock) Wall() time.Time                       { return time.Now() }

// ManualClock is a Clock that stands still between calls of Set.
type ManualClock struct{ now atomic.Int64 }

// Set moves the clock. It wakes no shard.
func (c *ManualClock) Set(now time.Duration) { c.now.Store(int64(now)) }

// Now implements Clock.
func (c *ManualClock) Now() time.Duration { return time.Duration(c.now.Load()) }

// Wall implements Clock.
func (c *ManualClock) Wall() time.Time { return time.Unix(0, c.now.Load()) }

// Until implements Clock.
func (c *ManualClock) Until(t time.Duration) time.Duration {
	if t <= c.Now() {
		return 0
	}
	return timerwheel.Never
}

// Hasten has the next Run fire the timers that are due by a clock that stands still, and so will
// not reach the end of their tick. It returns the earliest deadline, which may have passed.
func (s *Shard) Hasten() time.Duration { return s.host.Wheel.Hasten(s.clock.Now()) }
