package queue

import (
	"math"

	"github.com/warrenmq/warren/shard/store"
)

const (
	// backlogBytes is how much a queue holds before it starts to page, whatever the budget.
	backlogBytes = 32 << 20
	// fewMessages that have a consumer are no backlog, however large they are.
	fewMessages = 16
	// ownSegmentBytes is how much of one queue is worth a file of its own. Smaller amounts share
	// one, so that the number of files follows the bytes and not the queues.
	ownSegmentBytes = 1 << 20
	// maxSegmentWrites are under way on one shard.
	maxSegmentWrites = 3
	// lagBytes is how far a queue's paging may fall behind before its publishers wait.
	lagBytes = (maxSegmentWrites + 1) * store.SegmentSize

	anyGeneration = math.MaxUint32
)

// pagingThreshold returns the unpaged memory at which the queue writes a segment.
func (q *Queue) pagingThreshold() int {
	limit := backlogBytes
	switch {
	case q.settings.Lazy:
		limit = ownSegmentBytes
	case q.length+q.unacked <= fewMessages && q.all.Len() > 0:
		return q.host.Budget / 2
	case q.folded > 0 && q.line == nil: // lanes fill side by side, and would get tiny pages
		limit = store.SegmentSize
	}
	return min(limit, q.host.Budget/4)
}

// Congested reports whether those who publish to the queue should wait for the disk.
func (q *Queue) Congested() bool {
	h := q.host
	return !h.Stopping && (q.pagingLags() || h.unpaged+h.writing > h.Budget)
}

func (q *Queue) pagingLags() bool { return q.unpaged+q.writing > q.pagingThreshold()+lagBytes }

// ConsiderPaging lists the queue for the paging that it may need, which Tend does. It follows
// growth, and whatever may have lowered the queue's threshold.
func (q *Queue) ConsiderPaging() {
	h := q.host
	if !q.holding {
		if q.holding = true; h.holders.Len() >= h.maxHolders {
			h.holders.Keep(func(q **Queue) bool {
				(*q).holding = (*q).unpaged > 0
				return (*q).holding
			})
			h.maxHolders = 2*h.holders.Len() + 64
		}
		h.holders.Push(q)
	}
	if !q.backlogged && q.unpaged >= q.pagingThreshold() {
		q.backlogged = true
		h.backlogs.Push(q)
	}
}

// Tend does the disk work that has come due: it pages backlogs, keeps memory within the budget and
// lets old log files go. It reports whether it could do more at once.
func (h *Host) Tend() (more bool) {
	if h.Stopping {
		h.endSegment()
		return false
	}
	for h.backlogs.Len() > 0 && h.canSpill() {
		q := h.backlogs.Pop()
		if q.backlogged = false; q.unpaged >= q.pagingThreshold() {
			q.spill(anyGeneration)
			q.ConsiderPaging()
		}
	}
	if h.unpaged > h.Budget/4*3 {
		for h.unpaged > h.Budget/4*3-store.SegmentSize && h.holders.Len() > 0 && h.canSpill() {
			q := h.holders.Pop()
			q.holding = false
			if q.spill(anyGeneration); q.unpaged > 0 {
				q.ConsiderPaging()
			}
		}
	}
	if more = h.cleanLog(); !more {
		h.endSegment()
	}
	for tries := h.cache.Len(); tries > 0 && h.cached+h.unpaged+h.writing > h.Budget; tries-- {
		if oldest := h.cache.Front(); !oldest.Value.(*page).evict() {
			h.cache.MoveToBack(oldest)
		}
	}
	return more || len(h.stale) > 0
}

func (h *Host) canSpill() bool { return h.segmentWrites < maxSegmentWrites }

// spill writes up to a segment of the queue's oldest chunks: those that recovery would look for in
// a log file up to the given generation, and all before them. It reports whether that was all.
func (q *Queue) spill(generation uint32) (done bool) {
	h, total := q.host, 0
	for _, l := range q.levels {
		if l == nil {
			continue
		}
		last, bytes := l.lastUnpaged(generation)
		if total += bytes; total >= ownSegmentBytes && h.segment != nil && h.segmentPages[0].queue != q {
			h.endSegment()
		}
		for last != nil && last.page == nil {
			if q.writePage(l, last.number); h.segment.Size() >= store.SegmentSize {
				h.endSegment()
				return false
			}
		}
	}
	if total >= ownSegmentBytes {
		h.endSegment()
	}
	return true
}

// lastUnpaged returns the last chunk that a spill is for, and the memory up to it.
func (l *level) lastUnpaged(generation uint32) (last *Chunk, bytes int) {
	total := 0
	for c := l.unpaged.first; c != nil && c.generation <= generation; c = l.unpaged.next(c) {
		if total += c.memory; c.generation != 0 || generation == anyGeneration {
			last, bytes = c, total
		}
	}
	return last, bytes
}

// writePage adds a page of the level's oldest unpaged chunks to the open segment.
func (q *Queue) writePage(l *level, through uint64) {
	h := q.host
	if h.segment == nil {
		h.segment = h.Disk.NewSegment()
	}
	p := &page{queue: q, level: l}
	p.First = l.unpaged.first.id()
	for c := l.unpaged.first; c != nil && c.number <= through && h.segment.PageSize() < store.PageSize; c = l.unpaged.first {
		if l.unpaged.remove(c); l.tail == c {
			l.seal()
		}
		c.writeTo(&h.segment.Buffer, c.live)
		memory := c.memory
		c.charge(-memory)
		c.page = p
		c.charge(memory)
		p.Last, p.slots = c.number, append(p.slots, slot{c.number, c.live, c})
	}
	p.alive = len(p.slots)
	p.describe()
	h.segment.EndPage(&p.Page)
	h.segmentPages = append(h.segmentPages, p)
}

// endSegment starts to write the open segment, if there is one.
func (h *Host) endSegment() {
	if h.segment != nil {
		h.segmentWrites++
		h.writeSegment(h.segment, h.segmentPages)
		h.segment, h.segmentPages = nil, nil
	}
}

func (h *Host) writeSegment(w *store.SegmentWriter, pages []*page) {
	h.Disk.WriteSegment(w, func(err error) {
		if err != nil {
			h.Log.Error("cannot page messages to disk; they stay in memory, and publishers wait", "error", err)
			h.later(func() { h.writeSegment(w, pages) })
			return
		}
		h.segmentWrites--
		for _, p := range pages {
			p.stored()
		}
	})
}

// stored follows the write of a page's segment.
func (p *page) stored() {
	q, memory := p.queue, 0
	for _, s := range p.slots {
		if s.chunk != nil {
			memory += s.chunk.memory
		}
	}
	q.writing, q.host.writing, q.host.cached = q.writing-memory, q.host.writing-memory, q.host.cached+memory
	q.resumeLine()
	if p.written = true; p.alive == 0 {
		p.free()
		return
	}
	p.record()
	p.cached = q.host.cache.PushBack(p)
	// What is at the head, or out, will be wanted or gone soon.
	if p.waiting() && (q.settings.Lazy || p.level.head().page != p) {
		p.evict()
	}
}

func (h *Host) uncache(p *page) {
	if p.cached != nil {
		h.cache.Remove(p.cached)
		p.cached = nil
	}
}
