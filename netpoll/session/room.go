package session

import (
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
	// harmless is the bytes for which a session is never slowed or closed.
	harmless = 32 << 10

	// A consumer takes about partSize, and a channel two of those. A session may always have fewParts.
	partSize, channelParts, fewParts = 512, 2, 64
)

// room bounds what a core's sessions hold together, which is outside the queues' budget.
//
// Past half of it the core is crowded, and only slows them: deliveries stay in their queues until the
// output is nearly empty, and those with large unfinished messages are read one at a time, so that each
// can finish. That cannot help against peers that never finish or never read: evict.go deals with those.
type room struct {
	size int
	used holding
	// futile is how much was hoarded when nobody could be closed. Looking again is not worth it until that grows.
	futile int
	audit  timerwheel.Timer // of the deliveries

	line     worklist
	turn     *Session
	turnRead int64 // its count of bytes received, at the last check
	check    timerwheel.Timer
}

type holding struct {
	bytes      int
	deliveries int // of those; a shared body counts for each session that waits for it
	parts      int
}

// hoarded is the bytes that are not deliveries.
func (h holding) hoarded() int { return h.bytes - h.deliveries }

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

// weigh brings the host's sum up to date. It follows each read, advance and write.
func (s *Session) weigh() {
	var now holding
	if !s.evicted && s.phase != closed {
		bytes := s.heldBytes + len(s.carry) + s.out.size() + s.waitingCost + s.parkedBytes + s.keptBytes
		now = holding{bytes, s.waitingCost + s.out.deliveries(), s.parts}
	}
	if now.bytes < s.counted.bytes || s.counted.bytes <= harmless {
		s.eased = s.host.now
	}
	s.count(now)
}

func (s *Session) count(now holding) {
	r := &s.host.room
	r.used.bytes += now.bytes - s.counted.bytes
	r.used.deliveries += now.deliveries - s.counted.deliveries
	r.used.parts += now.parts - s.counted.parts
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

// checkParts refuses one more channel or consumer to a session that has many, on a core that has too many.
func (s *Session) checkParts() *frame.Error {
	r := &s.host.room
	if most := r.size / partSize; s.parts >= fewParts && r.used.parts-s.counted.parts+s.parts >= most {
		return frame.Errorf(frame.NotAllowed, "the connections of this core have reached their limit of %d consumers, where a channel counts as two", most)
	}
	return nil
}

func (c *consumer) parts() int { return 1 + len(c.arguments)/partSize }
