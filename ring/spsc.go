// Package ring has the two circular buffers that the broker is built from: SPSC, which joins
// two threads without a lock, and FIFO, which grows and belongs to one.
package ring

import (
	"math/bits"
	"sync/atomic"
)

// padding spans two cache lines, because processors fetch them in pairs.
type padding [128]byte

// SPSC carries values in order from one producer to one consumer. It never refuses one:
// what does not fit waits on the producer's side, and later values wait behind it.
type SPSC[T any] struct {
	slots []T
	mask  uint64

	_        padding
	written  uint64 // the producer's; ahead of tail until Flush
	headSeen uint64 // the producer's last look at head
	spill    FIFO[T]

	_    padding
	tail atomic.Uint64
	_    padding
	head atomic.Uint64
	_    padding
}

// NewSPSC returns a ring of at least size slots.
func NewSPSC[T any](size int) *SPSC[T] {
	n := uint64(1) << bits.Len(uint(max(size, 1)-1))
	return &SPSC[T]{slots: make([]T, n), mask: n - 1}
}

// Push adds v, which the consumer sees after a Flush. Producer only.
func (r *SPSC[T]) Push(v T) {
	if r.spill.Len() > 0 || !r.hasRoom() {
		r.spill.Push(v)
		return
	}
	r.write(v)
}

// Flush shows the consumer all that fits, and reports whether that was everything. Producer only.
func (r *SPSC[T]) Flush() (all bool) {
	for r.spill.Len() > 0 && r.hasRoom() {
		r.write(r.spill.Pop())
	}
	r.tail.Store(r.written)
	return r.spill.Len() == 0
}

func (r *SPSC[T]) hasRoom() bool {
	if r.written-r.headSeen > r.mask {
		r.headSeen = r.head.Load()
	}
	return r.written-r.headSeen <= r.mask
}

func (r *SPSC[T]) write(v T) {
	r.slots[r.written&r.mask] = v
	r.written++
}

// Len returns how many values the consumer can take.
func (r *SPSC[T]) Len() int {
	head := r.head.Load()
	return int(r.tail.Load() - head)
}

// Take appends all flushed values to dst and frees their slots. Consumer only.
func (r *SPSC[T]) Take(dst []T) []T {
	head, tail := r.head.Load(), r.tail.Load()
	if head == tail {
		return dst
	}
	var zero T
	for ; head != tail; head++ {
		slot := &r.slots[head&r.mask]
		dst, *slot = append(dst, *slot), zero
	}
	r.head.Store(tail)
	return dst
}
