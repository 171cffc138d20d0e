package timerwheel

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestHastenFiresEachTimerAtItsDeadline(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Wheel
		now, fired := unixNow, 0
		waits := rapid.SliceOf(spans).Draw(t, "waits")
		for _, wait := range waits {
			w.Set(&Timer{Fire: func() {
				if fired++; now != unixNow+wait {
					t.Fatalf("a timer for %v fired after %v", wait, now-unixNow)
				}
			}}, unixNow+wait)
		}
		for next := now; next != Never; next = w.Hasten(now) {
			now = max(now, next)
			w.Advance(now, math.MaxInt)
		}
		if fired != len(waits) {
			t.Fatalf("%d of %d fired", fired, len(waits))
		}
	})
}
