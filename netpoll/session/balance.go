package session

import (
	"sync/atomic"
	"time"
)

// A connection is served best by the core that has its queues, since each hop to another costs a
// wake-up. So it moves there, unless that would crowd a busy core; and a core that has
// become crowded sends connections to one that has time.
const (
	loadPeriod = 10 * time.Millisecond
	// Percentages of a period.
	idleShare, busyShare, fullShare = 30, 60, 90
)

// load is how busy a core has been. It is measured as the core works, with no timer.
type load struct {
	busy time.Duration // since the start

	start, busyAtStart time.Duration // of the period
	active             int           // sessions that have had a turn in it
	moved              bool          // one has been moved: others wait to see what that does

	last atomic.Uint64 // for other cores: a reading of the last period
}

type reading struct {
	share, active int
}

// add counts a round that had work.
func (l *load) add(start, now time.Duration) {
	l.busy += now - start
	if length := now - l.start; length >= loadPeriod {
		share := 100 * (l.busy - l.busyAtStart) / length
		l.last.Store(uint64(now/loadPeriod)<<24 | uint64(min(l.active, 1<<16-1))<<8 | uint64(min(share, 100)))
		l.start, l.busyAtStart, l.active, l.moved = now, l.busy, 0, false
	}
}

// Busy returns the time that the core has spent on work, and not on waiting or looking for any.
func (h *Host) Busy() time.Duration { return h.load.busy }

// read may be called from any core. One that has gone quiet reports nothing more.
func (l *load) read(now time.Duration) reading {
	last := l.last.Load()
	if now/loadPeriod > time.Duration(last>>24)+3 {
		return reading{}
	}
	return reading{share: int(uint8(last)), active: int(uint16(last >> 8))}
}

// review looks for a better core, at the session's first turn in a period.
func (s *Session) review() {
	h := s.host
	s.reviewed = h.load.start
	h.load.active++
	favourite, decided := s.sender.Affinity.Decide()
	if h.load.moved {
		return
	}
	own := h.load.read(h.now)
	if decided && favourite != h.shard.Index {
		if other := h.config.hosts[favourite].load.read(h.now); other.share < busyShare || other.active <= own.active {
			s.MoveTo(favourite)
		}
	} else if own.share >= fullShare {
		for core, peer := range h.config.hosts {
			if other := peer.load.read(h.now); other.share < idleShare && other.active+2 < own.active {
				s.MoveTo(core)
			}
		}
	}
	h.load.moved = s.move != nil
}
