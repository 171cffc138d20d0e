package queue

import (
	"cmp"
	"slices"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/timerwheel"
)

// Restore appends a page from an earlier run, which is in the log's current generation.
func (q *Queue) Restore(stored *store.Page) {
	p := &page{Page: *stored, queue: q, level: q.level(stored.First.Level), written: true, recovered: true}
	p.length, p.bytes, p.due = p.Length, p.Bytes, cmp.Or(p.Earliest, timerwheel.Never)
	p.addStub(nil)
	q.occupy(p.level)
	q.length, q.bytes, q.chunkCount = q.length+p.length, q.bytes+p.bytes, max(q.chunkCount, p.Last)
	q.host.holdPage(p)
	q.changed()
}

// load gives the chunks their bytes back, and first makes them again if the page is folded.
func (p *page) load(contents store.Contents) {
	contents.Chunks(func(number uint64, entries []store.Entry) {
		if p.stub != nil {
			p.unfold(number, entries)
		}
		if s := p.slot(number); s != nil && s.chunk != nil {
			s.chunk.fill(entries)
		}
	})
	if p.stub != nil {
		p.removeStub()
	}
	if p.alive == 0 {
		p.free()
		return
	}
	p.cached = p.queue.host.cache.PushBack(p)
}

func (p *page) unfold(number uint64, entries []store.Entry) {
	q, s := p.queue, slot{number: number}
	var mark store.Mark
	if m := p.Mark(number); m != nil {
		mark = *m
	}
	c := q.newChunk(p.level, number)
	for j := range entries {
		e := &entries[j]
		i, bit, persistent := e.Index, Mask(1)<<e.Index, q.keeps(e.Record.Flags())
		if s.written |= bit; Mask(mark.Gone)&bit != 0 || p.recovered && !persistent {
			continue
		}
		note := e.Note
		if i < len(mark.Returns) {
			note.Returns = max(note.Returns, mark.Returns[i])
		}
		redelivered := note.Returns > 0 || p.Suspect
		if t := (times{note.Deadline, note.Arrival}); t != (times{}) {
			lazily(&c.times)[i] = t
		}
		if redelivered {
			lazily(&c.returns)[i] = note.Returns
		}
		c.count, c.live = i+1, c.live|bit
		c.timed |= bitIf(note.Deadline != 0, bit)
		c.logged |= bitIf(persistent, bit)
		c.redelivered |= bitIf(redelivered, bit)
		q.length, q.bytes = q.length+1, q.bytes+int64(e.Record.BodySize())
	}
	if c.page, c.ready = p, c.live; c.live == 0 {
		c.recycle()
	} else {
		s.chunk = c
		p.alive++
		p.level.addFresh(c, p.stub)
	}
	p.slots = append(p.slots, s)
}

func bitIf(set bool, bit Mask) Mask {
	if set {
		return bit
	}
	return 0
}

// fill copies the live messages into a chunk that has no bytes.
func (c *Chunk) fill(entries []store.Entry) {
	entries = slices.DeleteFunc(entries, func(e store.Entry) bool { return c.live&(1<<e.Index) == 0 })
	size := 0
	for j := range entries {
		size += len(entries[j].Record)
	}
	c.allocate(size)
	var end uint32
	for j := range entries {
		e := &entries[j]
		m := message.Message{Record: e.Record}
		if e.Body != nil {
			m.Large = c.queue.host.Bodies.Append(nil, e.Body, len(e.Body))
		}
		c.offsets[e.Index] = end
		c.put(e.Index, &m)
		end = c.offsets[e.Index+1]
		m.Large.Release()
	}
}
