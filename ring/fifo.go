package ring

// keptSlots is the most that an emptied FIFO keeps, so that one burst does not cost memory for ever.
const keptSlots = 4096

// FIFO is a queue that grows as needed. The zero value is empty.
type FIFO[T any] struct {
	slots      []T // a power of two long
	head, size int
}

// Len returns the number of values.
func (f *FIFO[T]) Len() int { return f.size }

// At returns the i'th oldest value. The pointer is valid until the next Push or Pop.
func (f *FIFO[T]) At(i int) *T { return &f.slots[(f.head+i)&(len(f.slots)-1)] }

// Last returns the newest value, or nil.
func (f *FIFO[T]) Last() *T {
	if f.size == 0 {
		return nil
	}
	return f.At(f.size - 1)
}

// Push adds v behind all others.
func (f *FIFO[T]) Push(v T) {
	if f.size == len(f.slots) {
		f.grow()
	}
	*f.At(f.size) = v
	f.size++
}

// PushFront adds v before all others.
func (f *FIFO[T]) PushFront(v T) {
	if f.size == len(f.slots) {
		f.grow()
	}
	f.head = (f.head - 1) & (len(f.slots) - 1)
	*f.At(0) = v
	f.size++
}

func (f *FIFO[T]) grow() {
	slots := make([]T, max(2, 2*f.size))
	n := copy(slots, f.slots[f.head:])
	copy(slots[n:], f.slots[:f.head])
	f.slots, f.head = slots, 0
}

// Pop removes and returns the oldest value, which must exist.
func (f *FIFO[T]) Pop() T {
	var v T
	slot := &f.slots[f.head]
	v, *slot = *slot, v
	f.head = (f.head + 1) & (len(f.slots) - 1)
	if f.size--; f.size == 0 && len(f.slots) > keptSlots {
		*f = FIFO[T]{}
	}
	return v
}

// Keep removes the values for which keep is false. It visits them oldest first.
func (f *FIFO[T]) Keep(keep func(*T) bool) {
	kept := 0
	for i := range f.size {
		if slot := f.At(i); keep(slot) {
			*f.At(kept) = *slot
			kept++
		}
	}
	var zero T
	for ; f.size > kept; f.size-- {
		*f.At(f.size - 1) = zero
	}
}
