package session

// maxOnItsWay is more than the sockets between a client and its session can hold.
const maxOnItsWay = 64 << 20

// Pause brings a host's open connections to a stop, each once it has read what its peer had written
// when the pause began. They still write, and miss no heartbeats.
type Pause struct {
	host *Host
	// behind has those that still read, each with the count of bytes by which it has surely caught up.
	behind map[*Session]int64
}

// Pause begins a pause.
func (h *Host) Pause() *Pause {
	p := &Pause{h, make(map[*Session]int64)}
	for s := range h.sessions {
		p.behind[s] = s.received.Read(h.now).Total + maxOnItsWay
	}
	return p
}

// CatchUp stops the connections that have caught up. It reports whether any other is
// reading, and whether any has input that it cannot take yet.
func (p *Pause) CatchUp() (reading, waiting bool) {
	for s, enough := range p.behind {
		switch {
		case s.phase != running:
			delete(p.behind, s)
		case s.received.Read(p.host.now).Total >= enough || s.socket.Drained():
			s.paused = true
			delete(p.behind, s)
		case s.wantsInput():
			reading = true
		default:
			waiting = true
		}
	}
	return reading, waiting
}

// StopAll stops the rest, and those that have opened since.
func (p *Pause) StopAll() {
	for s := range p.host.sessions {
		s.paused = s.phase == running
	}
}

// End has all read again.
func (p *Pause) End() {
	for s := range p.host.sessions {
		s.paused = false
		s.Ready()
	}
}
