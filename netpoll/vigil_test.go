package netpoll

import (
	"slices"
	"testing"
	"time"
)

func TestVigilLastsFromTheLatestWork(t *testing.T) {
	var v vigil
	for _, round := range []struct {
		now           time.Duration
		worked, awake bool
	}{
		{0, false, false},
		{1, true, true},
		{vigilLength, true, true},
		{2*vigilLength - 1, false, true},
		{2 * vigilLength, false, false},
	} {
		if got := v.keep(round.now, round.worked); got != round.awake {
			t.Errorf("%+v: got %t", round, got)
		}
	}
}

func TestVigilBacksOffAndRecovers(t *testing.T) {
	var v vigil
	var now time.Duration
	// skipped counts the lone requests that pass before one starts a vigil.
	skipped := func() (n int) {
		for now += time.Second; !v.keep(now, true); now += time.Second {
			n++
		}
		return n
	}
	var got []int
	for range 10 {
		got = append(got, skipped())
		v.keep(now+vigilLength, false)
	}
	if want := []int{0, 0, 1, 3, 7, 15, 31, 63, maxSkipped, maxSkipped}; !slices.Equal(got, want) {
		t.Errorf("a quiet client: skipped %v, want %v", got, want)
	}

	skipped()
	for range 7 { // requests that arrive while it waits
		v.keep(now, false)
		v.keep(now, true)
	}
	v.keep(now+vigilLength, false)
	if n := skipped(); n != 0 {
		t.Errorf("after a busy client: skipped %d", n)
	}
}
