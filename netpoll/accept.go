package netpoll

import (
	"errors"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// acceptPause is the wait after a failure, which usually means that descriptors have run out.
const acceptPause = 100 * time.Millisecond

// Accept passes each new connection to adopt, as a descriptor for Poller.Attach, until the
// listener is closed. No failure ends it, and none affects a connection that is already open.
func Accept(listener *net.TCPListener, log *slog.Logger, adopt func(fd int, peer, local netip.AddrPort)) {
	for failing := false; ; {
		conn, err := listener.AcceptTCP()
		var fd int
		if err == nil {
			fd, err = detach(conn)
		}
		switch {
		case err == nil:
			adopt(fd, AddrPort(conn.RemoteAddr()), AddrPort(conn.LocalAddr()))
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

// AddrPort returns a TCP address, with an IPv4 one in its own form.
func AddrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	return netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap(), tcp.AddrPort().Port())
}

// detach takes a connection away from Go's poller, keeping the options that package net
// gave it: non-blocking, no delay, keep-alive.
func detach(conn *net.TCPConn) (fd int, err error) {
	defer conn.Close()
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) { fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(err, os.NewSyscallError("fcntl", dupErr))
}

// Pair returns two connected ends: one for a goroutine, and a descriptor for Poller.Attach.
func Pair() (_ *net.UnixConn, fd int, err error) {
	syscall.ForkLock.RLock() // macOS cannot make them close-on-exec from the start
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, 0, os.NewSyscallError("socketpair", err)
	}
	file := os.NewFile(uintptr(ends[0]), "pair")
	defer file.Close()
	var conn net.Conn
	if err = unix.SetNonblock(ends[1], true); err == nil {
		conn, err = net.FileConn(file)
	}
	if err != nil {
		return nil, 0, errors.Join(err, unix.Close(ends[1]))
	}
	return conn.(*net.UnixConn), ends[1], nil
}
