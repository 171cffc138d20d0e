package session

const (
	slabSize = 256 << 10
	// minRead is the least room that is worth a system call.
	minRead = 64 << 10
	// crowdedRead is all that a socket is read for while the disk is behind, however many sockets there are.
	crowdedRead = 8 << 10
)

// slab is what a core's sockets are read into, one read behind the other. Messages travel to their
// shards as views of it, so it is reused only when the flights of all those reads have landed.
type slab struct {
	data    []byte
	readers int
}

// free returns the unused part of the current slab.
func (h *Host) free() []byte {
	if h.slab == nil || slabSize-len(h.slab.data) < minRead {
		h.slab = h.slabs.Get()
		h.slab.data = h.shard.Buffers.Get(slabSize)
	}
	return h.slab.data[len(h.slab.data):slabSize]
}

// claim keeps the first n bytes of free until release.
func (h *Host) claim(n int) *slab {
	h.slab.data = h.slab.data[:len(h.slab.data)+n]
	h.slab.readers++
	return h.slab
}

func (h *Host) release(s *slab) {
	if s.readers--; s.readers > 0 {
		return
	}
	if s.data = s.data[:0]; s != h.slab {
		h.shard.Buffers.Put(s.data)
		s.data = nil
		h.slabs.Put(s)
	}
}
