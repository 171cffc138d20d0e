package queue

import (
	"iter"
	"math/bits"
	"time"

	"github.com/warrenmq/warren/frame/message"
)

const (
	// ChunkMessages is the most that a chunk holds, so that any set of its messages is one word.
	ChunkMessages = 64
	maxChunkBytes = 64 << 10
)

// Mask is a set of one chunk's messages: bit i stands for the i'th.
type Mask uint64

// Len returns the number of messages.
func (m Mask) Len() int { return bits.OnesCount64(uint64(m)) }

// First returns the index of the oldest message.
func (m Mask) First() int { return bits.TrailingZeros64(uint64(m)) % ChunkMessages }

// All yields the indexes, oldest first.
func (m Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := m; rest != 0 && yield(rest.First()); rest &= rest - 1 {
		}
	}
}

// Precedes reports whether all of m's messages are older than all of later's.
func (m Mask) Precedes(later Mask) bool { return m < later&-later }

// Chunk packs consecutive messages of one queue and priority into a buffer without pointers.
// A message stays in place from its arrival until it is settled, so delivering, requeueing and
// acknowledging only flip bits, and the chunk is freed with its last message.
//
// The queue's shard owns it. Whoever has been handed a Run may read those messages, from
// any core, until it settles them.
type Chunk struct {
	data    []byte
	offsets [ChunkMessages + 1]uint32
	bodies  *[ChunkMessages]*message.Body // kept, like notes, when the chunk is reused
	notes   *[ChunkMessages]note

	count       int
	live        Mask // not yet settled
	ready       Mask // waiting in its level
	redelivered Mask
	timed       Mask // has a deadline
	large       Mask // has an entry in bodies

	queue  *Queue
	level  *level
	number uint64 // rises with each of the queue's chunks
	next   *Chunk
}

// note is what a queue knows of a message beyond its record. Most messages need none.
type note struct {
	deadline time.Duration
	arrival  uint32 // orders the two levels of a quorum queue; wraps round
	returns  uint32
}

// Run is some messages of one chunk. It is the unit in which they are delivered and settled.
type Run struct {
	Chunk *Chunk
	Mask  Mask
}

// Extend adds next to r if that keeps their order, and reports whether it did.
func (r *Run) Extend(next Run) bool {
	if r.Chunk != next.Chunk || !r.Mask.Precedes(next.Mask) {
		return false
	}
	r.Mask |= next.Mask
	return true
}

// Message returns the i'th message.
func (c *Chunk) Message(i int) message.Message {
	m := message.Message{Record: c.record(i)}
	if m.Record.Flags()&message.Large != 0 {
		m.Large = c.bodies[i]
	}
	return m
}

// Returns says how often the i'th message, which is a redelivery, has come back.
func (c *Chunk) Returns(i int) int { return int(c.notes[i].returns) }

// Queue returns the queue that the chunk belongs to. It is for the queue's shard.
func (c *Chunk) Queue() *Queue { return c.queue }

func (c *Chunk) record(i int) message.Record { return c.data[c.offsets[i]:c.offsets[i+1]] }

func (c *Chunk) fits(size int) bool {
	return c.count < ChunkMessages && int(c.offsets[c.count])+size <= len(c.data)
}

// add copies in a message that fits, and returns its index.
func (c *Chunk) add(m *message.Message) int {
	i := c.count % ChunkMessages
	start := c.offsets[i]
	c.offsets[i+1] = start + uint32(copy(c.data[start:], m.Record))
	c.count++
	c.live |= 1 << i
	if m.Large != nil {
		if c.bodies == nil {
			c.bodies = new([ChunkMessages]*message.Body)
		}
		m.Large.Retain()
		c.bodies[i] = m.Large
		c.large |= 1 << i
	}
	return i
}

func (c *Chunk) note(i int) *note {
	if c.notes == nil {
		c.notes = new([ChunkMessages]note)
	}
	return &c.notes[i]
}

// expired returns the leading messages of m whose deadlines have come.
func (c *Chunk) expired(m Mask, now time.Duration) (dead Mask) {
	for ; m&-m&c.timed != 0 && c.notes[m.First()].deadline <= now; m &= m - 1 {
		dead |= m & -m
	}
	return dead
}

func (c *Chunk) bodyBytes(m Mask) (n int64) {
	for i := range m.All() {
		n += int64(c.record(i).BodySize())
	}
	return n
}

// newChunk returns an empty chunk for a record of the given size and, perhaps, some more like it.
func (h *Host) newChunk(size, expected int) *Chunk {
	// Buffer sizes double, so asking for half gets one that those messages fill completely.
	c := h.chunks.Get()
	c.data = h.Buffers.Get(max(size, min(size*min(expected, ChunkMessages), maxChunkBytes)/2+1))
	c.data = c.data[:cap(c.data)]
	return c
}

// release settles messages for good.
func (h *Host) release(r Run) {
	c := r.Chunk
	if r.Mask&^c.live != 0 {
		panic("queue: message settled twice")
	}
	for i := range (r.Mask & c.large).All() {
		c.bodies[i].Release()
		c.bodies[i] = nil
	}
	if c.live &^= r.Mask; c.live != 0 {
		return
	}
	if c.level.tail == c {
		c.level.tail, c.level.lastCount = nil, c.count
	}
	if c.notes != nil {
		clear(c.notes[:c.count])
	}
	h.Buffers.Put(c.data)
	c.data, c.queue, c.level = nil, nil, nil
	c.count, c.redelivered, c.timed, c.large = 0, 0, 0, 0
	h.chunks.Put(c)
}
