// Package timerwheel is a hierarchical timer wheel. Setting and stopping a timer take constant
// time, a timer never fires early, and an idle wheel needs no ticking: it says when to look next.
//
// Time is a duration since an origin of the caller's choice. A wheel belongs to one goroutine.
package timerwheel

import (
	"math"
	"math/bits"
	"time"
)

const (
	tickBits = 17
	slotBits = 6
	slots    = 1 << slotBits
	levels   = (63 - tickBits + slotBits - 1) / slotBits

	// Tick is the resolution: a timer fires less than one Tick (131 µs) late.
	Tick time.Duration = 1 << tickBits
	// Never is later than every deadline.
	Never time.Duration = math.MaxInt64
)

// Timer is embedded in whatever it wakes, so setting one allocates nothing.
type Timer struct {
	// Fire is called by Advance, with the timer already stopped.
	Fire func()

	deadline time.Duration
	next     *Timer
	link     **Timer // what points at this timer; nil when it is stopped
	level    uint8
	slot     uint8
}

// Deadline returns when the timer fires, or Never if it is stopped.
func (t *Timer) Deadline() time.Duration {
	if t.link == nil {
		return Never
	}
	return t.deadline
}

// Wheel holds timers. The zero value is empty and stands at time 0.
//
// Reading ticks as numbers in base 64, a timer sits at the level of the highest digit in which its
// tick differs from the wheel's, in the slot of that digit. When the wheel reaches a slot, its
// timers move down, so each moves at most once per level.
type Wheel struct {
	tick     uint64
	occupied [levels]uint64
	heads    [levels][slots]*Timer
}

// Set makes t fire at the deadline instead of any earlier setting.
func (w *Wheel) Set(t *Timer, deadline time.Duration) {
	w.Stop(t)
	t.deadline = deadline
	w.place(t)
}

// Stop cancels t if it is set.
func (w *Wheel) Stop(t *Timer) {
	if t.link == nil {
		return
	}
	if *t.link = t.next; t.next != nil {
		t.next.link = t.link
	}
	if w.heads[t.level][t.slot] == nil {
		w.occupied[t.level] &^= 1 << t.slot
	}
	t.next, t.link = nil, nil
}

func (w *Wheel) place(t *Timer) {
	tick := max(w.tick, (uint64(max(t.deadline, 0))+uint64(Tick)-1)>>tickBits)
	level := (bits.Len64((tick^w.tick)|1) - 1) / slotBits
	t.level, t.slot = uint8(level), uint8(tick>>(level*slotBits)%slots)

	head := &w.heads[t.level][t.slot]
	if t.next = *head; t.next != nil {
		t.next.link = &t.next
	}
	*head, t.link = t, head
	w.occupied[t.level] |= 1 << t.slot
}

// earliest returns the first occupied slot's list and starting tick, or nil.
func (w *Wheel) earliest() (head **Timer, level int, tick uint64) {
	for level, occupied := range &w.occupied {
		if occupied != 0 {
			slot, shift := bits.TrailingZeros64(occupied), level*slotBits
			return &w.heads[level][slot], level, (w.tick>>shift&^(slots-1) | uint64(slot)) << shift
		}
	}
	return nil, 0, 0
}

// Next returns when Advance next has work, or Never. That work may be only to move timers down.
func (w *Wheel) Next() time.Duration {
	head, _, tick := w.earliest()
	if head == nil || tick > uint64(Never)>>tickBits {
		return Never
	}
	return time.Duration(tick << tickBits)
}

// Advance fires the timers that are due at now, in order of their ticks, but no more than limit.
func (w *Wheel) Advance(now time.Duration, limit int) {
	nowTick := uint64(max(now, 0)) >> tickBits
	for limit > 0 {
		head, level, tick := w.earliest()
		if head == nil || tick > nowTick {
			w.tick = max(w.tick, nowTick)
			return
		}
		w.tick = tick
		if t := *head; level == 0 {
			w.Stop(t)
			t.Fire()
			limit--
			continue
		}
		for *head != nil {
			t := *head
			w.Stop(t)
			w.place(t)
		}
	}
}
