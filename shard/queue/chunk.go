package queue

import (
	"time"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/timerwheel"
)

const (
	maxChunkBytes = 64 << 10
	// chunkOverhead is about what a chunk takes beside its buffer and its large bodies.
	chunkOverhead = 768
)

// Chunk packs consecutive messages of one queue and priority into a buffer without pointers.
// A message stays in place from its arrival until it is settled, so delivering, requeueing and
// acknowledging only flip bits, and the chunk is freed with its last message.
//
// The queue's shard owns it. Whoever has been given a Handout may read those messages, from
// any core, until it settles them or says that they are Copied.
type Chunk struct {
	data []byte // nil while the messages are only on disk
	*layout
	// Most chunks need none of these. They are made on first use, and kept when the chunk is reused.
	bodies  *[ChunkMessages]*message.Body
	times   *[ChunkMessages]times
	returns *[ChunkMessages]uint32

	count       int
	live        Mask // not yet settled
	ready       Mask // waiting in its level
	lent        Mask // may be being read by a session
	redelivered Mask
	timed       Mask // has a deadline
	large       Mask // has an entry in bodies
	logged      Mask // persistent, in a durable queue

	queue  *Queue
	level  *level
	number uint64 // rises with each of the queue's chunks
	links  [2]links
	fresh  bool // in its level's list of that name

	memory     int
	page       *page
	generation uint32 // of the log file with its first message, until it is in a page; or 0
}

// layout is apart from its Chunk so that the stub of a folded page is small.
type layout struct {
	offsets   [ChunkMessages + 1]uint32
	bodySizes [ChunkMessages]uint32
}

// Message returns the i'th message.
func (c *Chunk) Message(i int) message.Message {
	m := message.Message{Record: c.data[c.offsets[i]:c.offsets[i+1]]}
	if m.Record.Flags()&message.Large != 0 {
		m.Large = c.bodies[i]
	}
	return m
}

// Returns says how often the i'th message, which is a redelivery, has come back.
func (c *Chunk) Returns(i int) int { return int(c.returns[i]) }

// Queue returns the queue that the chunk belongs to. It is for the queue's shard.
func (c *Chunk) Queue() *Queue { return c.queue }

func (c *Chunk) id() store.ChunkID {
	return store.ChunkID{Queue: c.queue.Definition.ID, Level: c.level.priority, Number: c.number}
}

// fits also limits the large bodies that a chunk refers to, since it is paged as a whole.
func (c *Chunk) fits(size int) bool {
	return c.count < ChunkMessages && int(c.offsets[c.count])+size <= len(c.data) && c.memory < store.PageSize
}

// enlarge makes room in a small chunk that no session is reading, which spares
// a queue of a few messages a second chunk. It reports whether it did.
func (c *Chunk) enlarge(size int) bool {
	const small = 2 << 10
	used, old := int(c.offsets[c.count]), c.data
	if used+size > small || c.lent != 0 || c.count == ChunkMessages || c.memory >= store.PageSize {
		return false
	}
	c.charge(-len(old) - chunkOverhead)
	c.allocate(used + size)
	copy(c.data, old[:used])
	c.queue.host.Buffers.Put(old)
	return true
}

// put copies in a message that fits as the i'th, right behind those before it.
func (c *Chunk) put(i int, m *message.Message) {
	i %= ChunkMessages
	start := c.offsets[i]
	c.offsets[i+1] = start + uint32(copy(c.data[start:], m.Record))
	c.bodySizes[i] = uint32(m.Record.BodySize())
	if m.Large != nil {
		c.putLarge(i, m.Large)
	}
}

func (c *Chunk) putLarge(i int, body *message.Body) {
	body.Retain()
	lazily(&c.bodies)[i] = body
	c.large |= 1 << i
	c.charge(cap(body.Bytes()))
}

// times are those of a store.Note.
type times struct{ deadline, arrival time.Duration }

// lazily returns an array, which it makes on first use.
func lazily[T any](array **[ChunkMessages]T) *[ChunkMessages]T {
	if *array == nil {
		*array = new([ChunkMessages]T)
	}
	return *array
}

func (c *Chunk) note(i int) (n store.Note) {
	if c.times != nil {
		n.Deadline, n.Arrival = c.times[i].deadline, c.times[i].arrival
	}
	if c.returns != nil {
		n.Returns = c.returns[i]
	}
	return n
}

// writeTo records messages in a log or a page.
func (c *Chunk) writeTo(b *store.Buffer, mask Mask) {
	id := c.id()
	var e store.Entry
	for i := range mask.All() {
		m := c.Message(i)
		if e.Index, e.Record, e.Body = i, m.Record, nil; m.Large != nil {
			e.Body = m.Large.Bytes()
		}
		e.Note = c.note(i)
		b.Message(id, &e, m.Large)
	}
}

// deadline returns that of the first message of m.
func (c *Chunk) deadline(m Mask) time.Duration {
	if m&-m&c.timed == 0 {
		return timerwheel.Never
	}
	return c.times[m.First()].deadline
}

// expired returns the leading messages of m whose deadlines have come.
func (c *Chunk) expired(m Mask, now time.Duration) (dead Mask) {
	for ; c.deadline(m) <= now; m &= m - 1 {
		dead |= m & -m
	}
	return dead
}

func (c *Chunk) bodyBytes(m Mask) (n int64) {
	for i := range m.All() {
		n += int64(c.bodySizes[i])
	}
	return n
}

// newChunk returns a chunk with no buffer yet.
func (q *Queue) newChunk(l *level, number uint64) *Chunk {
	c := q.host.chunks.Get()
	if c.layout == nil {
		c.layout = new(layout)
	}
	c.queue, c.level, c.number = q, l, number
	return c
}

// allocate gives the chunk a buffer of at least size bytes.
func (c *Chunk) allocate(size int) {
	c.data = c.queue.host.Buffers.Get(size)
	c.data = c.data[:cap(c.data)]
	c.charge(len(c.data) + chunkOverhead)
}

// charge changes the memory that the chunk accounts for.
func (c *Chunk) charge(n int) {
	q := c.queue
	c.memory, q.memory = c.memory+n, q.memory+n
	switch {
	case c.page == nil:
		q.unpaged, q.host.unpaged = q.unpaged+n, q.host.unpaged+n
	case !c.page.written:
		q.writing, q.host.writing = q.writing+n, q.host.writing+n
	default:
		q.host.cached += n
	}
}

// unload gives up the messages' bytes, and keeps their states.
func (c *Chunk) unload() {
	c.releaseBodies(c.large)
	c.queue.host.Buffers.Put(c.data)
	c.data = nil
	c.charge(-c.memory)
}

func (c *Chunk) releaseBodies(m Mask) {
	for i := range (m & c.large).All() {
		c.bodies[i].Release()
		c.bodies[i] = nil
	}
	c.large &^= m
}

// recycle ends a chunk that is in no list.
func (c *Chunk) recycle() {
	host := c.queue.host
	if c.unload(); c.times != nil {
		clear(c.times[:c.count])
	}
	if c.returns != nil {
		clear(c.returns[:c.count])
	}
	*c = Chunk{layout: c.layout, bodies: c.bodies, times: c.times, returns: c.returns}
	host.chunks.Put(c)
}

// release settles messages for good.
func (r Run) release() {
	c, q := r.Chunk, r.Chunk.queue
	if r.Mask&^c.live != 0 {
		panic("queue: message settled twice")
	}
	// A deleted queue needs no record: its deletion is synced before anything else is.
	if logged := r.Mask & c.logged; logged != 0 && !q.deleted {
		q.host.Disk.Records().Settled(c.id(), uint64(logged), c.bodyBytes(logged))
	}
	c.releaseBodies(r.Mask)
	if c.live &^= r.Mask; c.live != 0 {
		return
	}
	if c.level.tail == c {
		c.level.seal()
	}
	q.host.letGo(&c.generation)
	p := c.page
	if p == nil {
		c.level.unpaged.remove(c)
		c.recycle()
		return
	}
	number := c.number
	c.recycle()
	p.forget(number)
}
