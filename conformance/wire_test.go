package conformance

import (
	"bufio"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"github.com/warrenmq/warren/frame"
)

const (
	channelMax = 2047
	frameMax   = 131072
	guestLogin = "\x00guest\x00guest"
)

// wire is a connection driven frame by frame, for what a client library hides or will not send.
type wire struct {
	*scenario
	socket net.Conn
	in     *bufio.Reader
}

// rawSocket returns a connection on which nothing has been sent.
func (s *scenario) rawSocket() *wire {
	s.t.Helper()
	socket := s.dial()
	return &wire{s, socket, bufio.NewReader(socket)}
}

// greeted returns a connection that has received connection.start.
func (s *scenario) greeted() *wire {
	s.t.Helper()
	w := s.rawSocket()
	w.write([]byte(frame.ProtocolHeader))
	expect[*frame.ConnectionStart](w, 0)
	return w
}

// loggedIn returns a connection that has received connection.tune.
func (s *scenario) loggedIn() *wire {
	s.t.Helper()
	w := s.greeted()
	w.login("PLAIN", guestLogin)
	expect[*frame.ConnectionTune](w, 0)
	return w
}

// wire returns an open connection with channel 1 open and no heartbeats.
func (s *scenario) wire() *wire {
	s.t.Helper()
	return s.loggedIn().open(defaultTuning())
}

func defaultTuning() *frame.ConnectionTuneOk {
	return &frame.ConnectionTuneOk{ChannelMax: channelMax, FrameMax: frameMax}
}

func (w *wire) login(mechanism, response string, capabilities ...string) {
	w.t.Helper()
	var announced frame.Table
	for _, name := range capabilities {
		announced = announced.With(name, frame.Bool(true))
	}
	w.send(0, &frame.ConnectionStartOk{
		ClientProperties: frame.Table{}.With("capabilities", announced.Value()),
		Mechanism:        mechanism, Response: []byte(response), Locale: "en_US",
	})
}

// open finishes the handshake and opens channel 1.
func (w *wire) open(tuning *frame.ConnectionTuneOk) *wire {
	w.t.Helper()
	w.send(0, tuning, &frame.ConnectionOpen{Vhost: "/"})
	expect[*frame.ConnectionOpenOk](w, 0)
	w.openChannel(1)
	return w
}

func (w *wire) openChannel(channel uint16) {
	w.t.Helper()
	w.send(channel, &frame.ChannelOpen{})
	expect[*frame.ChannelOpenOk](w, channel)
}

func (w *wire) write(b []byte) {
	w.t.Helper()
	w.ok(errOf(w.socket.Write(b)))
}

// send writes all the methods at once.
func (w *wire) send(channel uint16, ms ...frame.Method) {
	w.t.Helper()
	w.write(methods(channel, ms...))
}

func methods(channel uint16, ms ...frame.Method) (b []byte) {
	for _, m := range ms {
		b = frame.AppendMethod(b, channel, m)
	}
	return b
}

func rawFrame(kind frame.Type, channel uint16, payload string) []byte {
	return frame.Append(nil, frame.Frame{Type: kind, Channel: channel, Payload: []byte(payload)})
}

func contentHeader(channel uint16, size int) []byte {
	return frame.AppendHeader(nil, channel, size, frame.Properties(frame.NoProperties))
}

// message encodes a publish with its content, for channel 1.
func message(publish *frame.BasicPublish, props frame.Properties, body string) []byte {
	b := frame.AppendHeader(methods(1, publish), 1, len(body), props)
	return frame.AppendBody(b, 1, []byte(body), frame.MinSize)
}

// plainMessage encodes a publish to q with no properties, for channel 1.
func plainMessage(q, body string) []byte {
	return message(&frame.BasicPublish{RoutingKey: q}, frame.Properties(frame.NoProperties), body)
}

func (w *wire) frame() frame.Frame {
	w.t.Helper()
	w.ok(w.socket.SetReadDeadline(time.Now().Add(patience)))
	prefix, err := w.in.Peek(frame.PrefixSize)
	w.ok(err)
	b := make([]byte, frame.Size(prefix))
	w.ok(errOf(io.ReadFull(w.in, b)))
	f, _, fault := frame.Next(b, len(b))
	w.wellFormed(fault)
	return f
}

func (w *wire) wellFormed(fault *frame.Error) {
	w.t.Helper()
	if fault != nil {
		w.t.Fatalf("the broker sent a malformed frame: %v", fault)
	}
}

// method reads the next frame other than a heartbeat, which must be a method on that channel.
func (w *wire) method(channel uint16) frame.Method {
	w.t.Helper()
	f := w.frame()
	for f.Type == frame.TypeHeartbeat {
		f = w.frame()
	}
	w.equal("frame type", f.Type, frame.TypeMethod)
	m, fault := frame.ParseMethod(f.Payload)
	w.wellFormed(fault)
	if f.Channel != channel {
		w.t.Fatalf("got %T %+v on channel %d, want a method on channel %d", m, m, f.Channel, channel)
	}
	return m
}

// expect reads the next method, which must be an M.
func expect[M frame.Method](w *wire, channel uint16) M {
	w.t.Helper()
	return as[M](w.scenario, w.method(channel))
}

// call sends methods on channel 1 and reads one reply, which must be an M.
func call[M frame.Method](w *wire, ms ...frame.Method) M {
	w.t.Helper()
	w.send(1, ms...)
	return expect[M](w, 1)
}

// quiet proves with a round trip that the broker had nothing else to send.
func (w *wire) quiet() {
	w.t.Helper()
	call[*frame.ExchangeDeclareOk](w, &frame.ExchangeDeclare{Exchange: "amq.direct", Passive: true})
}

type content struct {
	props        frame.Properties
	body         string
	largestFrame int
}

// content reads the header and body frames that follow a method.
func (w *wire) content() content {
	w.t.Helper()
	header := w.frame()
	_, size, props, ok := frame.ParseHeader(header.Payload)
	w.equal("is a content header", ok && header.Type == frame.TypeHeader, true)
	var body []byte
	largest := 0
	for uint64(len(body)) < size {
		f := w.frame()
		w.equal("frame type", f.Type, frame.TypeBody)
		body = append(body, f.Payload...)
		largest = max(largest, len(f.Payload)+frame.Overhead)
	}
	return content{props, string(body), largest}
}

// get returns the head of q, which must not be empty.
func (w *wire) get(q string) content {
	w.t.Helper()
	call[*frame.BasicGetOk](w, &frame.BasicGet{Queue: q, NoAck: true})
	return w.content()
}

// channelRefused reads the close of channel 1 and does not answer it.
func (w *wire) channelRefused(code frame.ReplyCode, detail string, failed frame.MethodID) {
	w.t.Helper()
	w.isClose(frame.Close(*expect[*frame.ChannelClose](w, 1)), code, detail, failed)
}

// connectionRefused reads the close of the connection and does not answer it.
func (w *wire) connectionRefused(code frame.ReplyCode, detail string, failed frame.MethodID) {
	w.t.Helper()
	w.isClose(frame.Close(*expect[*frame.ConnectionClose](w, 0)), code, detail, failed)
}

func (w *wire) isClose(got frame.Close, code frame.ReplyCode, detail string, failed frame.MethodID) {
	w.t.Helper()
	w.isException(int(got.Code), got.Text, code, detail)
	w.equal("failed method", got.Failed, failed)
}

// rest returns all that arrives until the broker closes or resets the socket.
func (w *wire) rest() string {
	w.t.Helper()
	w.ok(w.socket.SetReadDeadline(time.Now().Add(patience)))
	b, err := io.ReadAll(w.in)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		w.t.Fatalf("the socket stayed open after %q", b)
	}
	return string(b)
}
