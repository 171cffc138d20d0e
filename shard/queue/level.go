package queue

import "container/heap"

// level orders the messages of one priority. A chunk is in fresh or in requeued exactly while
// it has any that are ready.
type level struct {
	priority uint8
	// fresh lists chunks, oldest first.
	fresh chunkList
	// requeued holds chunks that ran out of ready messages and got some back, until a cursor lists them.
	requeued chunkHeap
	// unpaged lists the chunks that are in no page, oldest first, whatever their messages' states.
	unpaged chunkList

	tail      *Chunk // takes new messages
	lastCount int    // how many messages the previous tail took, to size the next

	tracks []*track // of the open cursors
}

func newLevel(priority uint8) *level { return &level{priority: priority, unpaged: chunkList{by: 1}} }

// head returns the chunk with the oldest ready message, or nil.
func (l *level) head() *Chunk {
	if len(l.requeued) > 0 && (l.fresh.first == nil || l.requeued[0].number < l.fresh.first.number) {
		return l.requeued[0]
	}
	return l.fresh.first
}

// seal makes the next message start a new chunk.
func (l *level) seal() { l.tail, l.lastCount = nil, l.tail.count }

// addFresh lists c before another chunk, or last if that is nil.
func (l *level) addFresh(c, before *Chunk) {
	c.fresh = true
	l.fresh.insert(c, before)
}

func (l *level) removeFresh(c *Chunk) {
	for _, track := range l.tracks {
		track.letGo(c)
	}
	c.fresh = false
	l.fresh.remove(c)
}

// requeue makes messages ready again, in their original places.
func (l *level) requeue(r Run) {
	if r.Chunk.ready == 0 {
		heap.Push(&l.requeued, r.Chunk)
	}
	r.Chunk.ready |= r.Mask
}

// pop removes ready messages of the head chunk, or of one in fresh.
func (l *level) pop(r Run) {
	c := r.Chunk
	switch c.ready &^= r.Mask; {
	case c.ready != 0:
	case c.fresh:
		l.removeFresh(c)
	default:
		heap.Pop(&l.requeued)
	}
}

type links struct{ prev, next *Chunk }

// chunkList is a doubly linked list through one of the chunks' pairs of links.
type chunkList struct {
	first, last *Chunk
	by          uint8
}

func (l *chunkList) next(c *Chunk) *Chunk { return c.links[l.by].next }
func (l *chunkList) prev(c *Chunk) *Chunk { return c.links[l.by].prev }

func (l *chunkList) insert(c, before *Chunk) {
	after := l.last
	if before != nil {
		after = before.links[l.by].prev
	}
	l.join(after, c)
	l.join(c, before)
}

func (l *chunkList) remove(c *Chunk) {
	l.join(c.links[l.by].prev, c.links[l.by].next)
	c.links[l.by] = links{}
}

func (l *chunkList) join(a, b *Chunk) {
	if a == nil {
		l.first = b
	} else {
		a.links[l.by].next = b
	}
	if b == nil {
		l.last = a
	} else {
		b.links[l.by].prev = a
	}
}

type chunkHeap []*Chunk

func (h chunkHeap) Len() int           { return len(h) }
func (h chunkHeap) Less(i, j int) bool { return h[i].number < h[j].number }
func (h chunkHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *chunkHeap) Push(c any)        { *h = append(*h, c.(*Chunk)) }

func (h *chunkHeap) Pop() any {
	last := len(*h) - 1
	c := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return c
}
