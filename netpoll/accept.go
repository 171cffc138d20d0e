package netpoll

import (
	"crypto/tls"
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

// Conn is a new connection, for Poller.Attach.
type Conn struct {
	// Peer and Local are the ends of the TCP connection, with TLS too.
	Peer, Local netip.AddrPort
	// TLS is nil for a plain connection.
	TLS *tls.ConnectionState

	fd     int
	closed func() // if not nil, is told when fd has been closed
	relay  *relay // if not nil, is at the other end of fd
}

func addrPort(addr net.Addr) netip.AddrPort {
	tcp, _ := addr.(*net.TCPAddr)
	mapped := tcp.AddrPort()
	return netip.AddrPortFrom(mapped.Addr().Unmap(), mapped.Port())
}

func (c Conn) close() {
	_ = unix.Close(c.fd)
	if c.closed != nil {
		c.closed()
	}
}

// Accept passes each new connection to adopt until the listener is closed.
func Accept(listener *net.TCPListener, log *slog.Logger, adopt func(Conn)) {
	keepAccepting(log, func() error {
		tcp, err := listener.AcceptTCP()
		if err != nil {
			return err
		}
		defer tcp.Close()
		fd, err := detach(tcp)
		if err == nil {
			adopt(Conn{Peer: addrPort(tcp.RemoteAddr()), Local: addrPort(tcp.LocalAddr()), fd: fd})
		}
		return err
	})
}

// keepAccepting calls accept until its listener is closed. No other failure ends it, and none
// affects a connection that is already open.
func keepAccepting(log *slog.Logger, accept func() error) {
	for failing := false; ; {
		err := accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			if !failing {
				log.Error("cannot accept connections; will keep trying", "error", err)
			}
			time.Sleep(acceptPause)
		}
		failing = err != nil
	}
}

// detach returns a descriptor that Go's poller does not watch, with the options that package
// net gave the connection: non-blocking, no delay, keep-alive.
func detach(conn *net.TCPConn) (fd int, err error) {
	raw, err := conn.SyscallConn()
	if err != nil {
		return 0, err
	}
	var dupErr error
	err = raw.Control(func(original uintptr) { fd, dupErr = unix.FcntlInt(original, unix.F_DUPFD_CLOEXEC, 0) })
	return fd, errors.Join(err, os.NewSyscallError("fcntl", dupErr))
}

// Pair returns two connected ends: one for a goroutine, and one for Poller.Attach.
func Pair() (*net.UnixConn, Conn, error) {
	syscall.ForkLock.RLock() // macOS cannot make them close-on-exec from the start
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err == nil {
		unix.CloseOnExec(ends[0])
		unix.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, Conn{}, os.NewSyscallError("socketpair", err)
	}
	for _, fd := range ends { // macOS starts at 8 KiB; a refusal only costs speed
		_ = unix.SetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_SNDBUF, 2*bufferSize)
	}
	file := os.NewFile(uintptr(ends[0]), "pair")
	defer file.Close()
	var conn net.Conn
	if err = unix.SetNonblock(ends[1], true); err == nil {
		conn, err = net.FileConn(file)
	}
	if err != nil {
		return nil, Conn{}, errors.Join(err, unix.Close(ends[1]))
	}
	return conn.(*net.UnixConn), Conn{fd: ends[1]}, nil
}
