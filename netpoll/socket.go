package netpoll

import (
	"errors"
	"io"
	"os"

	gnet "github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"
)

// Socket is a non-blocking connection that belongs to its poller's goroutine. It remembers
// whether the kernel is ready, and makes no system call that is known to be in vain.
type Socket struct {
	// Ready is called when the socket may have become readable or writable.
	Ready func()

	poller             *Poller
	conn               Conn // its fd is -1 once closed, so that nothing reaches the next owner of the number
	readable, writable bool
	hungUp             bool
}

// Attach takes over a connection from Accept. It is closed if that fails.
func (p *Poller) Attach(conn Conn) (*Socket, error) {
	s := &Socket{conn: conn}
	if err := s.Enter(p); err != nil {
		conn.close()
		return nil, err
	}
	return s, nil
}

// Enter gives a socket that has left its poller to the same or another. If that fails, it can only be closed.
func (s *Socket) Enter(p *Poller) error {
	s.poller, s.readable, s.writable = p, true, true
	if err := p.events.AddReadWrite(&gnet.PollAttachment{FD: s.conn.fd}, true); err != nil {
		return err
	}
	p.sockets[s.conn.fd] = s
	return nil
}

// Leave takes the socket out of its poller.
func (s *Socket) Leave() {
	_ = s.poller.events.Delete(s.conn.fd) // at worst, the poller gets events that it ignores
	delete(s.poller.sockets, s.conn.fd)
}

// Retry has the next Read and Write ask the kernel, for a socket that gets no events.
func (s *Socket) Retry() { s.readable, s.writable = true, true }

func (s *Socket) mark(event gnet.IOEvent, flags gnet.IOFlags) {
	s.hungUp = s.hungUp || hungUp(event, flags)
	s.readable = s.readable || s.hungUp || gnet.IsReadEvent(event)
	s.writable = s.writable || s.hungUp || gnet.IsWriteEvent(event)
	s.Ready()
}

// Readable reports whether Read may have something.
func (s *Socket) Readable() bool { return s.readable }

// Writable reports whether Write may take something.
func (s *Socket) Writable() bool { return s.writable }

// Read reads what is there, which may be nothing. The peer's close is io.EOF.
func (s *Socket) Read(b []byte) (int, error) {
	n, err := read(s.conn.fd, b)
	if err != nil {
		return 0, failure("read", err, &s.readable)
	}
	if n == 0 {
		return 0, io.EOF
	}
	// A short read has drained the socket, but a close that came with it gets no event of its own.
	s.readable = n == len(b) || s.hungUp
	return n, nil
}

// MaxWriteBuffers is the most that Write takes.
const MaxWriteBuffers = 32

// Write writes as much as the kernel takes, which may be nothing.
func (s *Socket) Write(buffers [][]byte) (int, error) {
	n, err := writev(s.conn.fd, buffers)
	if err != nil {
		return 0, failure("writev", err, &s.writable)
	}
	return n, nil
}

// failure returns nil for the errors that only mean "not now".
func failure(call string, err error, ready *bool) error {
	switch {
	case errors.Is(err, unix.EAGAIN):
		*ready = false
	case !errors.Is(err, unix.EINTR):
		return os.NewSyscallError(call, err)
	}
	return nil
}

// CloseWrite tells the peer that nothing more will come. If it has gone already, Read says so.
func (s *Socket) CloseWrite() { _ = unix.Shutdown(s.conn.fd, unix.SHUT_WR) }

// Close frees the socket.
func (s *Socket) Close() {
	// Closing alone would leave it registered while a child that is being started has a copy.
	s.Leave()
	s.conn.close()
	s.conn, s.readable, s.writable = Conn{fd: -1}, false, false
}
