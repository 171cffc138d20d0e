package netpoll

import (
	"encoding/binary"
	"math"

	"golang.org/x/sys/unix"
)

// The messages of sock_diag(7).
type (
	diagSocket struct {
		SourcePort, DestinationPort [2]byte
		Source, Destination         [16]byte
		Interface                   uint32
		Cookie                      uint64
	}
	diagRequest struct {
		Header           unix.NlMsghdr
		Family, Protocol uint8
		_                [2]uint8
		States           uint32
		Socket           diagSocket
	}
	diagAnswer struct {
		Header                          unix.NlMsghdr
		Family, State                   uint8
		_                               [2]uint8
		Socket                          diagSocket
		Expires, Unread, Unacknowledged uint32
	}
)

// allSent reports whether nothing waits in the peer's own socket, as far as this kernel knows.
// Bytes wait there for room, for an acknowledgement or for a busy processor. fd is this end.
func (c *Conn) allSent(fd int) bool {
	if !c.Peer.IsValid() { // a Pair
		return true
	}
	// A delayed acknowledgement would hold the rest back for 40 ms. A failure costs only that.
	_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_QUICKACK, 1)
	answer, err := ask(c.peerRequest())
	// For a socket that it does not have, the kernel gives an error, or a listener on the same port.
	return err != nil || answer.Header.Type != unix.SOCK_DIAG_BY_FAMILY || answer.State == unix.BPF_TCP_LISTEN ||
		answer.Unacknowledged == 0
}

func (c *Conn) peerRequest() *diagRequest {
	r := &diagRequest{Family: unix.AF_INET6, Protocol: unix.IPPROTO_TCP, States: math.MaxUint32}
	r.Header = unix.NlMsghdr{Len: uint32(binary.Size(r)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	if c.Peer.Addr().Is4() {
		r.Family = unix.AF_INET
	}
	binary.BigEndian.PutUint16(r.Socket.SourcePort[:], c.Peer.Port())
	binary.BigEndian.PutUint16(r.Socket.DestinationPort[:], c.Local.Port())
	copy(r.Socket.Source[:], c.Peer.Addr().AsSlice())
	copy(r.Socket.Destination[:], c.Local.Addr().AsSlice())
	r.Socket.Cookie = math.MaxUint64 // any
	return r
}

func ask(request *diagRequest) (answer diagAnswer, err error) {
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC|unix.SOCK_NONBLOCK, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return answer, err
	}
	defer func() { _ = unix.Close(fd) }()
	buf := make([]byte, 512)
	n, err := binary.Encode(buf, binary.NativeEndian, request)
	if err == nil {
		_, err = unix.Write(fd, buf[:n])
	}
	if err == nil { // the kernel has answered within the write
		n, err = unix.Read(fd, buf)
	}
	if err == nil {
		_, err = binary.Decode(buf[:n], binary.NativeEndian, &answer)
	}
	return answer, err
}
