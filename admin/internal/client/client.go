// Package client is the synchronous AMQP client through which the HTTP API acts for a user, so that
// the broker's rules, permission checks and error texts exist only once.
package client

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"net"
	"strings"

	"github.com/warrenmq/warren/frame"
)

const (
	control = 0
	channel = 1
)

// Client is a connection with one channel. A refusal by the broker is a *frame.Error. After any
// error only Close is of use.
type Client struct {
	conn     net.Conn
	in       *bufio.Reader
	frameMax int
}

// Open opens a vhost and a channel over conn, whose user the broker already knows.
func Open(conn net.Conn, vhost string) (*Client, error) {
	c := &Client{conn: conn, in: bufio.NewReader(conn), frameMax: frame.MinSize}
	if _, err := c.exchange([]byte(frame.ProtocolHeader)); err != nil {
		return nil, err
	}
	answer, err := c.exchange(frame.AppendMethod(nil, control, &frame.ConnectionStartOk{Mechanism: "EXTERNAL", Locale: "en_US"}))
	if err != nil {
		return nil, err
	}
	tune, ok := answer.(*frame.ConnectionTune)
	if !ok {
		return nil, unexpected(answer)
	}
	c.frameMax = cmp.Or(int(tune.FrameMax), c.frameMax)
	open := frame.AppendMethod(nil, control, &frame.ConnectionTuneOk{ChannelMax: channel, FrameMax: uint32(c.frameMax)})
	if _, err := c.exchange(frame.AppendMethod(open, control, &frame.ConnectionOpen{Vhost: vhost})); err != nil {
		return nil, err
	}
	return c, c.Call(&frame.ChannelOpen{})
}

// Call sends a method and waits for its answer.
func (c *Client) Call(m frame.Method) error {
	_, err := c.ask(m)
	return err
}

// Close returns once all that was sent has taken effect. The caller then closes the net.Conn.
func (c *Client) Close() error {
	_, err := c.exchange(frame.AppendMethod(nil, control, &frame.ConnectionClose{Code: frame.ReplySuccess}))
	return err
}

func (c *Client) ask(m frame.Method) (frame.Method, error) {
	out := frame.AppendMethod(nil, channel, m)
	if err := c.checkFits(len(out), "arguments"); err != nil {
		return nil, err
	}
	return c.exchange(out)
}

func (c *Client) checkFits(size int, what string) error {
	if size > c.frameMax {
		return frame.Errorf(frame.PreconditionFailed, "the %s take %d bytes, and a frame holds %d", what, size, c.frameMax)
	}
	return nil
}

func (c *Client) exchange(out []byte) (frame.Method, error) {
	if _, err := c.conn.Write(out); err != nil {
		return nil, err
	}
	return c.readMethod()
}

func (c *Client) readMethod() (frame.Method, error) {
	payload, err := c.read(frame.TypeMethod)
	if err != nil {
		return nil, err
	}
	method, fault := frame.ParseMethod(payload)
	if fault != nil {
		return nil, fault
	}
	switch m := method.(type) {
	case *frame.ChannelClose:
		return nil, refusal(frame.Close(*m))
	case *frame.ConnectionClose:
		return nil, refusal(frame.Close(*m))
	}
	return method, nil
}

// read returns the payload of the next frame, which must be of that type.
func (c *Client) read(want frame.Type) ([]byte, error) {
	prefix, err := c.in.Peek(frame.PrefixSize)
	if err != nil {
		return nil, err
	}
	if got := frame.Type(prefix[0]); got != want {
		return nil, fmt.Errorf("the broker sent a frame of type %d in place of %d", got, want)
	}
	whole := make([]byte, frame.Size(prefix))
	_, err = io.ReadFull(c.in, whole)
	return whole[frame.PrefixSize : len(whole)-1], err
}

func refusal(m frame.Close) *frame.Error {
	return &frame.Error{Code: m.Code, Detail: strings.TrimPrefix(m.Text, m.Code.String()+" - ")}
}

func unexpected(m frame.Method) error { return fmt.Errorf("the broker answered with %T", m) }
