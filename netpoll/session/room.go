package session

import (
	"cmp"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
)

const (
	// MinRoom is the least that a core's connections may hold together.
	MinRoom = 64 << 20
	// smallHold is the half-received and uncommitted bytes with which a session never waits for a turn.
	smallHold = 256 << 10
	// A turn lasts while each turnCheck brings minTurnBytes.
	turnCheck, minTurnBytes = 100 * time.Millisecond, 32 << 10
	// A session is not closed for holding harmless bytes, nor for deliveries until it has taken none for readPatience.
	harmless, readPatience = 32 << 10, 10 * time.Second

	// A consumer takes about partSize, and a channel two of those. A session may always have fewParts.
	partSize, channelParts, fewParts = 512, 2, 64
)

// room bounds what a core's sessions hold together, which is outside the queues' budget.
//
// Past half of it the core is crowded, and only slows them: deliveries wait for an empty output, and
// those with large unfinished messages are read one at a time, so that each can finish. That cannot help
// against peers that never finish or never read, so past all of it those that hold most for longest are closed.
type room struct {
	size int
	used holding
	// futile is how much was in use when nobody could be closed. Looking again is not worth it until that grows.
	futile int

	line     worklist
	turn     *Session
	turnRead int64 // its count of bytes received, at the last check
	check    timerwheel.Timer
}

type holding struct{ bytes, parts int }

// share is a session's part of its host's room.
type share struct {
	counted holding
	// keptBytes is in the buffers of finished transactions, and parts counts channels and consumers.
	keptBytes, parts int
	// When it last held less than before or next to nothing, and when its peer last took output.
	eased, wrote time.Duration
	evicted      bool
}

func (r *room) crowded() bool { return r.used.bytes > r.size/2 }

// owed is what the session holds because of its peer. Parked frames wait for the broker.
func (s *Session) owed() int { return s.heldBytes + len(s.carry) + s.out.size() + s.waitingCost }

// weigh brings the host's sum up to date, once a turn.
func (s *Session) weigh() {
	var now holding
	if !s.evicted && s.phase != closed {
		now = holding{s.owed() + s.parkedBytes + s.keptBytes, s.parts}
	}
	if now.bytes < s.counted.bytes || s.counted.bytes <= harmless {
		s.eased = s.host.now
	}
	s.count(now)
}

func (s *Session) count(now holding) {
	r := &s.host.room
	r.used = holding{r.used.bytes + now.bytes - s.counted.bytes, r.used.parts + now.parts - s.counted.parts}
	for s.counted = now; r.line.Len() > 0 && !r.crowded(); {
		r.line.next().Ready()
	}
}

// vacate takes the session out of its host's room. It is in that of its host again at its next turn.
func (s *Session) vacate() {
	s.host.room.line.remove(s)
	s.endTurn()
	s.count(holding{})
}

// awaitTurn reports whether the session has joined the line, and must not be read.
func (s *Session) awaitTurn() bool {
	r := &s.host.room
	if !r.crowded() || s.heldBytes <= smallHold || r.turn == s {
		return false
	}
	if r.line.add(s); r.turn == nil {
		s.host.nextTurn()
	}
	return true
}

func (s *Session) endTurn() {
	if s.host.room.turn == s {
		s.host.nextTurn()
	}
}

func (h *Host) nextTurn() {
	r := &h.room
	if r.turn = nil; r.line.Len() > 0 {
		r.turn = r.line.next()
		r.turn.Ready()
		h.watchTurn()
	}
}

func (h *Host) watchTurn() {
	h.room.turnRead = h.room.turn.received.Read(h.now).Total
	h.wheel.Set(&h.room.check, h.now+turnCheck)
}

func (h *Host) checkRoom() {
	r := &h.room
	if r.turn != nil && r.turn.received.Read(h.now).Total >= r.turnRead+minTurnBytes {
		h.watchTurn()
	} else {
		h.nextTurn()
	}
	r.futile = 0
	h.makeRoom()
}

// makeRoom closes sessions if the room is overfull, and goes a little further so that it is seldom needed.
func (h *Host) makeRoom() {
	r := &h.room
	most, slack := r.size+2*h.config.MaxMessageSize, r.size/8
	if r.used.bytes <= max(most, r.futile+slack) {
		return
	}
	for _, s := range h.hoarders() {
		if r.used.bytes > most-slack {
			s.evict(frame.Errorf(frame.ResourceError, "the connections of this core hold over %d bytes of "+
				"half-sent, uncommitted and unread messages, and this one has held %d for too long", most, s.owed()))
		}
	}
	if r.futile = 0; r.used.bytes > most {
		r.futile = r.used.bytes
		h.wheel.Set(&r.check, min(r.check.Deadline(), h.now+turnCheck))
	}
}

// hoarders returns the sessions that may be closed for room, the worst first. Those in line are the last.
func (h *Host) hoarders() (all []*Session) {
	for s := range h.sessions {
		// A reader holds only deliveries, which slowing keeps small but for the bodies that queues lend.
		reads := h.now-max(s.wrote, s.eased) < readPatience && s.heldBytes+len(s.carry) <= harmless && s.out.copied() <= 2*deliveryBacklog
		if s.owed() > harmless && !reads && !s.evicted && s.move == nil && s != h.room.turn {
			all = append(all, s)
		}
	}
	blame := func(s *Session) float64 { return float64(s.owed()) * float64(1+h.now-s.eased) }
	line := h.room.line.bit
	slices.SortFunc(all, func(a, b *Session) int {
		return cmp.Or(cmp.Compare(a.listed&line, b.listed&line), cmp.Compare(blame(b), blame(a)), cmp.Compare(a.id, b.id))
	})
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

// checkParts refuses one more channel or consumer to a session that has many, on a core that has too many.
func (s *Session) checkParts() *frame.Error {
	r := &s.host.room
	if most := r.size / partSize; s.parts >= fewParts && r.used.parts-s.counted.parts+s.parts >= most {
		return frame.Errorf(frame.NotAllowed, "the connections of this core have reached their limit of %d consumers, where a channel counts as two", most)
	}
	return nil
}

func (c *consumer) parts() int { return 1 + len(c.arguments)/partSize }
