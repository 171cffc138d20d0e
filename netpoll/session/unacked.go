package session

import (
	"sort"
	"time"

	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

// unacked maps a channel's outstanding delivery tags to messages, a run at a time.
type unacked struct {
	runs  ring.FIFO[unackedRun] // by tag
	spent int                   // how many of them have nothing outstanding
	// No tag up to closedThrough is open. In a transaction, their runs are still there.
	closedThrough uint64
	timer         timerwheel.Timer
}

// unackedRun is messages that were delivered with consecutive tags.
type unackedRun struct {
	firstTag uint64
	run      queue.Run
	open     queue.Mask // may be acknowledged
	pending  queue.Mask // were, in a transaction that is not committed yet
	consumer *consumer  // nil for a get
	queue    *topology.Queue
	deadline time.Duration
}

func (r *unackedRun) spent() bool { return r.open|r.pending == 0 }

// through returns the messages with tags up to and including tag, and that of tag alone.
// Both are empty if the run ends before it.
func (r *unackedRun) through(tag uint64) (all, last queue.Mask) {
	mask, k := r.run.Mask, tag-r.firstTag
	if k >= uint64(mask.Len()) {
		return 0, 0
	}
	if last = mask & -mask; (mask+last)&mask == 0 { // no gaps
		last <<= k
	} else {
		for range k {
			mask &= mask - 1
		}
		last = mask & -mask
	}
	return r.run.Mask & (last | (last - 1)), last
}

// index returns the position of the run that would have the tag, or -1.
func (u *unacked) index(tag uint64) int {
	n := u.runs.Len()
	if n > 1 && u.runs.At(1).firstTag <= tag {
		return sort.Search(n, func(i int) bool { return u.runs.At(i).firstTag > tag }) - 1
	}
	if n == 0 || u.runs.At(0).firstTag > tag {
		return -1
	}
	return 0 // the usual case: acknowledgements come in order
}

// find returns the run that would have the tag, or nil.
func (u *unacked) find(tag uint64) *unackedRun {
	if i := u.index(tag); i >= 0 {
		return u.runs.At(i)
	}
	return nil
}

// tidy drops spent runs: at once from the front, and from elsewhere when they are the majority.
func (u *unacked) tidy() {
	for ; u.spent > 0 && u.runs.At(0).spent(); u.spent-- {
		u.runs.Pop()
	}
	if u.spent > u.runs.Len()/2 {
		u.runs.Keep(func(r *unackedRun) bool { return !r.spent() })
		u.spent = 0
	}
}
