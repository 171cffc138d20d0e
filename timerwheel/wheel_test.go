package timerwheel

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"pgregory.net/rapid"
)

const (
	decade  = 10 * 365 * 24 * time.Hour
	unixNow = 1_800_000_000 * time.Second
)

// spans are spread over every level, and crowd around the edges of slots.
var spans = rapid.Custom(func(t *rapid.T) time.Duration {
	if rapid.Bool().Draw(t, "edge") {
		return Tick<<rapid.IntRange(0, 36).Draw(t, "shift") + time.Duration(rapid.IntRange(-1, 1).Draw(t, "offset"))
	}
	return time.Duration(rapid.Int64Range(0, int64(decade)).Draw(t, "span"))
})

func roundUp(d time.Duration) time.Duration { return (d + Tick - 1) / Tick * Tick }

// model is a wheel beside a map that says when each of its timers is due.
type model struct {
	Wheel
	timers [8]Timer
	due    map[*Timer]time.Duration
	now    time.Duration
}

func (m *model) change(t *rapid.T) {
	timer := &m.timers[rapid.IntRange(0, len(m.timers)-1).Draw(t, "timer")]
	if rapid.IntRange(0, 3).Draw(t, "change") == 3 {
		m.Stop(timer)
		delete(m.due, timer)
		return
	}
	m.due[timer] = m.now + spans.Draw(t, "delay")
	m.Set(timer, m.due[timer])
}

func (m *model) first() time.Duration {
	first := Never
	for _, deadline := range m.due {
		first = min(first, roundUp(deadline))
	}
	return first
}

func (m *model) advance(t *rapid.T) {
	m.now += spans.Draw(t, "step") / 64 // so that a long run stays within an int64
	if next := m.Next(); rapid.Bool().Draw(t, "to the next") && next-m.now < decade/64 {
		m.now = max(m.now, next)
	}
	limit, fired := rapid.IntRange(1, 10).Draw(t, "limit"), 0
	for i := range m.timers {
		timer := &m.timers[i]
		timer.Fire = func() {
			if deadline, set := m.due[timer]; !set || deadline > m.now || roundUp(deadline) != m.first() {
				t.Fatalf("at %d a timer fired that is due at %d (set: %t); the first is %d", m.now, deadline, set, m.first())
			}
			delete(m.due, timer)
			if fired++; rapid.Bool().Draw(t, "change inside Fire") {
				m.change(t)
			}
		}
	}
	m.Advance(m.now, limit)
	if fired > limit || fired < limit && m.first() <= m.now {
		t.Fatalf("at %d, %d fired with a limit of %d, and one is due at %d", m.now, fired, limit, m.first())
	}
}

func (m *model) check(t *rapid.T) {
	if next, first := m.Next(), m.first(); next > first || first == Never && next != Never {
		t.Fatalf("Next = %d, but the first timer is due at %d", next, first)
	}
	for i := range m.timers {
		want, set := m.due[&m.timers[i]]
		if !set {
			want = Never
		}
		if got := m.timers[i].Deadline(); got != want {
			t.Fatalf("timer %d: Deadline = %d, want %d", i, got, want)
		}
	}
}

func TestWheelAgainstMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{due: map[*Timer]time.Duration{}}
		m.now = rapid.SampledFrom([]time.Duration{0, unixNow, unixNow + decade}).Draw(t, "origin")
		t.Repeat(map[string]func(*rapid.T){"change": m.change, "advance": m.advance, "": m.check})
	})
}

func TestExtremeTimes(t *testing.T) {
	for _, c := range []struct {
		name                 string
		start, deadline, now time.Duration
		fires                bool
	}{
		{"a deadline in the past", time.Hour, time.Second, time.Hour, true},
		{"a deadline before the origin", 0, -time.Hour, 0, true},
		{"a time before the origin", 0, time.Hour, -1, false},
		{"never", 0, Never, Never, false},
	} {
		var w Wheel
		fired := false
		w.Advance(c.start, 1)
		w.Set(&Timer{Fire: func() { fired = true }}, c.deadline)
		if w.Advance(c.now, 1); fired != c.fires {
			t.Errorf("%s: fired = %t", c.name, fired)
		}
	}
}

// A sleeper wakes once for each move of its timer, so this also bounds the moves.
func TestFollowingNextTakesOneWakeUpPerLevel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var w Wheel
		w.Advance(unixNow, 1)
		deadline := unixNow + spans.Draw(t, "delay")
		timer := Timer{Fire: func() {}}
		w.Set(&timer, deadline)
		var now time.Duration
		for wakeUps := 1; timer.Deadline() != Never; wakeUps++ {
			if now = w.Next(); wakeUps > levels {
				t.Fatalf("%d wake-ups", wakeUps)
			}
			w.Advance(now, math.MaxInt)
		}
		if late := now - deadline; late < 0 || late >= Tick {
			t.Fatalf("fired %v late", late)
		}
	})
}

func crowdedWheel(count int) (*Wheel, []Timer, *rand.Rand) {
	w, timers, random := new(Wheel), make([]Timer, count), rand.New(rand.NewPCG(1, 2))
	for i := range timers {
		w.Set(&timers[i], time.Duration(random.Int64N(int64(time.Hour))))
	}
	return w, timers, random
}

func TestSetAndStopTouchOnlyNeighbours(t *testing.T) {
	const (
		changes = 100
		// The timer, its two old neighbours and its new one.
		touchedByChange = 4
	)
	w, timers, random := crowdedWheel(1_000_000)
	before := append([]Timer(nil), timers...)
	allocations := testing.AllocsPerRun(changes/2-1, func() {
		w.Stop(&timers[random.IntN(len(timers))])
		w.Set(&timers[random.IntN(len(timers))], time.Duration(random.Int64N(int64(time.Hour))))
	})
	touched := 0
	for i := range timers {
		if a, b := &before[i], &timers[i]; a.next != b.next || a.link != b.link || a.level != b.level || a.slot != b.slot {
			touched++
		}
	}
	if allocations > 0 || touched < changes || touched > changes*touchedByChange {
		t.Errorf("%d changes touched %d timers, with %v allocations each", changes, touched, allocations)
	}
}

func BenchmarkSet(b *testing.B) {
	for _, count := range []int{1000, 1_000_000} {
		b.Run(fmt.Sprint(count, " timers"), func(b *testing.B) {
			w, timers, random := crowdedWheel(count)
			for b.Loop() {
				w.Set(&timers[random.IntN(count)], time.Duration(random.Int64N(int64(time.Hour))))
			}
		})
	}
}
