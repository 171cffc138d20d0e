package queue

import (
	"math"
	"time"

	"github.com/warrenmq/warren/timerwheel"
)

// lane is a level of a delay line. It holds every message for the same time, so they leave in order.
type lane struct {
	*level
	// key is no later than the head's deadline. It is Never while the lane is not in the heap.
	key     time.Duration
	reading *page // the last that was read ahead from
}

// laneFor returns the lane with the longest hold that is no longer than a wait of whole milliseconds.
// There is one for each hold below 100 ms, and one for each digit at each higher power of ten. They
// count down from the last level, because paging starts with the first. Stored messages depend on this.
func laneFor(wait time.Duration) (priority uint8, hold time.Duration) {
	n, unit, lanes := wait/time.Millisecond, time.Millisecond, time.Duration(0)
	if n >= 100 {
		for n, unit, lanes = n/100, 100*unit, 99; n >= 10; n /= 10 {
			unit, lanes = 10*unit, lanes+9
		}
	}
	return math.MaxUint8 - uint8(lanes+n), n * unit
}

// deadline returns when the head leaves, or Never.
func (l *lane) deadline() time.Duration {
	switch c := l.head(); {
	case c == nil:
		return timerwheel.Never
	case c.folded():
		return c.page.due
	default:
		return c.deadline(c.ready)
	}
}

// laneHeap is a container/heap of the lanes that have messages.
type laneHeap []*lane

func (h laneHeap) Len() int           { return len(h) }
func (h laneHeap) Less(i, j int) bool { return h[i].key < h[j].key }
func (h laneHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *laneHeap) Push(l any)        { *h = append(*h, l.(*lane)) }

func (h *laneHeap) Pop() any {
	l := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return l
}

// key returns that of the i'th lane, or Never if there is none.
func (h laneHeap) key(i int) time.Duration {
	if i >= len(h) {
		return timerwheel.Never
	}
	return h[i].key
}
