package shard

import "time"

// Clock is a source of time that any core may read.
type Clock interface {
	// Now never goes back. Its origin is the clock's own.
	Now() time.Duration
	Wall() time.Time
}

// SystemClock returns the real time, with its origin now.
func SystemClock() Clock { return &systemClock{time.Now()} }

type systemClock struct{ origin time.Time }

func (c *systemClock) Now() time.Duration { return time.Since(c.origin) }
func (*systemClock) Wall() time.Time      { return time.Now() }
