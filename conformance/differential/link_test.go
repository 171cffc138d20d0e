package differential

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

const (
	// scope starts every queue and exchange name. On the wire a random string of the same length
	// takes its place, so runs can share a broker and still see the same bytes.
	scope = "~~~~~~~~"

	frameMax     = 131072
	replyTimeout = 20 * time.Second
)

// address names a channel of one of a side's connections.
type address struct {
	connection int
	channel    uint16
}

// command is a method in either direction, with its content if it has any.
type command struct {
	address
	method     frame.Method
	properties frame.Properties
	body       []byte
}

// link is a connection that carries commands. It has no reader of its own: what the broker
// sends waits in the socket until the side asks for a reply.
type link struct {
	socket    net.Conn
	in        *bufio.Reader
	out       []byte
	wireScope string
}

func dial(uri amqp.URI, wireScope string) (*link, error) {
	socket, err := net.Dial("tcp", net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)))
	if err != nil {
		return nil, err
	}
	l := &link{socket: socket, in: bufio.NewReader(socket), out: []byte(frame.ProtocolHeader), wireScope: wireScope}
	if err := l.handshake(uri); err != nil {
		return nil, errors.Join(err, socket.Close())
	}
	return l, nil
}

func (l *link) handshake(uri amqp.URI) error {
	if err := l.expect(frame.IDConnectionStart); err != nil {
		return err
	}
	capabilities := frame.Table{}.With("consumer_cancel_notify", frame.Bool(true))
	l.send(0, &frame.ConnectionStartOk{
		ClientProperties: frame.Table{}.With("capabilities", capabilities.Value()),
		Mechanism:        "PLAIN",
		Response:         []byte(uri.PlainAuth().Response()),
		Locale:           "en_US",
	})
	if err := l.expect(frame.IDConnectionTune); err != nil {
		return err
	}
	l.send(0, &frame.ConnectionTuneOk{ChannelMax: observer, FrameMax: frameMax})
	l.send(0, &frame.ConnectionOpen{Vhost: uri.Vhost})
	if err := l.expect(frame.IDConnectionOpenOk); err != nil {
		return err
	}
	for channel := uint16(1); channel <= observer; channel++ {
		l.send(channel, &frame.ChannelOpen{})
		if err := l.expect(frame.IDChannelOpenOk); err != nil {
			return err
		}
	}
	return nil
}

func (l *link) expect(id frame.MethodID) error {
	c, err := l.receive()
	if err == nil && frame.ID(c.method) != id {
		return fmt.Errorf("handshake: unexpected %v", c)
	}
	return err
}

// hangUp closes the connection in good order.
func (l *link) hangUp() error {
	l.send(0, &frame.ConnectionClose{Code: frame.ReplySuccess})
	for {
		if c, err := l.receive(); err != nil || c.channel == 0 {
			return errors.Join(err, l.socket.Close())
		}
	}
}

// send buffers a method until the next flush or receive.
func (l *link) send(channel uint16, m frame.Method) {
	l.out = frame.AppendMethod(l.out, channel, m)
}

func (l *link) sendCommand(c command) {
	l.send(c.channel, c.method)
	if c.properties != nil {
		l.out = frame.AppendHeader(l.out, c.channel, len(c.body), c.properties)
		l.out = frame.AppendBody(l.out, c.channel, c.body, frameMax)
	}
}

func (l *link) flush() error {
	if len(l.out) == 0 {
		return nil
	}
	if err := l.socket.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return err
	}
	_, err := l.socket.Write(bytes.ReplaceAll(l.out, []byte(scope), []byte(l.wireScope)))
	l.out = l.out[:0]
	return err
}

// receive waits for the next command.
func (l *link) receive() (command, error) {
	if err := l.flush(); err != nil {
		return command{}, err
	}
	f, err := l.readFrame(frame.TypeMethod)
	if err != nil {
		return command{}, err
	}
	method, refusal := frame.ParseMethod(f.Payload)
	if refusal != nil {
		return command{}, refusal
	}
	c := command{address: address{channel: f.Channel}, method: method}
	switch method.(type) {
	case *frame.BasicDeliver, *frame.BasicGetOk, *frame.BasicReturn:
		err = l.readContent(&c)
	}
	return c, err
}

func (l *link) readContent(c *command) error {
	f, err := l.readFrame(frame.TypeHeader)
	if err != nil {
		return err
	}
	_, size, properties, ok := frame.ParseHeader(f.Payload)
	if !ok || !properties.Check() {
		return fmt.Errorf("malformed content header %q", f.Payload)
	}
	c.properties = properties
	for uint64(len(c.body)) < size {
		if f, err = l.readFrame(frame.TypeBody); err != nil {
			return err
		}
		c.body = append(c.body, f.Payload...)
	}
	return nil
}

func (l *link) readFrame(want frame.Type) (frame.Frame, error) {
	prefix, err := l.in.Peek(frame.PrefixSize)
	if err != nil {
		return frame.Frame{}, err
	}
	wire := make([]byte, frame.Size(prefix))
	if _, err := io.ReadFull(l.in, wire); err != nil {
		return frame.Frame{}, err
	}
	f, _, refusal := frame.Next(bytes.ReplaceAll(wire, []byte(l.wireScope), []byte(scope)), frameMax)
	if refusal != nil {
		return f, refusal
	}
	if f.Type != want {
		return f, fmt.Errorf("got a frame of type %d, want %d", f.Type, want)
	}
	return f, nil
}
