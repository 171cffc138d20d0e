package bench

import (
	"cmp"
	"slices"
	"time"
)

const (
	sampleInterval = 100 * time.Millisecond
	maxSamples     = 1000
)

// Sample is the rates, in messages a second, since the sample before.
type Sample struct {
	At        time.Duration `json:"at_ns"`
	Published float64       `json:"published"`
	Confirmed float64       `json:"confirmed"`
	Delivered float64       `json:"delivered"`
}

// mark is one thread's counts up to a time.
type mark struct {
	at                              time.Duration
	published, confirmed, delivered float64
}

// timeline is one thread's marks, which grow further apart as a run goes on.
type timeline struct {
	marks []mark
	gap   time.Duration // the least between two marks, but for the last
}

func (t *timeline) add(m mark) {
	if n := len(t.marks); n >= 2 && t.marks[n-1].at-t.marks[n-2].at < t.gap {
		t.marks = t.marks[:n-1]
	}
	t.marks = append(t.marks, m)
	if len(t.marks) > 4*maxSamples {
		all := t.marks
		t.marks, t.gap = nil, m.at/(2*maxSamples)
		for _, m := range all {
			t.add(m)
		}
	}
}

// countsAt interpolates between the marks.
func (t *timeline) countsAt(at time.Duration) mark {
	i, _ := slices.BinarySearchFunc(t.marks, at, func(m mark, at time.Duration) int { return cmp.Compare(m.at, at) })
	var before mark
	if i > 0 {
		before = t.marks[i-1]
	}
	if i == len(t.marks) || at == before.at {
		return before
	}
	after := t.marks[i]
	between := func(a, b float64) float64 { return a + (b-a)*float64(at-before.at)/float64(after.at-before.at) }
	return mark{at, between(before.published, after.published), between(before.confirmed, after.confirmed), between(before.delivered, after.delivered)}
}

// samples cuts a phase into equal parts, and adds up the threads' rates in each.
func samples(timelines []*timeline, elapsed time.Duration) []Sample {
	out := make([]Sample, min(max(elapsed.Round(sampleInterval)/sampleInterval, 1), maxSamples))
	step := max(elapsed/time.Duration(len(out)), 1)
	for i := range out {
		s := &out[i]
		s.At = step * time.Duration(i+1)
		for _, t := range timelines {
			from, to := t.countsAt(s.At-step), t.countsAt(s.At)
			s.Published += (to.published - from.published) / step.Seconds()
			s.Confirmed += (to.confirmed - from.confirmed) / step.Seconds()
			s.Delivered += (to.delivered - from.delivered) / step.Seconds()
		}
	}
	return out
}
