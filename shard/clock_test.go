package shard

import (
	"testing"
	"time"

	"github.com/warrenmq/warren/timerwheel"
)

func TestAManualClockLetsTheShardSleepUntilItMoves(t *testing.T) {
	var clock ManualClock
	s := New(Config{Links: make([]Link, 1), RingSize: 2, Clock: &clock})[0]
	s.host.Wheel.Set(new(timerwheel.Timer), time.Millisecond)
	if wait := s.UntilTimer(); wait != timerwheel.Never {
		t.Errorf("it would wake after %v", wait)
	}
	clock.Set(time.Second)
	if wait := s.UntilTimer(); wait > 0 {
		t.Errorf("it would sleep for %v with a timer due", wait)
	}
}
