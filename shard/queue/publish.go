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

// Retained is a bit of a Token, which no sender's count reaches. It says that the
// sender keeps the message if it is refused, so that it must not be dead-lettered too.
const Retained = 1 << 47

// Refusal says that a queue was too full for a message.
type Refusal struct {
	Token uint64
	Queue *topology.Queue
}

// Publish copies messages into the queue, and appends those that it refuses to refusals.
func (q *Queue) Publish(arrivals []Arrival, refusals []Refusal) []Refusal {
	if q.line != nil {
		q.delay(arrivals)
		q.ConsiderPaging()
		return refusals
	}
	q.count(Published, len(arrivals))
	for len(arrivals) > 0 {
		// A waiting consumer gets messages as they come, not sorted by priority.
		if first := arrivals[0].Record; !q.stepwise && q.ttl(first) != 0 && (first.Priority() == 0 || q.first == nil) {
			run := q.store(arrivals)
			q.push(run)
			q.stale, arrivals = true, arrivals[run.Mask.Len():]
			continue
		}
		if !q.admit(arrivals[:1]) && arrivals[0].Token != 0 {
			refusals = append(refusals, Refusal{arrivals[0].Token, q.Definition})
		}
		arrivals = arrivals[1:]
	}
	q.changed()
	q.ConsiderPaging()
	return refusals
}

func (q *Queue) ttl(r message.Record) time.Duration {
	if r.Flags()&message.Expires == 0 {
		return q.settings.MessageTTL
	}
	return min(q.settings.MessageTTL, r.TTL())
}

// admit takes one message through every rule, and reports whether the queue accepted it.
func (q *Queue) admit(one []Arrival) bool {
	q.refresh()
	if q.refuses(one[0].Record.BodySize()) {
		if q.settings.Overflow == topology.RejectPublishDLX && one[0].Token&Retained == 0 {
			q.kill(q.store(one), dlx.MaxLen)
		}
		return false
	}
	q.push(q.store(one))
	// A consumer that is waiting gets the message before any limit or deadline applies.
	q.stale = q.length > 1 || !q.serve(q.head(), -1)
	return true
}

// store copies the first message to the tail of its level, and with it those that follow, as
// long as they fit and need no other treatment: the same priority, flags and time to live.
func (q *Queue) store(arrivals []Arrival) Run {
	first := arrivals[0].Record
	c, traits, ttl := q.tailFor(q.levelFor(first.Priority()), len(first), len(arrivals)), first.Traits(), q.ttl(first)
	start := c.count
	for i := range arrivals {
		m := &arrivals[i].Message
		if i > 0 && (!c.fits(len(m.Record)) || m.Record.Traits() != traits || traits.Flags&message.Expires != 0 && q.ttl(m.Record) != ttl) {
			break
		}
		c.put(c.count, m)
		c.count++
	}
	run := Run{c, (1<<(c.count-start) - 1) << start}
	if c.live |= run.Mask; ttl != topology.Unlimited || q.quorum {
		q.stamp(run, ttl)
	}
	if q.keeps(traits.Flags) {
		q.log(run)
	}
	return run
}

// keeps reports whether a message is to survive a restart. In a quorum queue all do, whatever their delivery mode.
func (q *Queue) keeps(flags message.Flags) bool {
	return q.quorum || flags&message.Persistent != 0 && q.Definition.Durable
}

// stamp notes when new messages came and when they expire.
func (q *Queue) stamp(r Run, ttl time.Duration) {
	var deadline time.Duration
	if ttl != topology.Unlimited {
		r.Chunk.timed, deadline = r.Chunk.timed|r.Mask, q.host.Now+ttl
	}
	all := lazily(&r.Chunk.times)
	for i := range r.Mask.All() {
		if all[i].deadline = deadline; q.quorum {
			q.lastArrival = max(q.lastArrival+1, q.host.Now)
			all[i].arrival = q.lastArrival
		}
	}
}

// log records new messages that are to survive a restart.
func (q *Queue) log(r Run) {
	c, h := r.Chunk, q.host
	if c.logged |= r.Mask; c.generation == 0 {
		h.holdChunk(c)
	}
	c.writeTo(h.Disk.Records(), r.Mask)
	h.NeedsSync = true
}

// tailFor returns a chunk with room for a record of the given size and, perhaps, some more like it.
func (q *Queue) tailFor(l *level, size, expected int) *Chunk {
	if l.tail == nil || !l.tail.fits(size) && !l.tail.enlarge(size) {
		q.addTail(l, size, expected)
	}
	return l.tail
}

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
