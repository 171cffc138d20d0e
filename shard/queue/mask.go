package queue

import (
	"iter"
	"math/bits"
)

// ChunkMessages is the most that a chunk holds, so that any set of its messages is one word.
const ChunkMessages = 64

// Mask is a set of one chunk's messages: bit i stands for the i'th.
type Mask uint64

// Len returns the number of messages.
func (m Mask) Len() int { return bits.OnesCount64(uint64(m)) }

// First returns the index of the oldest message.
func (m Mask) First() int { return bits.TrailingZeros64(uint64(m)) % ChunkMessages }

// Leading returns the oldest n messages, or all if there are fewer.
func (m Mask) Leading(n int64) Mask {
	if n >= int64(m.Len()) {
		return m
	}
	rest := m
	for range n {
		rest &= rest - 1
	}
	return m &^ rest
}

// Through returns every index up to that of the newest message.
func (m Mask) Through() Mask { return 1<<bits.Len64(uint64(m)) - 1 }

// All yields the indexes, oldest first.
func (m Mask) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := m; rest != 0; rest &= rest - 1 {
			if !yield(rest.First()) {
				return
			}
		}
	}
}

// Run is some messages of one chunk. It is the unit in which they are delivered and settled.
type Run struct {
	Chunk *Chunk
	Mask  Mask
}

// Extend adds next to r if that keeps their order, and reports whether it did.
func (r *Run) Extend(next Run) bool {
	if r.Chunk != next.Chunk || r.Mask >= next.Mask&-next.Mask {
		return false
	}
	r.Mask |= next.Mask
	return true
}
