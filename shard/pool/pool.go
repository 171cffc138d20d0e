// Package pool has the free lists that keep allocation off the message path. Each belongs to one
// core, so none takes a lock, and each is bounded: what is put beyond that goes to the collector.
package pool

import "math/bits"

const keptObjects = 4096

// Of is a free list of objects. The zero value is empty.
type Of[T any] struct{ free []*T }

// Get returns a zero object, or one as it was Put.
func (p *Of[T]) Get() *T {
	last := len(p.free) - 1
	if last < 0 {
		return new(T)
	}
	v := p.free[last]
	p.free[last], p.free = nil, p.free[:last]
	return v
}

// Put gives up v.
func (p *Of[T]) Put(v *T) {
	if len(p.free) < keptObjects {
		p.free = append(p.free, v)
	}
}

const (
	minClass = 8  // 256 B
	maxClass = 18 // 256 KiB
	// keptBytes is the limit for each size, so that no size can crowd out the others.
	keptBytes = 8 << 20
)

// Bytes is a free list of buffers whose sizes are powers of two. The zero value is empty.
type Bytes struct {
	free [maxClass + 1][][]byte
	lent int
}

// Get returns an empty buffer with room for at least n bytes.
func (p *Bytes) Get(n int) []byte {
	class := max(minClass, bits.Len(uint(n-1)))
	p.lent += 1 << class
	if class > maxClass || len(p.free[class]) == 0 {
		return make([]byte, 0, 1<<class)
	}
	free := p.free[class]
	last := len(free) - 1
	b := free[last]
	free[last], p.free[class] = nil, free[:last]
	return b
}

// Put gives up a buffer from Get, or nil.
func (p *Bytes) Put(b []byte) {
	p.lent -= cap(b)
	class := bits.Len(uint(cap(b) - 1))
	if class <= maxClass && len(p.free[class])<<class < keptBytes {
		p.free[class] = append(p.free[class], b[:0])
	}
}

// Append is append for a buffer from Get, or nil.
func (p *Bytes) Append(b, more []byte) []byte {
	if need := len(b) + len(more); need > cap(b) {
		grown := append(p.Get(need), b...)
		p.Put(b)
		b = grown
	}
	return append(b, more...)
}

// Lent returns the capacity of all buffers that have not been Put back.
func (p *Bytes) Lent() int { return p.lent }
