package queue

import (
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/topology"
)

// Arrival is a message on its way into a queue.
type Arrival struct {
	message.Message
	// Token identifies it to its sender if a queue refuses it. With 0, the sender is not told.
	Token uint64
}

// Refusal says that a queue was too full for a message.
type Refusal struct {
	Token uint64
	Queue *topology.Queue
}

// Publish copies messages into the queue, and appends those that it refuses to refusals.
func (q *Queue) Publish(arrivals []Arrival, refusals []Refusal) []Refusal {
	for i := range arrivals {
		m, ttl := &arrivals[i].Message, q.settings.MessageTTL
		if m.Record.Flags()&message.Expires != 0 {
			ttl = min(ttl, m.Record.TTL())
		}
		// A waiting consumer gets messages as they come, not sorted by priority.
		if !q.stepwise && ttl != 0 && (m.Record.Priority() == 0 || q.first == nil) {
			q.enqueue(m, ttl, len(arrivals)-i)
			q.stale = true
		} else if !q.admit(m, ttl) && arrivals[i].Token != 0 {
			refusals = append(refusals, Refusal{arrivals[i].Token, q.Definition})
		}
	}
	q.changed()
	return refusals
}

// admit takes one message through every rule, and reports whether the queue accepted it.
func (q *Queue) admit(m *message.Message, ttl time.Duration) bool {
	q.refresh()
	if q.refuses(m.Record.BodySize()) {
		if q.settings.Overflow == topology.RejectPublishDLX {
			c, i := q.store(m, 1)
			q.kill(Run{c, 1 << i}, dlx.MaxLen)
		}
		return false
	}
	q.enqueue(m, ttl, 1)
	// A consumer that is waiting gets the message before any limit or deadline applies.
	q.stale = q.length > 1 || !q.serve(q.head(), -1)
	return true
}

// store copies a message to the tail of its level. About expected messages are arriving in all.
func (q *Queue) store(m *message.Message, expected int) (*Chunk, int) {
	l := q.levelOf(m.Record.Priority())
	c := l.tail
	if c == nil || !c.fits(len(m.Record)) {
		if c != nil {
			l.lastCount = c.count
		}
		c = q.host.newChunk(len(m.Record), max(2*expected, 4*l.lastCount))
		q.chunkCount++
		c.queue, c.level, c.number, l.tail = q, l, q.chunkCount, c
	}
	return c, c.add(m)
}

func (q *Queue) enqueue(m *message.Message, ttl time.Duration, expected int) {
	c, i := q.store(m, expected)
	q.push(c, i, m.Record.BodySize())
	if ttl != topology.Unlimited {
		c.timed |= 1 << i
		c.note(i).deadline = q.host.Now + ttl
	}
}

// refuses reports whether the overflow mode turns away a body of that size.
func (q *Queue) refuses(bodySize int) bool {
	s := q.settings
	switch {
	case s.Overflow == topology.DropHead:
		return false
	case !q.quorum:
		return q.length >= s.MaxLength || q.bytes+int64(bodySize) > s.MaxBytes
	}
	// A quorum queue refuses once it is over a limit, and until it is down to four fifths.
	length, bytes := q.length+q.owedLength, q.bytes+q.owedBytes
	if q.blocked {
		q.blocked = float64(length) > 0.8*float64(s.MaxLength) || float64(bytes) > 0.8*float64(s.MaxBytes)
	} else {
		q.blocked = length > s.MaxLength || bytes > s.MaxBytes
	}
	return q.blocked
}

// trim drops heads until the queue is within its limits, if that is its overflow mode.
func (q *Queue) trim() {
	s := q.settings
	for (q.length > s.MaxLength || q.bytes > s.MaxBytes) && s.Overflow == topology.DropHead {
		q.kill(q.takeOne(), dlx.MaxLen)
	}
}
