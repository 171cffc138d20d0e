package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"io"
	"net"
	"os"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// socket is a non-blocking descriptor that carries plain AMQP.
type socket struct {
	fd      int
	stopTLS func() // nil without TLS
}

// Close drops the connection at once. It must be called exactly once.
func (s *socket) Close() {
	_ = unix.Close(s.fd)
	if s.stopTLS != nil {
		s.stopTLS()
	}
}

func (d Dialer) connect(ctx context.Context) (socket, error) {
	dialer := &net.Dialer{Timeout: d.Timeout}
	if d.Address.secure {
		conn, err := (&tls.Dialer{NetDialer: dialer, Config: d.TLS}).DialContext(ctx, "tcp", d.Address.hostPort())
		if err != nil {
			return socket{}, err
		}
		return bridge(conn.(*tls.Conn))
	}
	conn, err := dialer.DialContext(ctx, "tcp", d.Address.hostPort())
	if err != nil {
		return socket{}, err
	}
	return detach(conn.(*net.TCPConn))
}

// detach takes conn's socket away from the runtime's poller.
func detach(conn *net.TCPConn) (s socket, _ error) {
	defer func() { _ = conn.Close() }()
	raw, err := conn.SyscallConn()
	if err != nil {
		return s, err
	}
	var dupErr error
	err = raw.Control(func(fd uintptr) { s.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	return s, cmp.Or(err, os.NewSyscallError("dup", dupErr))
}

// bridge returns one end of a socket pair whose other end two goroutines join to conn.
func bridge(conn *tls.Conn) (socket, error) {
	near, far, err := socketPair()
	if err != nil {
		_ = conn.Close()
		return socket{}, err
	}
	// Conn.Read sees a failure on either side as the end of the stream.
	hangUp := func() { _, _ = far.Close(), conn.NetConn().Close() }
	var copies sync.WaitGroup
	copies.Go(func() { _, _ = io.Copy(conn, far) })
	copies.Go(func() { _, _ = io.Copy(far, conn); hangUp() })
	return socket{near, func() { hangUp(); copies.Wait() }}, nil
}

func socketPair() (near int, far *os.File, _ error) {
	syscall.ForkLock.RLock() // macOS cannot make the pair close-on-exec in one step
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, os.NewSyscallError("socketpair", err)
	}
	for _, fd := range fds {
		unix.CloseOnExec(fd)
		_ = unix.SetNonblock(fd, true) // fails only on a bad descriptor
	}
	return fds[0], os.NewFile(uintptr(fds[1]), "tls"), nil
}
