package queue

import (
	"cmp"
	"container/list"
	"slices"
	"time"

	"github.com/warrenmq/warren/shard/store"
)

// page is consecutive chunks of one level that have a copy in a segment, so that their memory can be
// given up. If all their messages are simply waiting, the chunks go altogether: the page is
// folded, and a stub keeps its place in the level. Otherwise they keep their states and lose their bytes.
type page struct {
	store.Page
	queue *Queue
	level *level

	slots []slot // unless folded
	alive int    // slots that still have a chunk

	// While folded.
	stub          *Chunk
	length, bytes int64
	due           time.Duration // no later than the first message's deadline

	written    bool
	recovered  bool // from an earlier run, so its transient messages are gone
	freed      bool
	cached     *list.Element // in host.cache while its bytes are in memory
	generation uint32        // of the log file that has its record, or 0

	loading bool
	waiters []func()
	err     error
}

// slot is one chunk of a page.
type slot struct {
	number  uint64
	written Mask
	chunk   *Chunk // nil once its messages have gone
}

func (c *Chunk) folded() bool { return c.layout == nil }

func (p *page) slot(number uint64) *slot {
	i, found := slices.BinarySearchFunc(p.slots, number, func(s slot, n uint64) int { return cmp.Compare(s.number, n) })
	if !found {
		return nil
	}
	return &p.slots[i]
}

// forget notes that one of the page's chunks has been freed.
func (p *page) forget(number uint64) {
	p.slot(number).chunk = nil
	if p.alive--; p.alive == 0 && p.written {
		p.free()
	}
}

func (p *page) free() {
	h := p.queue.host
	p.freed, p.slots = true, nil
	h.uncache(p)
	h.letGo(&p.generation)
	h.Disk.Free(&p.Page)
}

// describe brings the stored description up to date with the chunks.
func (p *page) describe() {
	if p.stub != nil {
		return
	}
	p.Length, p.Bytes, p.Earliest, p.Marks = 0, 0, 0, nil
	for _, s := range p.slots {
		mark := store.Mark{Number: s.number, Gone: uint64(s.written)}
		if c := s.chunk; c != nil {
			mark.Gone &^= uint64(c.live)
			for i := range (c.live & c.logged).All() {
				p.Count(int(c.bodySizes[i]), c.note(i).Deadline)
			}
			for i := range (c.live & c.redelivered).All() {
				mark.SetReturns(i, c.returns[i])
			}
		}
		if mark.Gone != 0 || mark.Returns != nil {
			p.Marks = append(p.Marks, mark)
		}
	}
}

// record puts the page in the log, if recovery needs it. Earlier records of it no longer matter.
func (p *page) record() {
	h := p.queue.host
	held := p.generation != 0
	h.letGo(&p.generation)
	for _, s := range p.slots {
		if s.chunk != nil {
			held = held || s.chunk.generation != 0
			h.letGo(&s.chunk.generation)
		}
	}
	if !held || p.queue.deleted {
		return
	}
	if p.describe(); p.Length > 0 {
		h.Disk.Records().Page(&p.Page)
		h.holdPage(p)
	}
}

// waiting reports whether all of the page's messages are ready, and in their level's list.
func (p *page) waiting() bool {
	return !slices.ContainsFunc(p.slots, func(s slot) bool {
		return s.chunk != nil && (!s.chunk.fresh || s.chunk.ready != s.chunk.live)
	})
}

// awaitsRival reports whether the page has the head of one level of a quorum queue while that
// of the other is being read. Choosing between them takes both, so they must not evict each other.
func (p *page) awaitsRival() bool {
	q := p.queue
	if !q.quorum || q.occupied[0] != 0b11 {
		return false
	}
	own, rival := p.level.head(), q.levels[1-p.level.priority].head()
	return own.page == p && rival.page != nil && rival.page.loading
}

// evict gives up the page's memory, unless a session may be reading it or its queue is about to.
func (p *page) evict() (evicted bool) {
	if p.awaitsRival() || slices.ContainsFunc(p.slots, func(s slot) bool { return s.chunk != nil && s.chunk.lent&s.chunk.live != 0 }) {
		return false
	}
	if p.queue.host.uncache(p); p.waiting() {
		p.fold()
		return true
	}
	for _, s := range p.slots {
		if s.chunk != nil {
			s.chunk.unload()
		}
	}
	return true
}

func (p *page) fold() {
	p.describe()
	p.length, p.bytes = 0, 0
	for _, s := range p.slots {
		c := s.chunk
		if c == nil {
			continue
		}
		if p.stub == nil {
			p.addStub(c)
			p.due = c.deadline(c.ready)
		}
		p.length += int64(c.ready.Len())
		p.bytes += c.bodyBytes(c.ready)
		p.level.removeFresh(c)
		c.recycle()
	}
	p.slots, p.alive = nil, 0
}

func (p *page) addStub(before *Chunk) {
	p.stub = &Chunk{queue: p.queue, level: p.level, number: p.First.Number, page: p, ready: 1}
	p.level.addFresh(p.stub, before)
	p.queue.folded++
}

// removeStub takes a folded page's messages out of their queue.
func (p *page) removeStub() {
	q := p.queue
	p.level.removeFresh(p.stub)
	p.stub = nil
	q.folded--
	q.length, q.bytes = q.length-p.length, q.bytes-p.bytes
	q.vacate(p.level)
}

// drop discards a folded page unread.
func (p *page) drop() {
	if p.removeStub(); p.generation != 0 && !p.queue.deleted {
		p.queue.host.Disk.Records().PageDropped(&p.Page)
	}
	p.free()
}
