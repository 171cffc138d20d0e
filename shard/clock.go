package shard

import "time"

// Clock is a source of time that any core may read.
type Clock interface {
	// Now never goes back. It is about the time since the Unix epoch, so that a
	// deadline means the same after a restart.
	Now() time.Duration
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

func (c *systemClock) Now() time.Duration { return c.sinceEpoch + time.Since(c.start) }
func (*systemClock) Wall() time.Time      { return time.Now() }
