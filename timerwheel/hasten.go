package timerwheel

import "time"

// Hasten is for a caller that needs exact times. Once Advance(now) has nothing left, it lets a further
// one fire the timers whose deadlines have come by now, although their tick has not ended.
// It returns the earliest deadline or Never; if Advance has work, some time that is not after now.
// It looks at every timer of one slot.
func (w *Wheel) Hasten(now time.Duration) (earliest time.Duration) {
	head, _, _ := w.earliest()
	if head == nil {
		return Never
	}
	if next := w.Next(); next <= now {
		return next
	}
	earliest = Never
	for t := *head; t != nil; {
		next, deadline := t.next, t.deadline
		if earliest = min(earliest, deadline); deadline <= now {
			w.Set(t, 0) // which is the wheel's current tick
			t.deadline = deadline
		}
		t = next
	}
	return earliest
}
