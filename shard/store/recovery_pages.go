package store

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
)

// placement gives the shard of a queue that still exists.
type placement func(queue uint64) (shard int, exists bool)

// readMessages finds the pages of the queues that exist. If write is set, it makes pages of what is
// only in the logs, so that a new run starts with nothing else. It holds one log in memory at a time.
func (r *recovery) readMessages(place placement, write bool) error {
	for log := 1; log <= r.manifest.shards; log++ {
		state := replay{levels: make(map[levelID]*loggedLevel), segments: r.segment}
		if err := r.replayLog(log, state.apply); err != nil {
			return err
		}
		for _, id := range slices.SortedFunc(maps.Keys(state.levels), levelID.compare) {
			if _, exists := place(id.queue); !exists {
				continue
			}
			if err := r.collect(id, state.levels[id], write); err != nil {
				return err
			}
		}
		if err := r.flushSegment(); err != nil {
			return err
		}
	}
	return nil
}

func (r *recovery) segment(number uint64) *segment {
	if r.segments[number] == nil {
		r.segments[number] = &segment{file: &segmentFile{number: number, durable: true}}
	}
	return r.segments[number]
}

func (r *recovery) collect(id levelID, l *loggedLevel, write bool) error {
	start := len(r.pages)
	for _, p := range l.pages {
		if p.Length <= 0 {
			continue
		}
		// Reading the backlog would make a start slow, so only its presence is checked. Check reads it all.
		if err := r.checkPresent(p); err != nil && !r.tolerant {
			return err
		}
		r.pages = append(r.pages, p)
	}
	if write {
		if err := r.pageOut(id, l); err != nil {
			return err
		}
	} else {
		for _, c := range l.chunks {
			r.unpaged[id.queue] += int64(bits.OnesCount64(c.live))
		}
	}
	slices.SortFunc(r.pages[start:], func(a, b *Page) int { return cmp.Compare(a.First.Number, b.First.Number) })
	for _, p := range r.pages[start:] {
		p.Suspect = p.Suspect || !r.manifest.clean || len(r.damage) > 0
	}
	return nil
}

// checkPresent goes by the files that were found, since a new segment may have the number of a missing one.
func (r *recovery) checkPresent(p *Page) error {
	number := p.segment.file.number
	name := segmentName(number)
	switch size, found := r.files[name]; {
	case p.segment != r.segments[number]: // a new page
	case !found:
		return damage(r.fs, name, "it is missing")
	case size < p.offset+p.size:
		return damage(r.fs, name, "it is cut short at byte %d", size)
	}
	return nil
}

// pageOut makes pages of a level's logged chunks. Segments may have been finished out of order,
// so such chunks can lie between pages, and a new page must not span an old one.
func (r *recovery) pageOut(id levelID, l *loggedLevel) error {
	var p *Page
	end := func() error {
		r.writer.EndPage(p)
		r.pages, p = append(r.pages, p), nil
		if r.writer.Size() < SegmentSize {
			return nil
		}
		return r.flushSegment()
	}
	for _, c := range l.chunks {
		if c.live == 0 {
			continue
		}
		if p != nil && (r.writer.PageSize() >= PageSize || l.findPage(c.number) != l.findPage(p.Last)) {
			if err := end(); err != nil {
				return err
			}
		}
		chunk := ChunkID{id.queue, id.level, c.number}
		if p == nil {
			if p = (&Page{First: chunk}); r.writer.segment == nil {
				r.store.beginSegment(&r.writer)
			}
		}
		p.Last = c.number
		for i := range c.entries {
			if e := &c.entries[i]; c.live&(1<<e.Index) != 0 {
				r.writer.Message(chunk, e, nil)
				p.Count(e.Record.BodySize(), e.Note.Deadline)
			}
		}
	}
	if p != nil {
		return end()
	}
	return nil
}

func (r *recovery) flushSegment() error {
	if r.writer.segment == nil {
		return nil
	}
	defer r.writer.reset()
	r.made = append(r.made, segmentName(r.writer.segment.file.number))
	return r.writer.write(r.fs)
}
