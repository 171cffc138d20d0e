package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/netpoll"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/pool"
)

const (
	maxBlock = 256 << 10
	// minReferenced is the size from which part of a large body is written from where it is.
	minReferenced = 16 << 10
)

// output is the bytes that the socket has not taken yet: pooled blocks of frames, with
// references to large bodies in between. It holds no memory while it is empty.
type output struct {
	buffers *pool.Bytes

	pieces      ring.FIFO[piece]
	piecesBytes int
	referenced  int // of those, in large bodies
	// delivered is the leading bytes that end with a message that the broker had room for.
	delivered int
	// buf is the block being filled. buf[start:] follows the pieces.
	buf   []byte
	start int
}

type piece struct {
	data []byte
	// What to let go of once data has been written.
	block []byte
	body  *message.Body
}

func (o *output) size() int { return o.piecesBytes + len(o.buf) - o.start }

// deliveries is about the part of size that is messages for consumers.
func (o *output) deliveries() int { return max(o.delivered, o.referenced) }

// reserve returns buf with room for n more bytes. The caller appends at most those and stores it back.
func (o *output) reserve(n int) []byte {
	if cap(o.buf)-len(o.buf) < n {
		o.nextBlock(n)
	}
	return o.buf
}

func (o *output) nextBlock(n int) {
	if o.buf != nil {
		o.push(piece{data: o.buf[o.start:], block: o.buf})
	}
	o.buf, o.start = o.buffers.Get(max(n, min(4*cap(o.buf), maxBlock))), 0
}

func (o *output) push(p piece) {
	o.pieces.Push(p)
	o.piecesBytes += len(p.data)
}

func (o *output) write(b []byte) { o.buf = append(o.reserve(len(b)), b...) }

// inlineSize bounds what a message with these properties and this inline body adds to a block, its method included.
func inlineSize(recordSize int) int {
	return frame.MaxContentMethodSize + frame.HeaderOverhead + frame.MaxBodySize(recordSize)
}

// writeLarge adds the frames of a large body.
func (o *output) writeLarge(channel uint16, body *message.Body, frameMax int) {
	for rest := body.Bytes(); len(rest) > 0; {
		part := rest[:min(len(rest), frameMax-frame.Overhead)]
		rest = rest[len(part):]
		if len(part) < minReferenced {
			o.buf = frame.AppendBody(o.reserve(len(part)+frame.Overhead), channel, part, frameMax)
			continue
		}
		o.buf = frame.AppendPrefix(o.reserve(frame.Overhead), frame.TypeBody, channel, len(part))
		o.push(piece{data: o.buf[o.start:]})
		body.Retain()
		o.referenced += len(part)
		o.push(piece{data: part, body: body})
		o.start, o.buf = len(o.buf), append(o.buf, frame.End)
	}
}

// pending appends to vectors as much of the output as one write takes.
func (o *output) pending(vectors [][]byte) [][]byte {
	for i := range min(o.pieces.Len(), netpoll.MaxWriteBuffers) {
		vectors = append(vectors, o.pieces.At(i).data)
	}
	if len(vectors) < netpoll.MaxWriteBuffers {
		vectors = append(vectors, o.buf[o.start:])
	}
	return vectors
}

// discard drops the first n bytes.
func (o *output) discard(n int) {
	o.delivered = max(0, o.delivered-n)
	for o.pieces.Len() > 0 {
		p := o.pieces.At(0)
		taken := min(n, len(p.data))
		p.data, n, o.piecesBytes = p.data[taken:], n-taken, o.piecesBytes-taken
		if p.body != nil {
			o.referenced -= taken
		}
		if len(p.data) > 0 {
			return
		}
		o.buffers.Put(p.block)
		p.body.Release()
		o.pieces.Pop()
	}
	if o.start += n; o.start == len(o.buf) {
		o.buffers.Put(o.buf)
		o.buf, o.start = nil, 0
	}
}
