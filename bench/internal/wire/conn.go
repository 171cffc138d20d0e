// Package wire is the client's end of an AMQP connection, on a bare non-blocking descriptor.
//
// Bypassing net.Conn lets one thread serve many connections with one system call for each
// read and write, and keeps the runtime's poller from waking other threads on every packet.
package wire

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/sys/unix"

	"github.com/warrenmq/warren/frame"
)

const (
	// Channel is the channel that every connection has open.
	Channel = 1
	// MaxFrameSize is the highest frame_max that a connection agrees to.
	MaxFrameSize = 128 << 10
)

// Conn is a logged-in connection. One goroutine uses it at a time.
type Conn struct {
	// FrameMax is the agreed size limit of a frame.
	FrameMax int
	// User is the name that it logged in with.
	User string
	// Blocked is the broker's reason while it has blocked this connection.
	Blocked string

	socket
	timeout   time.Duration
	heartbeat time.Duration
	lastBeat  time.Time
	kept      []byte // read, but not yet a whole frame
	unsent    []byte // from sentUpTo on, what the socket has not taken
	sentUpTo  int
	writeErr  error
}

// Read fills buf with what Keep was last given, then with whatever has arrived, and returns
// that part of it. It does not wait. buf must have room for more than MaxFrameSize bytes.
func (c *Conn) Read(buf []byte) ([]byte, error) {
	kept := copy(buf, c.kept)
	n, err := unix.Read(c.fd, buf[kept:])
	switch {
	case n > 0:
		return buf[:kept+n], nil
	case wouldBlock(err) && c.writeErr == nil:
		return buf[:kept], nil
	}
	return nil, fmt.Errorf("connection lost: %w", cmp.Or(c.writeErr, err, io.EOF))
}

// Keep saves the unused end of what Read returned for the next Read.
func (c *Conn) Keep(rest []byte) { c.kept = append(c.kept[:0], rest...) }

// Write sends as much of b as the socket takes, and copies the rest for Flush. A failure is
// left for Read to report, after any reason that the broker gave for closing.
func (c *Conn) Write(b []byte) {
	if !c.Congested() {
		b = b[c.write(b):]
	}
	c.unsent = append(c.unsent, b...)
}

// Send writes a method on Channel, or one of the connection class on channel 0.
func (c *Conn) Send(m frame.Method) {
	channel := uint16(Channel)
	if frame.ID(m).Class() == frame.ClassConnection {
		channel = 0
	}
	c.SendOn(channel, m)
}

// SendOn writes a method on a channel of the caller's choice.
func (c *Conn) SendOn(channel uint16, m frame.Method) { c.Write(frame.AppendMethod(nil, channel, m)) }

// Congested reports whether bytes are waiting for Flush.
func (c *Conn) Congested() bool { return len(c.unsent) > 0 }

// Flush sends more of what Write left over.
func (c *Conn) Flush() {
	if c.sentUpTo += c.write(c.unsent[c.sentUpTo:]); c.sentUpTo == len(c.unsent) {
		c.unsent, c.sentUpTo = c.unsent[:0], 0
	}
}

func (c *Conn) write(b []byte) int {
	if len(b) == 0 {
		return 0
	}
	n, err := unix.Write(c.fd, b)
	if err != nil && !wouldBlock(err) {
		c.writeErr = err
	}
	return max(n, 0)
}

func wouldBlock(err error) bool { return errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR) }

// Beat sends a heartbeat if one is due.
func (c *Conn) Beat(now time.Time) {
	if c.heartbeat > 0 && now.Sub(c.lastBeat) >= c.heartbeat/2 {
		c.lastBeat = now
		c.Write(frame.Append(nil, frame.Frame{Type: frame.TypeHeartbeat}))
	}
}

// Notice takes a frame that the caller has no use for. Unless it is a heartbeat or news of
// blocking, it ends the connection's usefulness, and the error says why.
func (c *Conn) Notice(f frame.Frame) error {
	if f.Type == frame.TypeHeartbeat {
		return nil
	}
	if f.Type != frame.TypeMethod {
		return errors.New("the broker sent a content frame out of place")
	}
	m, fault := frame.ParseMethod(f.Payload)
	if fault != nil {
		return Malformed(fault)
	}
	switch m := m.(type) {
	case *frame.ConnectionBlocked:
		c.Blocked = m.Reason
	case *frame.ConnectionUnblocked:
		c.Blocked = ""
	case *frame.ConnectionClose:
		c.Send(&frame.ConnectionCloseOk{})
		return fmt.Errorf("the broker closed the connection: %d %s", m.Code, m.Text)
	case *frame.ChannelClose:
		return fmt.Errorf("the broker closed the channel: %d %s", m.Code, m.Text)
	case *frame.BasicCancel:
		return errors.New("the broker cancelled a consumer")
	default:
		return fmt.Errorf("the broker sent an unexpected %T", m)
	}
	return nil
}

// Malformed blames the broker for a frame that could not be decoded.
func Malformed(fault *frame.Error) error {
	return fmt.Errorf("the broker sent a malformed frame: %s", fault.Detail)
}
