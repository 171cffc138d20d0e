package netpoll

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// acceptPause is the wait after a failure, which usually means that descriptors have run out.
const acceptPause = 100 * time.Millisecond

// Accept passes each new connection to adopt, as a descriptor for Poller.Attach, until the
// listener is closed. No failure ends it, and none affects a connection that is already open.
func Accept(listener *net.TCPListener, log *slog.Logger, adopt func(fd int, peer netip.AddrPort)) {
	for failing := false; ; {
		fd, peer, err := acceptOne(listener)
		switch {
		case err == nil:
			adopt(fd, peer)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			if !failing {
				log.Error("cannot accept connections; will keep trying", "error", err)
			}
			time.Sleep(acceptPause)
		}
		failing = err != nil
	}
}

// acceptOne takes a connection away from Go's poller, keeping the options that package net
// gave it: non-blocking, no delay, keep-alive.
func acceptOne(listener *net.TCPListener) (fd int, peer netip.AddrPort, err error) {
	conn, err := listener.AcceptTCP()
	if err != nil {
		return 0, peer, err
	}
	defer conn.Close()
	if addr, ok := conn.RemoteAddr().(*net.TCPAddr); ok {
		peer = addr.AddrPort()
	}
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, peer, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) { fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, netip.AddrPortFrom(peer.Addr().Unmap(), peer.Port()), errors.Join(err, os.NewSyscallError("fcntl", dupErr))
}
