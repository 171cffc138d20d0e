package netpoll

import (
	"errors"

	"golang.org/x/sys/unix"
)

// Drained reports whether all that the peer has written so far has been read, its close included.
// Of a peer on another machine it knows only what has arrived. It takes several system calls.
//
// It looks at each place where bytes can wait, in the order in which they pass them, so none slips by.
func (s *Socket) Drained() bool {
	c := &s.conn
	if c.relay == nil {
		return c.allSent(c.fd) && empty(c.fd)
	}
	var taken bool
	if raw, err := c.relay.wire.SyscallConn(); err == nil {
		// If the wire is closed, the core is about to hear of it.
		_ = raw.Control(func(fd uintptr) { taken = c.allSent(int(fd)) && empty(int(fd)) })
	}
	return taken && c.relay.starved.Load() && empty(c.fd)
}

func empty(fd int) bool {
	_, _, err := unix.Recvfrom(fd, make([]byte, 1), unix.MSG_PEEK)
	return errors.Is(err, unix.EAGAIN)
}
