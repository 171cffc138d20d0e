package bench

import (
	"errors"
	"fmt"
	"sync/atomic"
	"time"
)

// ErrStalled is wrapped by the error of a run in which the broker stopped making progress.
// Lost messages end a run this way too, since nothing tells them from late ones.
var ErrStalled = errors.New("the broker made no progress")

// tally is what one goroutine has counted.
type tally struct {
	published, confirmed, commits uint64
	verdicts                      [foreign]uint64
	latency, lag                  recorder
}

// delivered leaves out duplicates.
func (t *tally) delivered() uint64 { return t.verdicts[inOrder] + t.verdicts[reordered] }

// share is the part of a phase that one goroutine drives and owns.
type share struct {
	*phase
	copies     uint64 // of each message
	confirming bool
	backlog    uint64 // messages in its queues at the start
	publishing int    // publishers that have not finished
	deadline   time.Duration
	progress   uint64
	progressAt time.Duration

	tally    tally
	timeline timeline
	elapsed  time.Duration // 0 until it ends
	busy     float64       // the generator's share of a core
	// live is a recent copy of the tally, and all that other goroutines may read during the run.
	live struct{ at, published, delivered atomic.Uint64 }
}

func (ph *phase) newShare() *share {
	s := &share{
		phase: ph, copies: uint64(ph.w.copies()), confirming: ph.w.confirmWindow() > 0,
		deadline: never, tally: tally{latency: newRecorder(ph.w.hold())},
	}
	if ph.w.Rate > 0 {
		s.tally.lag = newRecorder(0)
	}
	if ph.w.Duration > 0 {
		s.deadline = ph.w.Duration
	}
	ph.shares = append(ph.shares, s)
	return s
}

// note publishes the counts so far.
func (s *share) note(now time.Duration) {
	t := &s.tally
	s.timeline.add(mark{now, float64(t.published), float64(t.confirmed), float64(t.delivered())})
	s.live.at.Store(uint64(now))
	s.live.published.Store(t.published)
	s.live.delivered.Store(t.delivered())
}

// end stops the share's clock.
func (s *share) end(now time.Duration) {
	s.elapsed = now
	s.note(now)
}

// watch notes the counts, and fails if the broker has owed something for too long without progress.
func (s *share) watch(now time.Duration) error {
	if s.elapsed > 0 {
		return nil
	}
	s.note(now)
	progress := s.tally.delivered() + s.tally.confirmed
	if s.outstanding() == 0 || progress != s.progress {
		s.progress, s.progressAt = progress, now
	}
	if now-s.progressAt > s.dialer.Timeout+s.w.TTL+time.Duration(s.w.Retries)*s.w.RetryTTL {
		return s.stalled()
	}
	return nil
}

func (s *share) stalled() error {
	return fmt.Errorf("%w for %v, with %d messages undelivered and %d unconfirmed",
		ErrStalled, s.dialer.Timeout, s.undelivered(), s.unconfirmed())
}

func (s *share) outstanding() uint64 { return s.undelivered() + s.unconfirmed() }

func (s *share) undelivered() uint64 {
	if !s.consume {
		return 0
	}
	return s.backlog + s.tally.published*s.copies - s.tally.delivered()
}

func (s *share) unconfirmed() uint64 {
	if !s.confirming {
		return 0
	}
	return s.tally.published - s.tally.confirmed
}
