package message

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// Body is a body too large to be worth copying. Queues and sockets on any core share it by count.
type Body struct {
	data  []byte
	refs  atomic.Int32
	class uint8
	home  *Bodies
}

// Bytes returns the contents, which stay valid while the caller holds a reference.
func (b *Body) Bytes() []byte { return b.data }

// Retain adds a reference. It does nothing to nil.
func (b *Body) Retain() {
	if b != nil {
		b.refs.Add(1)
	}
}

// Release drops a reference. It does nothing to nil.
func (b *Body) Release() {
	if b != nil {
		b.release()
	}
}

func (b *Body) release() {
	switch refs := b.refs.Add(-1); {
	case refs == 0:
		b.home.lent.Add(-int64(cap(b.data)))
		b.home.classes[b.class].Put(b)
	case refs < 0:
		panic("message: body released twice")
	}
}

// Sizes go up in quarters of a power of two, so a body wastes at most a fifth of its buffer.
const (
	minBodyBits = 8
	bodyClasses = 4*(29-minBodyBits) + 1
)

// Bodies recycles the bodies that one core fills. The last reference may go on any core, so
// this is the one free list that is a sync.Pool. The zero value is empty.
type Bodies struct {
	classes [bodyClasses]sync.Pool
	lent    atomic.Int64
}

// Append adds data to a body of which the caller holds the only reference, or starts one if b
// is nil. The buffer grows towards finalSize as bytes arrive, so a size alone claims no memory.
func (p *Bodies) Append(b *Body, data []byte, finalSize int) *Body {
	var have []byte
	if b != nil {
		have = b.data
	}
	if need := len(have) + len(data); need > cap(have) {
		const growth = 8
		grown := p.get(min(finalSize, growth*need))
		grown.data = append(grown.data, have...)
		b.Release()
		b = grown
	}
	b.data = append(b.data, data...)
	return b
}

func (p *Bodies) get(size int) *Body {
	last := max(size, 1<<minBodyBits) - 1
	shift := bits.Len(uint(last)) - 3
	quarters := last>>shift + 1 // 5 to 8
	class := 4*(shift+3-minBodyBits) + quarters - 8

	b, ok := p.classes[class].Get().(*Body)
	if !ok {
		b = &Body{data: make([]byte, quarters<<shift), class: uint8(class), home: p}
	}
	b.data = b.data[:0]
	b.refs.Store(1)
	p.lent.Add(int64(cap(b.data)))
	return b
}

// Lent returns the capacity of all bodies that are still referred to.
func (p *Bodies) Lent() int { return int(p.lent.Load()) }
