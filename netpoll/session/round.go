package session

import (
	"time"

	"github.com/warrenmq/warren/ring"
)

// What one round may do, so that it stays within the processor's cache and nobody waits long for the next.
const (
	timersPerRound = 1024
	// writesPerRound holds while there is more to read. The other sockets' output grows meanwhile,
	// so that a flood to many consumers does not cost a system call for each message.
	writesPerRound = 64

	// longRound is the length past which floods are read less.
	longRound = 800 * time.Microsecond
	// However long rounds take, they may read minReadLimit, and readPerWrite for each socket that has output.
	minReadLimit, readPerWrite = 32 << 10, 2 << 10
)

// worklist holds each session at most once.
type worklist struct {
	ring.FIFO[*Session]
	bit uint8 // in Session.listed
}

func (w *worklist) add(s *Session) {
	if s.listed&w.bit == 0 {
		s.listed |= w.bit
		w.Push(s)
	}
}

func (w *worklist) next() *Session {
	s := w.Pop()
	s.listed &^= w.bit
	return s
}

func (w *worklist) remove(s *Session) {
	if s.listed&w.bit != 0 {
		s.listed &^= w.bit
		w.Keep(func(other **Session) bool { return *other != s })
	}
}

// Read fires timers and reads from the sockets that are ready. It reports whether any had input.
func (h *Host) Read() (worked bool) {
	h.Refresh()
	h.wheel.Advance(h.now, timersPerRound)
	return h.reading.read(slabSize/2)+h.flooding.read(h.readLimit/2) > 0
}

func (w *worklist) read(budget int) (total int) {
	for n := w.Len(); n > 0 && total < budget; n-- {
		total += w.next().read()
	}
	return total
}

// Advance lets sessions act on what the shard has brought them. It reports whether any had to.
func (h *Host) Advance() (worked bool) {
	worked = h.advancing.Len() > 0
	for n := h.advancing.Len(); n > 0 && h.advancing.Len() > 0; n-- {
		h.advancing.next().advance()
	}
	return worked
}

// Write writes to sockets that have output. It reports whether any had.
func (h *Host) Write() (worked bool) {
	n := h.writing.Len()
	if h.flooding.Len() > 0 {
		h.pace()
		n = min(n, writesPerRound)
	}
	for range n {
		h.writing.next().write()
	}
	return n > 0
}

// pace has floods read less at a time while that makes rounds long.
func (h *Host) pace() {
	step := h.readLimit / 8
	if h.config.Clock.Now()-h.now > longRound {
		step = -step
	}
	h.readLimit = min(max(h.readLimit+step, minReadLimit, readPerWrite*h.writing.Len()), slabSize)
}

// EndRound follows a round that had work.
func (h *Host) EndRound() { h.load.add(h.now, h.config.Clock.Now()) }

// Lively reports whether staying awake may pay. It cannot while a timer does the
// reading, and among many connections the next to come is not one that waits for an answer.
func (h *Host) Lively() bool {
	const many = 64
	return h.sipping == 0 && h.load.read(h.now).active <= many
}
