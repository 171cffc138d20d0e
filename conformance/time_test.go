package conformance

import (
	"time"

	"github.com/warrenmq/warren"
)

// runTimed adds a case that lets time pass by the methods below. Each embedded broker is the
// case's own, with a manual clock; any other keeps real time.
func (s suite) runTimed(name string, play func(*client)) {
	s.runUnconnected(name, func(sc *scenario) {
		if sc.broker.embedded != nil {
			options := *sc.broker.embedded
			options.Clock, options.Logger = warren.NewManualClock(time.Now()), nil
			sc.broker, sc.clock = startWarren(sc.t, sc.broker.name, options), options.Clock
			sc.t.Cleanup(sc.cleanUp) // before the broker closes, which would wait for silent clients
		}
		play(sc.connect())
	})
}

// runBothWays adds a timed case, and the same in real time, which needs the broker to wake by itself.
func (s suite) runBothWays(name string, play func(*client)) {
	s.run(name, play)
	if s.brokers[0].embedded != nil {
		s.runTimed(name+" by a manual clock", play)
	}
}

func (s *scenario) now() time.Time {
	if s.clock != nil {
		return s.clock.Now()
	}
	return time.Now()
}

func (s *scenario) pass(d time.Duration) {
	if s.clock != nil {
		s.clock.Advance(d)
	} else {
		time.Sleep(d)
	}
}

// outliveBrief waits until any brief TTL that is running has ended.
func (s *scenario) outliveBrief() { s.pass(2 * brief) }

// happensAfter checks that something happens once wait has passed since start, and no sooner.
// With a manual clock, notYet is called a nanosecond before that. happens must wait for it.
func (s *scenario) happensAfter(start time.Time, wait time.Duration, notYet, happens func()) {
	s.t.Helper()
	if s.clock != nil {
		s.pass(start.Add(wait).Sub(s.now()) - 1)
		notYet()
		s.pass(1)
	}
	happens()
	s.notBefore(start, wait)
}

// notBefore fails if less than wait has passed since start.
func (s *scenario) notBefore(start time.Time, wait time.Duration) {
	s.t.Helper()
	const clockGrain = time.Millisecond
	if passed := s.now().Sub(start); passed < wait-clockGrain {
		s.t.Fatalf("happened after %v, want at least %v", passed, wait)
	}
}
