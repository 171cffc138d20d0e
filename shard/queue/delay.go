package queue

import (
	"container/heap"
	"math"
	"time"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/timerwheel"
)

const (
	// movesPerDispatch keeps a line that has fallen behind from holding up the sockets.
	movesPerDispatch = 2048
	// maxDue is how many runs may wait to be routed before the line waits too.
	maxDue = 4096
)

// delayLine is the order of the hidden queue behind a delayed exchange.
//
// A message waits out its delay a decimal digit at a time, the longest first: 3,250 ms is 3 s in one
// lane, 200 ms in the next and 50 ms in the last. Each lane is first in, first out, so it is logged,
// paged and recovered like any level, and only its head has to be in memory.
//
// A stay begins when the one before it was to end, however late that was. Moves are made in the order
// of those times, which keeps the lanes in order, and equal delays in the order of their publishes.
type delayLine struct {
	lanes   [math.MaxUint8 + 1]*lane
	next    laneHeap
	started bool
}

// enter has a level's lane be in the heap. key is for one that was empty.
func (d *delayLine) enter(l *level, key time.Duration) {
	if d.lanes[l.priority] == nil {
		d.lanes[l.priority] = &lane{level: l, key: timerwheel.Never}
	}
	if lane := d.lanes[l.priority]; lane.key == timerwheel.Never {
		lane.key = key
		heap.Push(&d.next, lane)
	}
}

// delay takes new messages.
func (q *Queue) delay(arrivals []Arrival) {
	q.refresh()
	now := q.host.Now
	behind := q.line.next.key(0) <= now
	for i := range arrivals {
		m := &arrivals[i].Message
		wait := message.Delay(m.Record.Properties())
		due := now + wait
		if behind { // it takes its turn in the lane that holds for no time
			wait = 0
		}
		q.hold(m, now, wait, due)
	}
	q.changed()
}

// hold puts a message in the lane for a wait that starts at from, and returns when it leaves that.
func (q *Queue) hold(m *message.Message, from, wait, due time.Duration) time.Duration {
	priority, stay := laneFor(wait)
	l := q.level(priority)
	c := q.tailFor(l, len(m.Record), 1)
	r := Run{c, 1 << c.count}
	c.put(c.count, m)
	lazily(&c.times)[c.count] = times{deadline: from + stay, arrival: due}
	c.count, c.live, c.timed = c.count+1, c.live|r.Mask, c.timed|r.Mask
	if q.keeps(m.Record.Flags()) {
		q.log(r)
	}
	q.push(r)
	q.line.enter(l, from+stay)
	return from + stay
}

// advance is dispatch for a delay line. Whatever makes it stop early also has it called again.
func (q *Queue) advance() {
	d, h := q.line, q.host
	if !d.started {
		for _, restored := range q.levels {
			if restored != nil {
				d.enter(restored, 0)
			}
		}
		d.started = true
	}
	// A move is one batch of the log, so it is safe with no sync.
	needsSync, moves := h.NeedsSync, 0
	for d.next.key(0) <= h.Now && q.dead.Len() < maxDue && !q.pagingLags() && !h.Stopping {
		l := d.next[0]
		if l.deadline() == l.key {
			if moves >= movesPerDispatch {
				q.changed()
				break
			}
			if !l.load() {
				break
			}
			moves += q.move(l.head(), min(h.Now, d.next.key(1), d.next.key(2)))
		}
		if l.key = l.deadline(); l.key == timerwheel.Never {
			heap.Pop(&d.next)
		} else {
			heap.Fix(&d.next, 0)
		}
	}
	h.NeedsSync = needsSync
	q.ConsiderPaging()
	q.reportLength(&h.totals.Delayed)
	if next := d.next.key(0); next > h.Now {
		q.wakeAt(next)
	} else {
		h.Wheel.Stop(&q.headTimer)
	}
}

// load reports whether the lane's head is in memory, and reads what will be needed.
func (l *lane) load() bool {
	c := l.head()
	if c.data == nil {
		c.page.fetch()
	}
	if c.page != nil && c.page != l.reading {
		l.reading = c.page
		c.readAhead()
	}
	return c.data != nil
}

// move takes the leading messages of a lane's head to their next lanes or, if they are due, out
// of the line. It returns their number.
func (q *Queue) move(c *Chunk, until time.Duration) int {
	var moved, due Mask
	for i := range c.ready.All() {
		t := c.times[i]
		if t.deadline > until {
			break
		}
		if t.deadline == t.arrival {
			due |= 1 << i
			continue
		}
		m := c.Message(i)
		moved, until = moved|1<<i, min(until, q.hold(&m, t.deadline, t.arrival-t.deadline, t.arrival))
	}
	if q.take(Run{c, moved | due}); due != 0 {
		q.bury(Run{c, due}, 0)
	}
	if moved != 0 {
		Run{c, moved}.release()
	}
	return (moved | due).Len()
}

// resumeLine follows the end of something that a delay line may have stopped for.
func (q *Queue) resumeLine() {
	if q.line != nil {
		q.changed()
	}
}
