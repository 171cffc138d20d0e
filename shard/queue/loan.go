package queue

import "math"

// Loan is messages that a cursor has taken from the middle of their queue. Like unacknowledged
// ones, they are out of the reach of consumers, purges and deadlines. It ends with Remove or Restore.
type Loan struct {
	run      Run
	track    *track // nil if they come from a returned run
	returned int
}

// Take is for a visit. It takes the message that is being visited.
func (c *Cursor) Take() Loan {
	q, r := c.queue, c.sight.run
	q.length, q.bytes = q.length-1, q.bytes-r.Chunk.bodyBytes(r.Mask)
	if c.track == nil {
		q.removeReturned(c.returned, r.Mask)
	} else {
		r.Chunk.level.pop(r)
		q.vacate(r.Chunk.level)
	}
	q.changed()
	return Loan{r, c.track, c.returned}
}

// Extend adds next to l if they lie together, and reports whether it did.
func (l *Loan) Extend(next Loan) bool {
	return l.track == next.track && l.returned == next.returned && l.run.Extend(next.run)
}

// Remove removes the messages for good. It does nothing to the zero Loan.
func (l *Loan) Remove() {
	if l.run.Mask != 0 {
		l.run.release()
	}
}

// Restore makes the messages ready again, in their places and as they were.
func (l *Loan) Restore() {
	c, q := l.run.Chunk, l.run.Chunk.queue
	if q.deleted {
		l.run.release()
		return
	}
	q.length, q.bytes = q.length+int64(l.run.Mask.Len()), q.bytes+c.bodyBytes(l.run.Mask)
	q.changed()
	if l.track == nil {
		q.restoreReturned(l.returned, l.run)
		return
	}
	if c.ready == 0 {
		work := math.MaxInt // it is only as far as the cursor has gone during the loan
		before, _ := c.level.seek(&l.track.near, c.number, &work)
		c.level.addFresh(c, before)
		q.occupy(c.level)
	}
	c.ready |= l.run.Mask
}
