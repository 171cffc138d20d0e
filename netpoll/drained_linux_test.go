package netpoll

import (
	"net"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestDrainedSeesIntoThePeersSocket(t *testing.T) {
	for _, address := range []string{"127.0.0.1:0", "[::1]:0"} {
		t.Run(address, func(t *testing.T) {
			ok := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			listener, err := net.Listen("tcp", address)
			if err != nil {
				t.Skip(err)
			}
			defer listener.Close()
			peer, err := net.Dial("tcp", listener.Addr().String())
			ok(err)
			defer peer.Close()
			near, err := listener.Accept()
			ok(err)
			defer near.Close()
			fd, err := detach(near.(*net.TCPConn))
			ok(err)
			s := &Socket{conn: Conn{Peer: addrPort(near.RemoteAddr()), Local: addrPort(near.LocalAddr()), fd: fd}}
			defer s.conn.close()
			if answer, err := ask(s.conn.peerRequest()); err != nil || answer.Header.Type != unix.SOCK_DIAG_BY_FAMILY {
				t.Skip("this kernel has no sock_diag for TCP")
			}
			if !s.Drained() {
				t.Fatal("not drained before any write")
			}

			raw, err := peer.(*net.TCPConn).SyscallConn()
			ok(err)
			ok(raw.Control(func(fd uintptr) { ok(unix.Sendto(int(fd), []byte("held back"), unix.MSG_MORE, nil)) }))
			if s.Drained() {
				t.Fatal("drained while the peer's socket holds bytes")
			}
			_, err = peer.Write([]byte("."))
			ok(err)
			read := 0
			for start := time.Now(); !s.Drained() && time.Since(start) < time.Minute; {
				n, err := s.Read(make([]byte, 1))
				ok(err)
				read += n
			}
			if read != len("held back.") || !s.Drained() {
				t.Fatalf("read %d bytes", read)
			}
		})
	}
}
