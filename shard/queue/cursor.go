package queue

import (
	"fmt"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame/message"
)

const (
	// maxCursors are open on one queue. Each adds to the cost of emptying a chunk.
	maxCursors = 32

	// A step's work, in units of about one cache miss: a node of a list, or that many bytes of a record.
	workPerStep    = 4096
	workPerMessage = 4
	bytesPerWork   = 128
)

// Cursor walks, in the order of delivery, over the ready messages that its queue had when it was
// opened. It moves in short steps, between which anything may happen to the queue.
type Cursor struct {
	// Length is the number of ready messages at the start, and Position the number passed since.
	Length, Position int64
	// Ended says that nothing is left to pass.
	Ended bool

	queue *Queue
	skip  int64
	work  int // that is left of this step

	tracks []*track // by priority, as the levels are
	ahead  []*track // those that have not ended, highest priority first
	turn   int      // as in order

	// In a quorum queue's returned runs, which come first: the next, what has been passed of it, and the end.
	returned, returnedEnd int
	returnedPassed        Mask

	// Of the run that next has found.
	track *track // nil if it is a returned one
	page  *page
	mixed bool // its place depends on another level's messages

	fetched []*page // read for the cursor's sake
	sight   Sight
}

// Sight is the message that a cursor has just passed. It is valid during the visit.
type Sight struct {
	message.Message
	Redelivered bool
	// Deadline is in Unix time, or 0.
	Deadline time.Duration

	run Run
}

// Open returns a cursor that starts after the given number of messages. It does not count as use.
func (q *Queue) Open(skip int64) (*Cursor, error) {
	if q.cursors == maxCursors {
		return nil, fmt.Errorf("%s has %d peeks and replays under way already", q.Definition.Resource(), maxCursors)
	}
	q.cursors++
	c := &Cursor{Length: int64(q.Len()), queue: q, skip: skip, tracks: make([]*track, len(q.levels))}
	c.turn, c.returned, c.returnedEnd = q.turn, q.firstReturned, q.firstReturned+q.returned.Len()
	for priority, l := range slices.Backward(q.levels) {
		if l != nil {
			c.tracks[priority] = q.newTrack(l)
			c.ahead = append(c.ahead, c.tracks[priority])
		}
	}
	return c, nil
}

// Close ends a cursor, all of whose loans must have ended.
func (c *Cursor) Close() {
	c.ahead, c.page = nil, nil
	c.tidy()
	for _, n := range c.tracks {
		if n != nil {
			n.level.tracks = slices.DeleteFunc(n.level.tracks, func(other *track) bool { return other == n })
		}
	}
	c.queue.cursors--
}

// Step visits the next messages until visit returns false or the step's work is used up. If it
// comes to some that must be read first, it reports so, and calls again once they have been.
func (c *Cursor) Step(visit func(*Sight) bool, again func()) (reading bool, err error) {
	c.queue.refresh()
	defer c.tidy()
	for c.work = workPerStep; c.work > 0; c.work-- {
		r, ok := c.next()
		if !ok {
			break
		}
		if c.page = r.Chunk.page; c.skipOver(r) {
			continue
		}
		if r.Chunk.data == nil {
			err = c.fetch(again)
			return err == nil, err
		}
		if !c.show(r, visit) {
			break
		}
	}
	return false, nil
}

// next returns the next messages that share a chunk, or the stub of
// a folded page. It fails at the end, and if it runs out of work.
func (c *Cursor) next() (_ Run, ok bool) {
	q := c.queue
	c.track, c.mixed = nil, false
	if c.returned < q.firstReturned {
		c.returned, c.returnedPassed = q.firstReturned, 0
	}
	for ; c.returned < c.returnedEnd; c.returned, c.returnedPassed = c.returned+1, 0 {
		if c.work--; c.work < 0 {
			return Run{}, false
		}
		r := *q.returned.At(c.returned - q.firstReturned)
		if r.Mask &^= c.returnedPassed; r.Mask != 0 {
			if r.Mask = c.trackOf(r.Chunk).present(r); r.Mask != 0 {
				return r, true
			}
		}
	}
	for ; len(c.ahead) > 0; c.ahead = c.ahead[1:] {
		c.track = c.ahead[0]
		switch r, ok := c.track.front(&c.work); {
		case r.Mask != 0 && q.quorum && len(c.ahead) == 2:
			return c.interleave(r)
		case r.Mask != 0 || !ok:
			return r, ok
		}
	}
	c.Ended = true
	return Run{}, false
}

func (c *Cursor) trackOf(chunk *Chunk) *track { return c.tracks[chunk.level.priority] }

// interleave chooses between a quorum queue's two levels, as order.head does. It
// remembers their times of arrival, so that it never needs two pages at once.
func (c *Cursor) interleave(high Run) (_ Run, ok bool) {
	normal, ok := c.ahead[1].front(&c.work)
	if normal.Mask == 0 {
		if ok {
			c.ahead = c.ahead[:1]
		}
		return high, ok
	}
	chosen := high
	if c.mixed = true; c.turn == 2 {
		for i, r := range [...]Run{high, normal} {
			if n := c.ahead[i]; n.arrival == 0 {
				if r.Chunk.folded() {
					return r, true
				}
				n.arrival = r.Chunk.times[r.Mask.First()].arrival
			}
		}
		if c.ahead[1].arrival < c.ahead[0].arrival {
			chosen, c.track = normal, c.ahead[1]
		}
	}
	return Run{chosen.Chunk, chosen.Mask & -chosen.Mask}, true
}

// skipOver passes what it can of the messages that are to be skipped, unread, and reports whether it did.
func (c *Cursor) skipOver(r Run) bool {
	if c.skip <= c.Position {
		return false
	}
	if !r.Chunk.folded() {
		c.pass(r.Mask.Leading(c.skip - c.Position))
		return true
	}
	p := r.Chunk.page
	if c.mixed || c.Position+p.length > c.skip || !c.track.untouched(r.Chunk) {
		return false
	}
	c.Position += p.length
	c.track.number, c.track.passed = p.Last+1, 0
	return true
}

// pass moves on past a leading part of what next returned.
func (c *Cursor) pass(m Mask) {
	c.Position += int64(m.Len())
	if c.track == nil {
		c.returnedPassed |= m.Through()
		return
	}
	c.track.passed |= m.Through()
	c.track.arrival, c.turn = 0, (c.turn+m.Len())%3
}

// show reports whether the step may go on.
func (c *Cursor) show(r Run, visit func(*Sight) bool) bool {
	for i := range r.Mask.All() {
		bit := Mask(1) << i
		c.pass(bit)
		c.sight = Sight{r.Chunk.Message(i), r.Chunk.redelivered&bit != 0, r.Chunk.note(i).Deadline, Run{r.Chunk, bit}}
		c.work -= workPerMessage + len(c.sight.Record)/bytesPerWork
		if !visit(&c.sight) || c.work <= 0 {
			return false
		}
	}
	return true
}
