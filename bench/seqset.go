package bench

// seqSet is a set of sequence numbers that mostly arrive in order from 0.
// It takes memory only for the span between its first gap and its highest member.
type seqSet struct {
	floor uint64   // the lowest number that is absent
	above uint64   // how many members are higher
	ring  []uint64 // a bit for each of those, modulo a size that is a power of two
}

func (s *seqSet) len() uint64 { return s.floor + s.above }

// add inserts n and reports whether it was absent.
func (s *seqSet) add(n uint64) bool {
	if n != s.floor || s.above != 0 {
		return s.addAcrossGap(n)
	}
	s.floor++
	return true
}

// addThrough inserts every number up to n.
func (s *seqSet) addThrough(n uint64) {
	for s.above > 0 && s.floor <= n {
		s.addAcrossGap(s.floor)
	}
	s.floor = max(s.floor, n+1)
}

func (s *seqSet) addAcrossGap(n uint64) bool {
	if n < s.floor {
		return false
	}
	for n-s.floor >= s.span() {
		s.grow()
	}
	if s.marked(n) {
		return false
	}
	s.flip(n)
	for s.above++; s.marked(s.floor); s.above-- {
		s.flip(s.floor)
		s.floor++
	}
	return true
}

func (s *seqSet) span() uint64 { return uint64(len(s.ring)) * 64 }

func (s *seqSet) marked(n uint64) bool { return s.ring[n&(s.span()-1)/64]&(1<<(n%64)) != 0 }

func (s *seqSet) flip(n uint64) { s.ring[n&(s.span()-1)/64] ^= 1 << (n % 64) }

func (s *seqSet) grow() {
	old := *s
	s.ring = make([]uint64, max(2*len(old.ring), 1))
	for n := old.floor; n < old.floor+old.span(); n++ {
		if old.marked(n) {
			s.flip(n)
		}
	}
}
