package store

import (
	"encoding/binary"
	"time"

	"github.com/warrenmq/warren/frame/message"
)

// This file writes records, and decode.go reads them. docs/storage.md draws them.

type kind uint8

const (
	kindMessages kind = 1 + iota
	kindSettled
	kindReturned
	kindPage
	kindPageDropped
	kindDefined
	kindUndefined
)

// ChunkID names up to 64 consecutive messages of one queue and priority level. With a bit of a
// mask, it names one. Numbers rise in the order of the queue.
type ChunkID struct {
	Queue  uint64
	Level  uint8
	Number uint64
}

// Note is what a queue knows of a message beyond its record. Most messages need none.
type Note struct {
	// Deadline is in Unix time, or 0.
	Deadline time.Duration
	// Arrival orders the messages of a quorum queue's two levels. In a delay line, it is when the message is due.
	Arrival time.Duration
	// Returns is how often a consumer has given the message back.
	Returns uint32
}

// Entry is one message of a chunk.
type Entry struct {
	Index  int
	Record message.Record
	// Body is the body of a record that has the flag Large.
	Body []byte
	Note Note
}

// noted marks an entry's size when a note follows it.
const noted = 1 << 31

func appendID(b []byte, id ChunkID) []byte {
	b = append(binary.LittleEndian.AppendUint64(b, id.Queue), id.Level)
	return binary.LittleEndian.AppendUint64(b, id.Number)
}

func appendUint64s(b []byte, values ...uint64) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint64(b, v)
	}
	return b
}

// Message records a message. A chunk's come in order. owner, if not nil, holds the entry's Body.
func (b *Buffer) Message(id ChunkID, e *Entry, owner *message.Body) {
	if b.messagesAt == 0 || b.messagesOf != id {
		b.data = appendUint64s(appendID(b.begin(kindMessages), id), 0)
		b.messagesAt, b.messagesOf = len(b.data)-8, id
	}
	b.data[b.messagesAt+e.Index/8] |= 1 << (e.Index % 8)
	data, size := b.data, uint32(len(e.Record))
	if e.Note == (Note{}) {
		data = binary.LittleEndian.AppendUint32(data, size)
	} else {
		data = binary.LittleEndian.AppendUint32(data, size|noted)
		data = appendUint64s(data, uint64(e.Note.Deadline), uint64(e.Note.Arrival))
		data = binary.LittleEndian.AppendUint32(data, e.Note.Returns)
	}
	data = append(data, e.Record...)
	if e.Body != nil {
		data = appendUint64s(data, uint64(b.addBody(e.Body, owner)))
	}
	b.data = data
}

// Settled records that messages have gone for good, and the size of their bodies.
func (b *Buffer) Settled(id ChunkID, mask uint64, bodyBytes int64) {
	b.data = appendUint64s(appendID(b.begin(kindSettled), id), mask, uint64(bodyBytes))
}

// Returned records that messages have been given back, and how often in all.
func (b *Buffer) Returned(id ChunkID, mask uint64, returns uint32) {
	b.data = binary.LittleEndian.AppendUint32(appendUint64s(appendID(b.begin(kindReturned), id), mask), returns)
}

// Page records all there is to know about a page's chunks, in place of every earlier record about them.
func (b *Buffer) Page(p *Page) {
	before := b.Size()
	data := appendUint64s(appendID(b.begin(kindPage), p.First), p.Last, p.segment.file.number,
		uint64(p.offset), uint64(p.size), uint64(p.Length), uint64(p.Bytes), uint64(p.Earliest), uint64(len(p.Marks)))
	data = binary.LittleEndian.AppendUint32(data, p.checksum)
	data = append(data, flag(p.Suspect))
	for _, m := range p.Marks {
		data = append(appendUint64s(data, m.Number, m.Gone), byte(len(m.Returns)))
		for _, n := range m.Returns {
			data = binary.LittleEndian.AppendUint32(data, n)
		}
	}
	b.data = data
	b.pageBytes += b.Size() - before
}

// PageDropped records that all of a page's messages have gone.
func (b *Buffer) PageDropped(p *Page) { b.data = appendID(b.begin(kindPageDropped), p.First) }

func (b *Buffer) defined(key string, value []byte) {
	b.data = appendBytes(appendBytes(b.begin(kindDefined), key), value)
}

func (b *Buffer) undefined(key string) { b.data = appendBytes(b.begin(kindUndefined), key) }

func appendBytes[T string | []byte](b []byte, v T) []byte {
	return append(binary.LittleEndian.AppendUint32(b, uint32(len(v))), v...)
}

func flag(set bool) byte {
	if set {
		return 1
	}
	return 0
}
