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
			q.push(q.store(m, ttl, len(arrivals)-i))
			q.stale = true
		} else if !q.admit(m, ttl) && arrivals[i].Token != 0 {
			refusals = append(refusals, Refusal{arrivals[i].Token, q.Definition})
		}
	}
	q.count(Published, len(arrivals))
	q.changed()
	return refusals
}

// admit takes one message through every rule, and reports whether the queue accepted it.
func (q *Queue) admit(m *message.Message, ttl time.Duration) bool {
	q.refresh()
	if q.refuses(m.Record.BodySize()) {
		if q.settings.Overflow == topology.RejectPublishDLX {
			c, i := q.store(m, topology.Unlimited, 1)
			q.kill(Run{c, 1 << i}, dlx.MaxLen)
		}
		return false
	}
	q.push(q.store(m, ttl, 1))
	// A consumer that is waiting gets the message before any limit or deadline applies.
	q.stale = q.length > 1 || !q.serve(q.head(), -1)
	return true
}

// store copies a message to the tail of its level, and to the log if it is to survive a restart.
// About expected messages are arriving in all.
func (q *Queue) store(m *message.Message, ttl time.Duration, expected int) (*Chunk, int) {
	h, l := q.host, q.levelFor(m.Record.Priority())
	if l.tail == nil || !l.tail.fits(len(m.Record)) {
		q.addTail(l, len(m.Record), expected)
	}
	c, i := l.tail, l.tail.count
	c.put(i, m)
	c.count++
	c.live |= 1 << i
	if ttl != topology.Unlimited {
		c.timed |= 1 << i
		c.note(i).Deadline = h.Now + ttl
	}
	if q.quorum {
		q.lastArrival = max(q.lastArrival+1, h.Now)
		c.note(i).Arrival = q.lastArrival
	}
	if m.Record.Flags()&message.Persistent != 0 && q.Definition.Durable {
		if c.logged |= 1 << i; c.generation == 0 {
			h.holdChunk(c)
		}
		c.writeTo(h.Disk.Records(), c.id(), i)
		h.NeedsSync = true
	}
	return c, i
}

// addTail starts a chunk for a record of the given size and, perhaps, some more like it.
func (q *Queue) addTail(l *level, size, expected int) {
	if l.tail != nil {
		l.seal()
	}
	q.chunkCount++
	l.tail = q.newChunk(l, q.chunkCount)
	l.unpaged.insert(l.tail, nil)
	// Buffer sizes double, so asking for half gets one that those messages fill completely.
	count := min(max(2*expected, 4*l.lastCount), ChunkMessages)
	l.tail.offsets[0] = 0
	l.tail.allocate(max(size, min(size*count, maxChunkBytes)/2+1))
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

// overfull reports whether the queue is past a limit, and is to drop heads because of that.
func (q *Queue) overfull() bool {
	s := q.settings
	return (q.length > s.MaxLength || q.bytes > s.MaxBytes) && s.Overflow == topology.DropHead
}
