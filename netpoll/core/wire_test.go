package core_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/warrenmq/warren/frame"
)

const maxFrame = 128 << 10

// greeting is a client's whole side of the handshake.
func greeting(frameMax int, heartbeatSeconds uint16) []byte {
	return append([]byte(frame.ProtocolHeader), methods(0,
		&frame.ConnectionStartOk{
			ClientProperties: table("capabilities", table("connection.blocked", true)),
			Mechanism:        "PLAIN", Response: []byte("\x00guest\x00guest"),
		},
		&frame.ConnectionTuneOk{ChannelMax: 2047, FrameMax: uint32(frameMax), Heartbeat: heartbeatSeconds},
		&frame.ConnectionOpen{Vhost: "/"},
	)...)
}

func methods(channel uint16, ms ...frame.Method) (b []byte) {
	for _, m := range ms {
		b = frame.AppendMethod(b, channel, m)
	}
	return b
}

// table builds a table from names, each followed by a string, an int, a bool or a table.
func table(pairs ...any) (t frame.Table) {
	for i := 0; i < len(pairs); i += 2 {
		switch name := pairs[i].(string); v := pairs[i+1].(type) {
		case string:
			t = t.WithString(name, v)
		case int:
			t = t.With(name, frame.Int(int64(v)))
		case bool:
			t = t.With(name, frame.Bool(v))
		case frame.Table:
			t = t.With(name, frame.Value{Kind: frame.KindTable, Data: v})
		default:
			panic(fmt.Sprintf("no field type for %T", v))
		}
	}
	return t
}

// deadLetterTo returns a queue's arguments, with those that send its dead letters to another.
func deadLetterTo(queue string, pairs ...any) frame.Table {
	return table(append(pairs, "x-dead-letter-exchange", "", "x-dead-letter-routing-key", queue)...)
}

// publication is a message to be published. Its zero fields are left out.
type publication struct {
	exchange, key string
	headers       frame.Table
	persistent    bool
	priority      uint8
	expiration    string
	replyTo       string
	mandatory     bool
	body          []byte
}

func (p publication) frames(channel uint16, frameMax int) []byte {
	props := frame.Properties(frame.NoProperties)
	if p.headers != nil {
		props = props.AppendWith(nil, frame.Headers, p.headers)
	}
	if p.persistent {
		props = props.AppendWith(nil, frame.DeliveryMode, []byte{2})
	}
	if p.priority != 0 {
		props = props.AppendWith(nil, frame.Priority, []byte{p.priority})
	}
	if p.replyTo != "" {
		props = props.AppendWith(nil, frame.ReplyTo, []byte(p.replyTo))
	}
	if p.expiration != "" {
		props = props.AppendWith(nil, frame.Expiration, []byte(p.expiration))
	}
	publish := &frame.BasicPublish{Exchange: p.exchange, RoutingKey: p.key, Mandatory: p.mandatory}
	b := frame.AppendMethod(make([]byte, 0, len(props)+len(p.body)+len(p.body)/256+128), channel, publish)
	return frame.AppendBody(frame.AppendHeader(b, channel, len(p.body), props), channel, p.body, frameMax)
}

// reply is a method from the broker, with its content if it has any. A heartbeat has no method.
type reply struct {
	channel uint16
	method  frame.Method
	props   frame.Properties
	body    []byte
}

// decoder turns what the broker writes into replies.
type decoder struct {
	frameMax int
	partial  reply
	missing  int // bytes of partial's body
}

// decode takes the whole frames out of stream, and returns the replies that they complete.
func (d *decoder) decode(tb testing.TB, stream *bytes.Buffer) (replies []reply) {
	for {
		f, n, err := frame.Next(stream.Bytes(), d.frameMax-frame.Overhead)
		if err != nil {
			tb.Fatalf("bad frame from the broker: %v", err)
		}
		if n == 0 {
			return replies
		}
		if d.add(tb, f) {
			replies, d.partial = append(replies, d.partial), reply{}
		}
		stream.Next(n)
	}
}

func (d *decoder) add(tb testing.TB, f frame.Frame) (complete bool) {
	isContent := f.Type == frame.TypeHeader || f.Type == frame.TypeBody
	if isContent != (d.partial.method != nil) || isContent && f.Channel != d.partial.channel {
		tb.Fatalf("frame of type %d on channel %d after %T", f.Type, f.Channel, d.partial.method)
	}
	switch f.Type {
	case frame.TypeMethod:
		m, err := frame.ParseMethod(f.Payload)
		if err != nil {
			tb.Fatalf("bad method from the broker: %v", err)
		}
		d.partial = reply{channel: f.Channel, method: m}
		id := frame.ID(m)
		return id != frame.IDBasicDeliver && id != frame.IDBasicGetOk && id != frame.IDBasicReturn
	case frame.TypeHeader:
		_, size, props, _ := frame.ParseHeader(f.Payload)
		d.partial.props, d.missing = bytes.Clone(props), int(size)
		d.partial.body = slices.Grow(d.partial.body, d.missing)
	case frame.TypeBody:
		d.partial.body, d.missing = append(d.partial.body, f.Payload...), d.missing-len(f.Payload)
	case frame.TypeHeartbeat:
	}
	return d.missing == 0
}
