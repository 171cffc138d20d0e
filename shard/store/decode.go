package store

import (
	"encoding/binary"
	"math/bits"
	"time"

	"github.com/warrenmq/warren/frame/message"
)

const chunkMessages = 64

// decoder reads a payload's records as views of it. Once anything is out of place it is bad,
// and returns zeros.
type decoder struct {
	records, bodies []byte
	bad             bool
}

func newDecoder(payload []byte) decoder {
	d := decoder{records: payload}
	records := d.bytes(d.uint64())
	d.records, d.bodies = records, d.records
	return d
}

func (d *decoder) more() bool { return len(d.records) > 0 && !d.bad }

func (d *decoder) require(ok bool) bool {
	d.bad = d.bad || !ok
	return !d.bad
}

func (d *decoder) bytes(n uint64) []byte {
	if !d.require(n <= uint64(len(d.records))) {
		return nil
	}
	b := d.records[:n:n]
	d.records = d.records[n:]
	return b
}

func (d *decoder) uint8() uint8 {
	if b := d.bytes(1); b != nil {
		return b[0]
	}
	return 0
}

func (d *decoder) uint32() uint32 {
	if b := d.bytes(4); b != nil {
		return binary.LittleEndian.Uint32(b)
	}
	return 0
}

func (d *decoder) uint64() uint64 {
	if b := d.bytes(8); b != nil {
		return binary.LittleEndian.Uint64(b)
	}
	return 0
}

func (d *decoder) int64() int64 {
	n := int64(d.uint64())
	d.require(n >= 0)
	return n
}

func (d *decoder) sized() []byte { return d.bytes(uint64(d.uint32())) }

func (d *decoder) id() ChunkID { return ChunkID{d.uint64(), d.uint8(), d.uint64()} }

// entries appends those of a messages record.
func (d *decoder) entries(entries []Entry) []Entry {
	for mask := d.uint64(); mask != 0; mask &= mask - 1 {
		e, size := Entry{Index: bits.TrailingZeros64(mask)}, d.uint32()
		if size&noted != 0 {
			e.Note = Note{time.Duration(d.int64()), time.Duration(d.int64()), d.uint32()}
		}
		if e.Record = d.bytes(uint64(size &^ noted)); !d.require(e.Record.Whole()) {
			break
		}
		if e.Record.Flags()&message.Large != 0 {
			at, n := d.int64(), int64(e.Record.BodySize())
			if !d.require(at <= int64(len(d.bodies))-n) {
				break
			}
			e.Body = d.bodies[at : at+n]
		}
		entries = append(entries, e)
	}
	return entries
}

// page reads a page record, and returns the number of its segment beside it.
func (d *decoder) page() (_ *Page, segment uint64) {
	p := &Page{First: d.id(), Last: d.uint64()}
	segment, p.offset, p.size = d.uint64(), d.int64(), d.int64()
	p.Length, p.Bytes, p.Earliest = d.int64(), d.int64(), time.Duration(d.int64())
	marks := d.int64()
	p.checksum, p.Suspect = d.uint32(), d.uint8() != 0
	for ; marks > 0 && d.require(d.more()); marks-- {
		m := Mark{Number: d.uint64(), Gone: d.uint64()}
		if n := d.uint8(); d.require(n <= chunkMessages) {
			for range n {
				m.Returns = append(m.Returns, d.uint32())
			}
		}
		p.Marks = append(p.Marks, m)
	}
	d.require(p.Last >= p.First.Number && p.offset+p.size >= 0)
	return p, segment
}
