package topology

import "slices"

// set keeps distinct items in the order they came. It is meant for reuse, and then allocates nothing.
type set[T comparable] struct {
	items []T
	index map[T]struct{} // filled only once there are too many items to scan
}

const maxScanned = 16

// add reports whether v is new.
func (s *set[T]) add(v T) bool {
	if len(s.items) < maxScanned {
		if slices.Contains(s.items, v) {
			return false
		}
	} else if !s.addToIndex(v) {
		return false
	}
	s.items = append(s.items, v)
	return true
}

func (s *set[T]) addToIndex(v T) bool {
	if len(s.index) == 0 {
		if s.index == nil {
			s.index = make(map[T]struct{})
		}
		for _, item := range s.items {
			s.index[item] = struct{}{}
		}
	}
	before := len(s.index)
	s.index[v] = struct{}{}
	return len(s.index) > before
}

func (s *set[T]) reset() {
	if len(s.index) > 0 {
		// Not clear: that costs as much as the largest the map has ever been.
		for _, item := range s.items {
			delete(s.index, item)
		}
	}
	s.items = s.items[:0]
}
