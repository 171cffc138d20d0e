package queue

import (
	"cmp"
	"container/heap"
	"time"
)

// track is a cursor's place in one level. That is a chunk's number and not the chunk, since chunks
// are consumed, folded and made again between the cursor's steps.
type track struct {
	level *level

	// All chunks before this number have been passed, and these messages of the one that has it.
	number uint64
	passed Mask
	// The newest messages when the cursor was opened.
	lastNumber uint64
	lastMask   Mask

	// Nodes of the level's list, or nil, from which to seek the place and that of a requeued chunk.
	near, nearRequeued *Chunk

	page    *page         // that has the next message
	arrival time.Duration // of the next message, or 0 if that is not known
}

func (q *Queue) newTrack(l *level) *track {
	n := &track{level: l, lastNumber: q.chunkCount, lastMask: ^Mask(0)}
	if l.tail != nil {
		n.lastNumber, n.lastMask = l.tail.number, 1<<l.tail.count-1
	}
	l.tracks = append(l.tracks, n)
	return n
}

// letGo precedes the removal of a node from the level's list.
func (n *track) letGo(c *Chunk) {
	if n.near == c {
		n.near = n.level.fresh.prev(c)
	}
	if n.nearRequeued == c {
		n.nearRequeued = n.level.fresh.prev(c)
	}
}

// present leaves out the messages that came after the cursor was opened.
func (n *track) present(r Run) Mask {
	switch {
	case r.Chunk.number < n.lastNumber:
		return r.Mask
	case r.Chunk.number == n.lastNumber:
		return r.Mask & n.lastMask
	}
	return 0
}

// front returns the next messages that share a chunk, the stub of a
// folded page, or at the end an empty run. It fails if it runs out of work.
func (n *track) front(work *int) (_ Run, ok bool) {
	for n.listRequeued(work) {
		c, ok := n.level.seek(&n.near, n.number, work)
		if c == nil || c.number > n.lastNumber {
			return Run{}, ok
		}
		if c.number > n.number {
			n.number, n.passed = c.number, 0
		}
		if n.page = c.page; c.folded() {
			return Run{c, c.ready}, true
		}
		if m := n.present(Run{c, c.ready &^ n.passed}); m != 0 {
			return Run{c, m}, true
		}
		n.number, n.passed = c.number+1, 0
	}
	return Run{}, false
}

// listRequeued moves the level's heap, which cannot be walked in order, into
// its list. It reports whether it did so before it ran out of work.
func (n *track) listRequeued(work *int) bool {
	const popCost = 8
	for l := n.level; len(l.requeued) > 0 && *work > 0; *work -= popCost {
		if before, ok := l.seek(&n.nearRequeued, l.requeued[0].number, work); ok {
			l.addFresh(heap.Pop(&l.requeued).(*Chunk), before)
		}
	}
	*work--
	return *work > 0
}

// untouched reports whether none of a folded page's messages has been passed.
func (n *track) untouched(stub *Chunk) bool {
	return n.number == stub.number && n.passed == 0
}

// lastNumber returns the number of a chunk, or of the last one that a stub stands for.
func (c *Chunk) lastNumber() uint64 {
	if c.folded() {
		return c.page.Last
	}
	return c.number
}

// seek returns the first node of the list that is not wholly before a number, or nil. It
// starts from near and leaves that close by, so if it runs out of work the next call goes on.
func (l *level) seek(near **Chunk, number uint64, work *int) (_ *Chunk, ok bool) {
	first := l.fresh.first
	if first == nil || first.lastNumber() >= number {
		return first, true
	}
	for *near = cmp.Or(*near, first); *work > 0; *work-- {
		switch next := l.fresh.next(*near); {
		case (*near).lastNumber() >= number:
			*near = l.fresh.prev(*near)
		case next == nil || next.lastNumber() >= number:
			return next, true
		default:
			*near = next
		}
	}
	return nil, false
}
