package store

import (
	"cmp"
	"math/bits"
	"slices"
)

// loggedLevel is what a log says about one level of one queue.
type loggedLevel struct {
	pages  []*Page        // by number
	chunks []*loggedChunk // those in no page, by number
}

type levelID struct {
	queue uint64
	level uint8
}

func (id ChunkID) levelID() levelID { return levelID{id.Queue, id.Level} }

func (a levelID) compare(b levelID) int {
	return cmp.Or(cmp.Compare(a.queue, b.queue), cmp.Compare(a.level, b.level))
}

// loggedChunk has views of the log. With no live message it is only a place in its level.
type loggedChunk struct {
	number  uint64
	live    uint64
	entries []Entry
}

// replay is the state that one shard's log leads to. Records about chunks that it does not know
// are passed over: those had gone, or were recorded again later, before the log's first file.
type replay struct {
	levels   map[levelID]*loggedLevel
	segments func(number uint64) *segment
}

// apply replays one batch, and reports whether it was well formed.
func (r *replay) apply(payload []byte) bool {
	d := newDecoder(payload)
	for d.more() {
		k := kind(d.uint8())
		if k == kindPage {
			if p, number := d.page(); !d.bad {
				p.segment = r.segments(number)
				r.level(p.First).addPage(p)
			}
			continue
		}
		id := d.id()
		switch l := r.level(id); k {
		case kindMessages:
			l.addMessages(id.Number, &d)
		case kindSettled:
			l.settle(id.Number, d.uint64(), d.int64())
		case kindReturned:
			for mask, returns := d.uint64(), d.uint32(); mask != 0; mask &= mask - 1 {
				l.setReturns(id.Number, bits.TrailingZeros64(mask), returns)
			}
		case kindPageDropped:
			if p := l.page(id.Number); p != nil {
				p.Length = 0
			}
		default:
			d.bad = true
		}
	}
	return !d.bad
}

func (r *replay) level(id ChunkID) *loggedLevel {
	l := r.levels[id.levelID()]
	if l == nil {
		l = new(loggedLevel)
		r.levels[id.levelID()] = l
	}
	return l
}

func (l *loggedLevel) findChunk(number uint64) (int, bool) {
	return slices.BinarySearchFunc(l.chunks, number, func(c *loggedChunk, n uint64) int { return cmp.Compare(c.number, n) })
}

// findPage returns the first page that does not end before the chunk.
func (l *loggedLevel) findPage(number uint64) int {
	i, _ := slices.BinarySearchFunc(l.pages, number, func(p *Page, n uint64) int { return cmp.Compare(p.Last, n) })
	return i
}

// page returns the page that has the chunk, or nil.
func (l *loggedLevel) page(number uint64) *Page {
	if i := l.findPage(number); i < len(l.pages) && l.pages[i].First.Number <= number {
		return l.pages[i]
	}
	return nil
}

func (l *loggedLevel) addMessages(number uint64, d *decoder) {
	i, found := l.findChunk(number)
	if !found {
		l.chunks = slices.Insert(l.chunks, i, &loggedChunk{number: number})
	}
	c := l.chunks[i]
	known := len(c.entries)
	c.entries = d.entries(c.entries)
	for j := known; j < len(c.entries); j++ {
		if !d.require(j == 0 || c.entries[j-1].Index < c.entries[j].Index) {
			c.entries = c.entries[:j]
			return
		}
		c.live |= 1 << c.entries[j].Index
	}
}

func (l *loggedLevel) addPage(p *Page) {
	for i, _ := l.findChunk(p.First.Number); i < len(l.chunks) && l.chunks[i].number <= p.Last; i++ {
		l.chunks[i].live, l.chunks[i].entries = 0, nil
	}
	from := l.findPage(p.First.Number)
	to := from
	for to < len(l.pages) && l.pages[to].First.Number <= p.Last {
		to++
	}
	l.pages = slices.Replace(l.pages, from, to, p)
}

func (l *loggedLevel) settle(number, mask uint64, bodyBytes int64) {
	if p := l.page(number); p != nil {
		m := p.addMark(number)
		p.Length -= int64(bits.OnesCount64(mask &^ m.Gone))
		p.Bytes -= bodyBytes
		m.Gone |= mask
	} else if i, found := l.findChunk(number); found {
		if l.chunks[i].live &^= mask; l.chunks[i].live == 0 {
			l.chunks[i].entries = nil
		}
	}
}

func (l *loggedLevel) setReturns(number uint64, index int, returns uint32) {
	if p := l.page(number); p != nil {
		p.addMark(number).SetReturns(index, returns)
	} else if i, found := l.findChunk(number); found {
		entries := l.chunks[i].entries
		if j := slices.IndexFunc(entries, func(e Entry) bool { return e.Index == index }); j >= 0 {
			entries[j].Note.Returns = returns
		}
	}
}

func (p *Page) addMark(number uint64) *Mark {
	if m := p.Mark(number); m != nil {
		return m
	}
	p.Marks = append(p.Marks, Mark{Number: number})
	return &p.Marks[len(p.Marks)-1]
}
