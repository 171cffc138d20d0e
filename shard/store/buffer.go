package store

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/warrenmq/warren/frame/message"
)

// Buffer gathers records into payloads. A payload is a batch of a log or a page of a segment:
//
//	size of the records:8  records  large bodies
//
// Large bodies are not copied into the buffer, and each is written once however many records have it.
// The zero value is empty.
type Buffer struct {
	// headroom is left before each payload, for a log's batch header.
	headroom int

	data     []byte
	bodies   []largeBody
	payloads []payload

	open     payload // its size counts only bodies until it is cut
	isOpen   bool
	bodyAt   map[*message.Body]int64
	cutBytes int64
	// pageBytes is the size of the page records.
	pageBytes int64

	// The last record, if it is one of messages and so can take more.
	messagesAt int
	messagesOf ChunkID
}

type largeBody struct {
	data  []byte
	owner *message.Body
}

// payload locates one in its Buffer.
type payload struct {
	start, end         int
	firstBody, endBody int
	size               int64
}

const (
	payloadHeadSize = 8
	// keptBufferBytes is the size past which a buffer is not kept for reuse.
	keptBufferBytes = 16 << 20
)

// logBuffer returns a buffer whose payloads become batches.
func logBuffer() Buffer { return Buffer{headroom: batchHeaderSize} }

// Size returns the bytes that writing the buffer would take.
func (b *Buffer) Size() int64 {
	if !b.isOpen {
		return b.cutBytes
	}
	return b.cutBytes + b.openSize()
}

func (b *Buffer) openSize() int64 { return int64(len(b.data)-b.open.start) + b.open.size }

// begin starts a record, and a payload for it if none is open.
func (b *Buffer) begin(k kind) []byte {
	if !b.isOpen {
		b.data, b.cutBytes = slices.Grow(b.data, b.headroom)[:len(b.data)+b.headroom], b.cutBytes+int64(b.headroom)
		b.open, b.isOpen = payload{start: len(b.data), firstBody: len(b.bodies)}, true
		b.data = binary.LittleEndian.AppendUint64(b.data, 0)
	}
	b.messagesAt = 0
	return append(b.data, byte(k))
}

// addBody returns a large body's offset among those of the open payload.
func (b *Buffer) addBody(data []byte, owner *message.Body) int64 {
	at, known := b.bodyAt[owner]
	if known {
		return at
	}
	at = b.open.size
	b.open.size += int64(len(data))
	b.bodies = append(b.bodies, largeBody{data, owner})
	if owner != nil {
		if b.bodyAt == nil {
			b.bodyAt = make(map[*message.Body]int64)
		}
		owner.Retain()
		b.bodyAt[owner] = at
	}
	return at
}

// cut ends the open payload, if there is one.
func (b *Buffer) cut() {
	if !b.isOpen {
		return
	}
	p := b.open
	p.end, p.endBody, p.size = len(b.data), len(b.bodies), b.openSize()
	binary.LittleEndian.PutUint64(b.data[p.start:], uint64(p.end-p.start-payloadHeadSize))
	b.payloads, b.cutBytes = append(b.payloads, p), b.cutBytes+p.size
	b.isOpen, b.messagesAt = false, 0
	clear(b.bodyAt)
}

func (b *Buffer) checksum(p payload) uint32 {
	sum := checksum(0, b.data[p.start:p.end])
	for _, body := range b.bodies[p.firstBody:p.endBody] {
		sum = checksum(sum, body.data)
	}
	return sum
}

func checksum(sum uint32, data []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), data)
}

// writeTo writes the payloads that have been cut, one behind the other.
func (b *Buffer) writeTo(w io.Writer) error {
	from := 0
	for i, p := range b.payloads {
		if p.firstBody == p.endBody && i < len(b.payloads)-1 {
			continue
		}
		if _, err := w.Write(b.data[from:p.end]); err != nil {
			return err
		}
		from = p.end
		for _, body := range b.bodies[p.firstBody:p.endBody] {
			if _, err := w.Write(body.data); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *Buffer) reset() {
	b.cut()
	for _, body := range b.bodies {
		body.owner.Release()
	}
	clear(b.bodies)
	if cap(b.data) > keptBufferBytes {
		*b = Buffer{headroom: b.headroom}
	}
	*b = Buffer{headroom: b.headroom, data: b.data[:0], bodies: b.bodies[:0], payloads: b.payloads[:0], bodyAt: b.bodyAt}
}
