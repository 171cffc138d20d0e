package conformance

import (
	"slices"
	"strings"
	"testing"

	"github.com/warrenmq/warren/frame"
)

// violation is input that closes the connection.
type violation struct {
	name   string
	input  []byte
	code   frame.ReplyCode
	detail string
	failed frame.MethodID
}

// check also proves that a consumer on another connection does not notice.
func (v violation) check(c *client) {
	q, w := c.queue(), c.wire()
	sub := c.consume(q)
	w.write(v.input)
	w.connectionRefused(v.code, v.detail, v.failed)
	c.send(q, "a")
	sub.expect("a")
}

func TestMalformedFrames(t *testing.T) {
	s := newSuite(t)
	heartbeat := rawFrame(frame.TypeHeartbeat, 0, "")
	// RabbitMQ fills the gaps in these texts with dumps of Erlang terms.
	for _, v := range []violation{
		{"bad end byte", slices.Concat(heartbeat[:frame.PrefixSize], []byte{0}), 501, "type 8…{invalid_frame_end_marker,0}", 0},
		{"oversized frame", frame.AppendPrefix(nil, frame.TypeBody, 1, frameMax+1), 501, "type 3…{frame_too_large,131073,…}", 0},
		{"unknown frame type", rawFrame(9, 1, ""), 501, "type 9…unknown_frame", 0},
		{"truncated method", rawFrame(frame.TypeMethod, 1, "\x00\x32\x00\x0a\x00"), 501, "…", frame.IDQueueDeclare},
	} {
		s.run(v.name, v.check)
	}

	s.run("name that is not UTF-8", func(c *client) {
		w := c.wire()
		w.send(1, &frame.QueueDeclare{Queue: "\xff"})
		got := expect[*frame.ConnectionClose](w, 0)
		w.isException(int(got.Code), got.Text, 501, "Malformed UTF-8 in shortstr")
		if got.Failed != 0 { // RabbitMQ names no method
			w.equal("failed method", got.Failed, frame.IDQueueDeclare)
		}
	})

	badTable := frame.Table("\x01k?")
	publish := &frame.BasicPublish{RoutingKey: "nowhere"}
	for name, input := range map[string][]byte{
		"unknown method":      rawFrame(frame.TypeMethod, 1, "\x00\x3c\x03\xe7"),
		"undecodable table":   methods(1, &frame.QueueDeclare{Queue: "q", Arguments: badTable}),
		"undecodable headers": message(publish, withRawHeaders(badTable), "a"),
		"missing property":    message(publish, frame.Properties("\x80\x00"), "a"),
		"overlong body":       slices.Concat(methods(1, publish), contentHeader(1, 1), rawFrame(frame.TypeBody, 1, "ab")),
	} {
		s.runUnconnected(name, func(sc *scenario) {
			sc.warrenOnly("a bad frame gets a close with a reason, where RabbitMQ resets the socket, crashes the channel or waits")
			w := sc.wire()
			w.write(input)
			got := expect[*frame.ConnectionClose](w, 0)
			if !slices.Contains([]frame.ReplyCode{501, 502, 503, 505}, got.Code) {
				sc.t.Fatalf("closed with %d %s", got.Code, got.Text)
			}
			w.matches("reply text", got.Text, got.Code.String()+" - …")
		})
	}
}

func TestFramesOutOfOrder(t *testing.T) {
	s := newSuite(t)
	const (
		wantMethod = "expected method frame, got non method frame instead"
		wantHeader = "expected content header for class 60, got non content header frame instead"
		wantBody   = "expected content body, got non content body frame instead"
	)
	publish := methods(1, &frame.BasicPublish{RoutingKey: "nowhere"})
	qos := methods(1, &frame.BasicQos{})
	body := rawFrame(frame.TypeBody, 1, "a")
	queueClassHeader := rawFrame(frame.TypeHeader, 1, "\x00\x32"+strings.Repeat("\x00", 12))
	for _, v := range []violation{
		{"server method", methods(1, &frame.BasicQosOk{}), 503, "unimplemented method", frame.IDBasicQosOk},
		{"connection method off channel 0", methods(1, &frame.ConnectionOpen{Vhost: "/"}), 503, "unimplemented method", frame.IDConnectionOpen},
		{"unopened channel", methods(2, &frame.BasicQos{}), 504, "expected 'channel.open'", frame.IDBasicQos},
		{"second channel.open", methods(1, &frame.ChannelOpen{}), 504, "second 'channel.open' seen", frame.IDChannelOpen},
		{"channel method on channel 0", methods(0, &frame.BasicQos{}), 504, "unexpected method in connection state running", frame.IDBasicQos},
		{"second connection.open", methods(0, &frame.ConnectionOpen{Vhost: "/"}), 504, "unexpected method in connection state running", frame.IDConnectionOpen},
		{"header with no publish", contentHeader(1, 1), 505, wantMethod, 0},
		{"body with no publish", body, 505, wantMethod, 0},
		{"body after an empty message", slices.Concat(publish, contentHeader(1, 0), body), 505, wantMethod, 0},
		{"method in place of a header", slices.Concat(publish, qos), 505, wantHeader, frame.IDBasicPublish},
		{"body in place of a header", slices.Concat(publish, body), 505, wantHeader, frame.IDBasicPublish},
		{"header of another class", slices.Concat(publish, queueClassHeader), 505, "expected content header for class 60, got one for class 50 instead", frame.IDBasicPublish},
		{"method in place of a body", slices.Concat(publish, contentHeader(1, 2), body, qos), 505, wantBody, frame.IDBasicPublish},
		{"second header", slices.Concat(publish, contentHeader(1, 1), contentHeader(1, 1)), 505, wantBody, frame.IDBasicPublish},
		{"heartbeat off channel 0", rawFrame(frame.TypeHeartbeat, 1, ""), 505, "type 8…", 0},
		{"content on channel 0", rawFrame(frame.TypeBody, 0, "a"), 505, "type 3…", 0},
	} {
		s.run(v.name, v.check)
	}
}

func TestNotImplemented(t *testing.T) {
	s := newSuite(t)
	immediate := message(&frame.BasicPublish{Immediate: true}, frame.Properties(frame.NoProperties), "a")
	for _, v := range []violation{
		{"immediate", immediate, 540, "immediate=true", frame.IDBasicPublish},
		{"prefetch size", methods(1, &frame.BasicQos{PrefetchSize: 7}), 540, "prefetch_size!=0 (7)", frame.IDBasicQos},
		{"recover without requeue", methods(1, &frame.BasicRecover{}), 540, "requeue=false", frame.IDBasicRecover},
		{"pausing the flow", methods(1, &frame.ChannelFlow{}), 540, "active=false", frame.IDChannelFlow},
	} {
		s.run(v.name, v.check)
	}
}

func TestFragmentedInput(t *testing.T) {
	s := newSuite(t)
	s.run("a byte at a time", func(c *client) {
		q, w := c.queue(), c.wire()
		for b := range slices.Chunk(plainMessage(q, "hello"), 1) {
			w.write(b)
		}
		c.equal("body", w.get(q).body, "hello")
	})
	s.run("many publishes in one write", func(c *client) {
		q, w, bodies := c.queue(), c.wire(), numbers(0, 2000)
		var batch []byte
		for body := range strings.FieldsSeq(bodies) {
			batch = append(batch, plainMessage(q, body)...)
		}
		w.write(batch)
		c.consume(q).expect(bodies)
	})
	s.run("bodies in pieces between heartbeats and other channels' frames", func(c *client) {
		q, w := c.queue(), c.wire()
		w.openChannel(2)
		publish := &frame.BasicPublish{RoutingKey: q}
		w.write(slices.Concat(
			methods(1, publish), methods(2, publish), contentHeader(2, 2), contentHeader(1, 3),
			rawFrame(frame.TypeBody, 1, "a"), rawFrame(frame.TypeBody, 2, "x"), rawFrame(frame.TypeHeartbeat, 0, ""),
			rawFrame(frame.TypeBody, 1, ""), rawFrame(frame.TypeBody, 1, "bc"),
		))
		c.drain(q, "abc")
		w.write(rawFrame(frame.TypeBody, 2, "y"))
		c.drain(q, "xy")
	})
	s.run("half a message is lost with its connection", func(c *client) {
		q, w := c.queue(), c.wire()
		owned := call[*frame.QueueDeclareOk](w, &frame.QueueDeclare{Exclusive: true}).Queue
		half := plainMessage(q, "lost")
		w.write(slices.Concat(plainMessage(q, "a"), half[:len(half)-3]))
		c.drain(q, "a")
		hangUp(w.socket)
		c.awaitGone(owned)
		c.drain(q, "")
	})
}
