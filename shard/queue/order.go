package queue

import (
	"math/bits"

	"github.com/warrenmq/warren/ring"
)

// A quorum queue has two levels: priorities above this one, and the rest.
const quorumNormalPriority = 4

// order keeps a queue's ready messages and says which goes next.
//
// A classic queue serves its highest level first and puts a requeued message back in its place.
// A quorum queue serves requeued messages first, in the order they came back, and gives every third
// turn to the older of its two levels' heads.
type order struct {
	quorum      bool
	maxPriority uint8

	length int64
	bytes  int64 // of bodies

	levels   []*level  // by priority; made on first use
	occupied [4]uint64 // the levels that have ready messages

	// returned has empty runs where a cursor has taken messages, but never at its front.
	returned      ring.FIFO[Run]
	firstReturned int // numbers them
	turn          int

	cursors int // that are open
}

// levelFor returns the level of a message's priority.
func (o *order) levelFor(priority uint8) *level {
	if o.quorum {
		return o.level(min(priority/(quorumNormalPriority+1), 1))
	}
	return o.level(min(priority, o.maxPriority))
}

func (o *order) level(priority uint8) *level {
	if int(priority) >= len(o.levels) || o.levels[priority] == nil {
		o.addLevel(priority)
	}
	return o.levels[priority]
}

func (o *order) addLevel(priority uint8) {
	if missing := int(priority) + 1 - len(o.levels); missing > 0 {
		o.levels = append(o.levels, make([]*level, missing)...)
	}
	o.levels[priority] = newLevel(priority)
}

// push makes the newest messages of a level's tail ready.
func (o *order) push(r Run) {
	c := r.Chunk
	if c.ready == 0 {
		c.level.addFresh(c, nil)
		o.occupy(c.level)
	}
	c.ready |= r.Mask
	o.length += int64(r.Mask.Len())
	o.bytes += c.bodyBytes(r.Mask)
}

// vacate follows the removal of ready messages from a level.
func (o *order) vacate(l *level) {
	if l.head() == nil {
		o.occupied[l.priority/64] &^= 1 << (l.priority % 64)
	}
}

func (o *order) occupy(l *level) { o.occupied[l.priority/64] |= 1 << (l.priority % 64) }

func (o *order) requeue(r Run) {
	o.length += int64(r.Mask.Len())
	o.bytes += r.Chunk.bodyBytes(r.Mask)
	if !o.quorum {
		r.Chunk.level.requeue(r)
		o.occupy(r.Chunk.level)
	} else if last := o.returned.Last(); last == nil || !last.Extend(r) {
		o.returned.Push(r)
	}
}

// head returns as many of the next messages as share a chunk, or the stub
// of a folded page that must be read to tell. The queue must not be empty.
func (o *order) head() Run {
	if o.returned.Len() > 0 {
		return *o.returned.At(0)
	}
	word := int(o.maxPriority / 64)
	for o.occupied[word] == 0 {
		word--
	}
	c := o.levels[word*64+bits.Len64(o.occupied[word])-1].head()
	if !o.quorum || o.occupied[0] != 0b11 {
		return Run{c, c.ready}
	}
	if normal := o.levels[0].head(); o.turn == 2 && !c.folded() &&
		(normal.folded() || normal.times[normal.ready.First()].arrival < c.times[c.ready.First()].arrival) {
		c = normal
	}
	return Run{c, c.ready & -c.ready}
}

// pop removes a leading part of what head returned, whose bodies have the given size.
func (o *order) pop(r Run, bodyBytes int64) {
	o.length -= int64(r.Mask.Len())
	o.bytes -= bodyBytes
	if o.returned.Len() > 0 {
		o.removeReturned(o.firstReturned, r.Mask)
		return
	}
	o.turn = (o.turn + r.Mask.Len()) % 3
	r.Chunk.level.pop(r)
	o.vacate(r.Chunk.level)
}

func (o *order) removeReturned(number int, m Mask) {
	o.returned.At(number - o.firstReturned).Mask &^= m
	for o.returned.Len() > 0 && o.returned.At(0).Mask == 0 {
		o.returned.Pop()
		o.firstReturned++
	}
}

// restoreReturned undoes removeReturned.
func (o *order) restoreReturned(number int, r Run) {
	for ; o.firstReturned > number; o.firstReturned-- {
		o.returned.PushFront(Run{})
	}
	run := o.returned.At(number - o.firstReturned)
	*run = Run{r.Chunk, run.Mask | r.Mask}
}

// take is pop for a caller that has not measured the bodies.
func (o *order) take(r Run) Run {
	o.pop(r, r.Chunk.bodyBytes(r.Mask))
	return r
}

// takeOne removes the next message. The queue must not be empty.
func (o *order) takeOne() Run {
	r := o.head()
	r.Mask &= -r.Mask
	return o.take(r)
}
