package queue

import "container/heap"

// level orders the ready messages of one priority. A chunk is in fresh or in requeued
// exactly while it has any.
type level struct {
	priority uint8
	// fresh lists chunks, oldest first, that have not run out of ready messages yet.
	fresh, lastFresh *Chunk
	// requeued holds chunks that did and have got some back. They are older than all in fresh.
	requeued chunkHeap

	tail      *Chunk // takes new messages
	lastCount int    // how many messages the previous tail took, to size the next
}

// head returns the chunk with the oldest ready message, or nil.
func (l *level) head() *Chunk {
	if len(l.requeued) > 0 {
		return l.requeued[0]
	}
	return l.fresh
}

// pushFresh lists the tail, which is about to get its only ready message.
func (l *level) pushFresh(c *Chunk) {
	if l.fresh == nil {
		l.fresh = c
	} else {
		l.lastFresh.next = c
	}
	l.lastFresh = c
}

// requeue makes messages ready again, in their original places.
func (l *level) requeue(r Run) {
	if r.Chunk.ready == 0 {
		heap.Push(&l.requeued, r.Chunk)
	}
	r.Chunk.ready |= r.Mask
}

// pop removes ready messages of the head chunk.
func (l *level) pop(r Run) {
	c := r.Chunk
	switch c.ready &^= r.Mask; {
	case c.ready != 0:
	case len(l.requeued) > 0:
		heap.Pop(&l.requeued)
	default:
		l.fresh, c.next = c.next, nil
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
