package wire

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/warrenmq/warren/frame"
)

// Call sends a method and waits for its answer, which is a Reply.
func Call[Reply frame.Method](ctx context.Context, c *Conn, m frame.Method) (Reply, error) {
	c.Send(m)
	return await[Reply](ctx, c)
}

// Shutdown tells the broker that the connection ends, and waits for it to agree. Close is still due.
func (c *Conn) Shutdown(ctx context.Context) error {
	_, err := Call[*frame.ConnectionCloseOk](ctx, c, &frame.ConnectionClose{Code: frame.ReplySuccess})
	return err
}

func await[Reply frame.Method](ctx context.Context, c *Conn) (reply Reply, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, fmt.Errorf("the broker did not answer within %v", c.timeout))
	defer cancel()
	for {
		f, err := c.nextFrame(ctx)
		if err != nil {
			return reply, err
		}
		if f.Type == frame.TypeMethod {
			m, _ := frame.ParseMethod(f.Payload) // Notice reports a fault
			if reply, ok := m.(Reply); ok {
				return reply, nil
			}
		}
		if err := c.Notice(f); err != nil {
			return reply, err
		}
	}
}

// nextFrame waits for a frame, and keeps whatever follows it.
func (c *Conn) nextFrame(ctx context.Context) (frame.Frame, error) {
	const cancelCheckMillis = 50
	for ctx.Err() == nil {
		f, size, fault := frame.Next(c.kept, MaxFrameSize)
		if fault != nil {
			return f, Malformed(fault)
		}
		if size > 0 {
			c.kept = c.kept[size:]
			return f, nil
		}
		// Whatever ended the wait, the read below finds it out.
		_, _ = unix.Poll([]unix.PollFd{c.pollFd()}, cancelCheckMillis)
		c.Flush()
		c.Beat(time.Now())
		buf := slices.Grow(c.kept, frame.MinSize)
		var err error
		if c.kept, err = c.Read(buf[:cap(buf)]); err != nil {
			return f, err
		}
	}
	return frame.Frame{}, context.Cause(ctx)
}

func (c *Conn) pollFd() unix.PollFd {
	fd := unix.PollFd{Fd: int32(c.fd), Events: unix.POLLIN}
	if c.Congested() {
		fd.Events |= unix.POLLOUT
	}
	return fd
}
