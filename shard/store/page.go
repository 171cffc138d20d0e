package store

import (
	"errors"
	"os"
	"sync/atomic"
	"time"
)

// PageSize is the size at which a page takes no more chunks. Pages are read whole, mostly into 256 KiB buffers.
const PageSize = 184 << 10

// Page is some consecutive chunks of one queue and level, written once to a segment.
// What has happened to their messages since then is in its Marks.
type Page struct {
	First ChunkID
	Last  uint64 // the number of the last chunk

	// Length and Bytes count the persistent messages that have not gone, and their bodies.
	Length, Bytes int64
	// Earliest is no later than any of their deadlines. It is 0 if none has one.
	Earliest time.Duration
	// Suspect says that any of them may have been delivered before a crash.
	Suspect bool
	Marks   []Mark

	segment      *segment
	offset, size int64
	checksum     uint32
}

// Mark is what has happened to one chunk of a page.
type Mark struct {
	Number uint64
	Gone   uint64
	// Returns replaces the counts in the notes, by index, where it is higher. It may be short.
	Returns []uint32
}

// SetReturns sets the count of one message.
func (m *Mark) SetReturns(index int, returns uint32) {
	if returns > 0 {
		m.Returns = append(m.Returns, make([]uint32, max(0, index+1-len(m.Returns)))...)
		m.Returns[index] = returns
	}
}

// Size returns the bytes that the page takes in its segment.
func (p *Page) Size() int64 { return p.size }

// Mark returns the mark of a chunk, or nil.
func (p *Page) Mark(number uint64) *Mark {
	for i := len(p.Marks) - 1; i >= 0; i-- {
		if p.Marks[i].Number == number {
			return &p.Marks[i]
		}
	}
	return nil
}

// Count adds a message to the page's totals.
func (p *Page) Count(bodySize int, deadline time.Duration) {
	p.Length++
	p.Bytes += int64(bodySize)
	if deadline != 0 && (p.Earliest == 0 || deadline < p.Earliest) {
		p.Earliest = deadline
	}
}

// segment is one shard's use of a segment file.
type segment struct {
	file  *segmentFile
	pages int
}

// segmentFile is written once, and removed when no page in it is needed. After
// a change in the number of shards, its pages may belong to several.
type segmentFile struct {
	number  uint64
	durable bool // recovery may need it, so it is synced, and removed only once the log no longer refers to it
	shards  atomic.Int32
}

// Contents is a page that has been read and checked.
type Contents struct{ payload []byte }

// Chunks calls f for each chunk, in order, with entries that are valid during the call.
// It reports whether the page was well formed.
func (c Contents) Chunks(f func(number uint64, entries []Entry)) bool {
	var entries [chunkMessages]Entry
	d := newDecoder(c.payload)
	for d.more() && d.require(kind(d.uint8()) == kindMessages) {
		id := d.id()
		if chunk := d.entries(entries[:0]); d.require(len(chunk) > 0) {
			f(id.Number, chunk)
		}
	}
	return !d.bad
}

// read returns the contents of a page, in buf if that is large enough.
func (p *Page) read(fs FS, buf []byte) (Contents, error) {
	name := segmentName(p.segment.file.number)
	payload, err := readFile(fs, name, p.offset, p.size, buf)
	switch {
	case errors.Is(err, os.ErrNotExist):
		err = damage(fs, name, "it is missing")
	case err == nil && checksum(0, payload) != p.checksum:
		err = damage(fs, name, "the page at byte %d has a wrong checksum", p.offset)
	}
	return Contents{payload}, err
}
