package session

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/timerwheel"
)

// Closing is the room's last resort. What peers hoard and what the broker has chosen to deliver are
// judged apart, so that no publisher is closed for slow consumers, nor they for it.

const (
	// excusedDeliveries is what slowing cannot keep from a session, unless its messages are large.
	excusedDeliveries = 256 << 10
	// readPatience is how long a peer may take no output before its deliveries count against it.
	readPatience  = time.Minute
	auditInterval = 10 * time.Second
)

// ceiling is where closing starts.
func (h *Host) ceiling() int { return h.room.size + 2*h.config.MaxMessageSize }

// makeRoom follows each turn.
func (h *Host) makeRoom() {
	r := &h.room
	if r.used.hoarded() > max(h.ceiling(), r.futile+r.size/8) {
		h.evictHoarders()
	}
	if r.used.deliveries > h.ceiling() && r.audit.Deadline() == timerwheel.Never {
		h.wheel.Set(&r.audit, h.now+auditInterval)
	}
}

// hoard is what the session holds because of its peer, but for deliveries. Parked frames wait for the broker.
func (s *Session) hoard() int { return s.heldBytes + len(s.carry) + s.out.size() - s.out.deliveries() }

func (s *Session) evictable() bool { return !s.evicted && s.move == nil && s != s.host.room.turn }

// evictHoarders closes those that hold most for longest, and goes a little further so that it is seldom needed.
func (h *Host) evictHoarders() {
	r := &h.room
	var all []*Session
	for s := range h.sessions {
		if s.evictable() && s.hoard() > harmless {
			all = append(all, s)
		}
	}
	inLine := func(s *Session) uint8 { return s.listed & r.line.bit }
	blame := func(s *Session) float64 { return float64(s.hoard()) * float64(1+h.now-s.eased) }
	slices.SortFunc(all, func(a, b *Session) int {
		return cmp.Or(cmp.Compare(inLine(a), inLine(b)), cmp.Compare(blame(b), blame(a)), cmp.Compare(a.id, b.id))
	})
	for _, s := range all {
		if r.used.hoarded() > h.ceiling()-r.size/8 {
			s.evict(frame.Errorf(frame.ResourceError, "the connections of this core hold over %d bytes of half-sent "+
				"and uncommitted messages and unread replies, and this one has held %d for too long", h.ceiling(), s.hoard()))
		}
	}
	if r.futile = 0; r.used.hoarded() > h.ceiling() {
		r.futile = r.used.hoarded()
		h.wheel.Set(&r.check, min(r.check.Deadline(), h.now+turnCheck))
	}
}

// auditDeliveries closes the worst of the peers that have stopped reading, if those alone overfill the room.
func (h *Host) auditDeliveries() {
	burdens, total := h.stalledBurdens(), 0
	for _, burden := range burdens {
		total += burden
	}
	for _, s := range slices.SortedFunc(maps.Keys(burdens), func(a, b *Session) int {
		return cmp.Or(cmp.Compare(burdens[b], burdens[a]), cmp.Compare(a.id, b.id))
	}) {
		if total > h.ceiling() {
			total -= burdens[s]
			s.evict(frame.Errorf(frame.ResourceError, "consumers on this core that have read nothing for %v hold "+
				"over %d bytes of deliveries, and this one has %d: set a prefetch limit", readPatience, h.ceiling(), s.counted.deliveries))
		}
	}
	h.makeRoom()
}

// stalledBurdens returns the unexcused deliveries of those that have stopped reading. They split a shared body.
func (h *Host) stalledBurdens() map[*Session]int {
	burdens, holders := make(map[*Session]int), make(map[*message.Body]int)
	for s := range h.sessions {
		if s.evictable() && s.counted.deliveries > excusedDeliveries && h.now-max(s.wrote, s.eased) >= readPatience {
			burdens[s] = s.counted.deliveries - excusedDeliveries
			for body := range s.bodies() {
				holders[body]++
			}
		}
	}
	for s, burden := range burdens {
		for body, bytes := range s.bodies() {
			burden -= bytes - bytes/holders[body]
		}
		burdens[s] = max(0, burden)
	}
	return burdens
}

// bodies returns the large bodies that the session refers to, each with the bytes that are yet to be written.
func (s *Session) bodies() map[*message.Body]int {
	all := make(map[*message.Body]int)
	for i := range s.out.pieces.Len() {
		if p := s.out.pieces.At(i); p.body != nil {
			all[p.body] += len(p.data)
		}
	}
	for i := range s.waiting.Len() {
		for _, h := range s.waiting.At(i).Handouts {
			for j := range h.Mask.All() {
				if body := h.Chunk.Message(j).Large; body != nil {
					all[body] += len(body.Bytes())
				}
			}
		}
	}
	return all
}

// evict closes the connection without waiting for its peer, which is told why if it reads.
func (s *Session) evict(err *frame.Error) {
	s.dismiss(err)
	if s.evicted, s.deaf = true, true; s.out.size() > harmless {
		s.mute, s.peerGone = true, true
	}
	s.dropCarry()
	s.vacate()
}
