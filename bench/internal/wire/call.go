package wire

import (
	"context"
	"errors"
	"fmt"
	"runtime"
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

// CallOn is Call on a channel of the caller's choice.
func CallOn[Reply frame.Method](ctx context.Context, c *Conn, channel uint16, m frame.Method) (Reply, error) {
	c.SendOn(channel, m)
	return await[Reply](ctx, c)
}

// Message is the content of a delivery.
type Message struct {
	Properties frame.Properties
	Body       []byte
}

// Receive waits for a delivery, and puts it in m, whose buffers it reuses.
func (c *Conn) Receive(ctx context.Context, m *Message) error {
	if _, err := await[*frame.BasicDeliver](ctx, c); err != nil {
		return err
	}
	ctx, cancel := c.limit(ctx)
	defer cancel()
	m.Body = m.Body[:0]
	for expect, size := frame.TypeHeader, uint64(1); uint64(len(m.Body)) < size; {
		f, err := c.nextFrame(ctx)
		switch {
		case err != nil:
		case f.Type != expect:
			err = c.Notice(f)
		case f.Type == frame.TypeBody:
			m.Body = append(m.Body, f.Payload...)
		default:
			_, bodySize, props, ok := frame.ParseHeader(f.Payload)
			if !ok || !props.Check() {
				return errors.New("the broker sent a malformed content header")
			}
			m.Properties, size, expect = append(m.Properties[:0], props...), bodySize, frame.TypeBody
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Shutdown tells the broker that the connection ends, and waits for it to agree. Close is still due.
func (c *Conn) Shutdown(ctx context.Context) error {
	_, err := Call[*frame.ConnectionCloseOk](ctx, c, &frame.ConnectionClose{Code: frame.ReplySuccess})
	return err
}

// silence is the error of a broker that did not answer within that time.
type silence time.Duration

func (s silence) Error() string {
	return fmt.Sprintf("the broker did not answer within %v", time.Duration(s))
}

func (c *Conn) limit(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, c.timeout, silence(c.timeout))
}

func await[Reply frame.Method](ctx context.Context, c *Conn) (reply Reply, _ error) {
	ctx, cancel := c.limit(ctx)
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
		runtime.Gosched() // the wait keeps the processor, so other clients send their requests first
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
