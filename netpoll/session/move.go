package session

import (
	"iter"
	"time"

	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/timerwheel"
)

const (
	// drainTimeout is how long a connection may go unread for a move that it is not ready for.
	drainTimeout = 20 * time.Millisecond
	// maxMovable is the most channels and consumers that a move may have to see to.
	maxMovable = 1024
)

// move takes a session to another core. It stops reading until it has nothing in flight, which may
// be given up. It then sends a fence to its consumers' shards, behind which they deliver to the new
// core. Once that has landed, nothing more can come to the old one, and the session crosses.
type move struct {
	to        *Host
	fenced    bool // from then on it does nothing but write
	giveUp    timerwheel.Timer
	deadlines []time.Duration // of its timers
}

// MoveTo starts to move the session to the core of a shard, unless now is no time for that.
func (s *Session) MoveTo(core int) {
	if to := s.host.config.hosts[core]; s.move == nil && to != s.host && s.movable() {
		s.move = &move{to: to, giveUp: timerwheel.Timer{Fire: s.stay}}
		s.host.wheel.Set(&s.move.giveUp, s.host.now+drainTimeout)
		s.host.advancing.add(s)
	}
}

func (s *Session) movable() bool {
	parts := len(s.channels)
	for _, ch := range s.channels {
		parts += len(ch.consumers)
	}
	return s.phase == running && !s.blocked && len(s.stalled) == 0 && s.host.holds == 0 && parts <= maxMovable
}

func (s *Session) stay() {
	s.host.wheel.Stop(&s.move.giveUp)
	s.move = nil
	s.Ready()
}

// fence follows each turn of a session that is to move.
func (s *Session) fence() {
	h, m := s.host, s.move
	if s.stopSipping(); !s.movable() {
		s.stay()
		return
	}
	if s.marks.Len() > 0 || !s.sender.Idle() {
		return
	}
	m.fenced = true
	h.leaving++
	h.wheel.Stop(&m.giveUp)
	for t := range s.timers() {
		m.deadlines = append(m.deadlines, t.Deadline())
		h.wheel.Stop(t)
	}
	for c := range s.consumers() {
		c.Redirect(s.sender, m.to.shard.Index)
	}
	s.sender.Send()
	h.advancing.add(s)
}

// cross gives the session away, once its fence has landed.
func (s *Session) cross() {
	from := s.host
	if !s.sender.Idle() {
		return
	}
	for _, w := range []*worklist{&from.reading, &from.flooding, &from.advancing, &from.writing} {
		w.remove(s)
	}
	s.vacate()
	s.enrol(-1)
	delete(from.sessions, s)
	s.socket.Leave()
	from.shard.Pass(s.move.to.shard.Index, func(at *shard.Shard) {
		s.arrive()
		at.Pass(from.shard.Index, from.departed)
	})
}

// arrive runs on the new core.
func (s *Session) arrive() {
	m, h := s.move, s.move.to
	s.host, s.move, s.out.buffers = h, nil, &h.shard.Buffers
	s.trickle.sample = sample{} // it was measured against the old core's load
	s.sender.Rehome(h.shard)
	h.sessions[s] = struct{}{}
	h.totals.Moves++
	s.enrol(1)
	for t := range s.timers() {
		if deadline := m.deadlines[0]; deadline != timerwheel.Never {
			h.wheel.Set(t, deadline)
		}
		m.deadlines = m.deadlines[1:]
	}
	for c := range s.consumers() {
		c.Resume(h.shard)
	}
	s.join()
	h.advancing.add(s)
}

// timers yields those that a running session may have set, in a fixed order.
func (s *Session) timers() iter.Seq[*timerwheel.Timer] {
	return func(yield func(*timerwheel.Timer) bool) {
		for _, ch := range s.sortedChannels() {
			if !yield(&ch.unacked.timer) {
				return
			}
		}
		yield(&s.beat)
	}
}

func (s *Session) consumers() iter.Seq[*consumer] {
	return func(yield func(*consumer) bool) {
		for _, ch := range s.sortedChannels() {
			for _, c := range ch.sortedConsumers() {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// Hold keeps the host's sessions from leaving until Release, and calls done once those that had
// begun to have arrived. When that is so on every core, each session is on exactly one.
func (h *Host) Hold(done func()) {
	h.holds++
	h.onceSettled = append(h.onceSettled, done)
	h.checkSettled()
}

// Release ends one Hold.
func (h *Host) Release() { h.holds-- }

func (h *Host) departed(*shard.Shard) {
	h.leaving--
	h.checkSettled()
}

func (h *Host) checkSettled() {
	if h.leaving == 0 {
		for _, done := range h.onceSettled {
			done()
		}
		h.onceSettled = nil
	}
}
