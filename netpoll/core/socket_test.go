package core_test

import (
	"bytes"
	"errors"
	"io"
	"math"
	"net/netip"
	"slices"
	"syscall"

	"github.com/warrenmq/warren/netpoll/session"
)

const unlimited = math.MaxInt / 2

// socket is an edge-triggered connection in memory. The exported methods are the broker's end.
type socket struct {
	broker  *broker
	thread  *thread // nil between two
	session *session.Session
	peer    netip.AddrPort
	onRead  func(total int) // if not nil, is told how much the broker has read

	in, out  bytes.Buffer
	consumed int
	room     int   // what the peer will take before writes stall
	end      error // what reads give once in is empty

	readable, writable bool
	shutDown, closed   bool
}

func (s *socket) Readable() bool { return s.readable }
func (s *socket) Writable() bool { return s.writable }
func (s *socket) Drained() bool  { return !s.Readable() }
func (s *socket) CloseWrite()    { s.shutDown = true }

func (s *socket) Leave() {
	s.thread.events = slices.DeleteFunc(s.thread.events, func(other *socket) bool { return other == s })
	s.thread = nil
}

func (s *socket) Retry() { s.readable, s.writable = true, true }

func (s *socket) Join(core int) error {
	s.thread, s.readable, s.writable = s.broker.threads[core], true, true
	return nil
}

// moveTo asks for what the cores otherwise decide by their load.
func (s *socket) moveTo(core int) {
	if t := s.thread; t != nil {
		t.Post(func() {
			if s.thread == t {
				s.session.MoveTo(core)
			}
		})
	}
}

func (s *socket) Close() {
	s.checkOpen()
	s.closed, s.readable, s.writable = true, false, false
}

func (s *socket) Read(b []byte) (int, error) {
	s.checkOpen()
	n := copy(b, s.in.Next(len(b)))
	s.readable = n == len(b) || s.end != nil
	if n == 0 {
		return 0, s.end
	}
	if s.consumed += n; s.onRead != nil {
		s.onRead(s.consumed)
	}
	return n, nil
}

func (s *socket) Write(buffers [][]byte) (n int, _ error) {
	s.checkOpen()
	if s.shutDown || s.wasReset() {
		return 0, syscall.EPIPE
	}
	s.writable = s.room > 0
	for _, b := range buffers {
		b = b[:min(len(b), s.room)]
		s.out.Write(b)
		n, s.room = n+len(b), s.room-len(b)
	}
	return n, nil
}

func (s *socket) checkOpen() {
	if s.closed {
		panic("socket used after Close")
	}
}

// mark hands an event to the session.
func (s *socket) mark() {
	if !s.closed {
		s.readable = s.readable || s.in.Len() > 0 || s.end != nil
		s.writable = s.writable || s.room > 0 || s.wasReset()
		s.session.Ready()
	}
}

func (s *socket) signal() {
	if s.thread != nil {
		s.thread.events = append(s.thread.events, s)
	}
}

// arrive brings bytes from the peer.
func (s *socket) arrive(b []byte) {
	if len(b) > 0 {
		s.in.Write(b)
		s.signal()
	}
}

// allow sets how much more the peer takes.
func (s *socket) allow(room int) {
	if s.room = room; room > 0 && !s.writable {
		s.signal()
	}
}

// hangUp closes the peer's writing end.
func (s *socket) hangUp() {
	if s.end == nil {
		s.end = io.EOF
		s.signal()
	}
}

// reset breaks the connection, and loses what the broker has not read.
func (s *socket) reset() {
	s.in.Reset()
	s.end = syscall.ECONNRESET
	s.signal()
}

func (s *socket) wasReset() bool { return errors.Is(s.end, syscall.ECONNRESET) }
