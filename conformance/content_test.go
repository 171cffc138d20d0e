package conformance

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

const maxBodySize = 16 << 20

func withRawHeaders(headers frame.Table) frame.Properties {
	return frame.Properties(frame.NoProperties).AppendWith(nil, frame.Headers, headers)
}

// everyProperty returns a message in which all that amqp091-go can set is set.
func everyProperty() amqp.Publishing {
	return amqp.Publishing{
		ContentType: "text/plain", ContentEncoding: "identity", Headers: table{"k": "v"},
		DeliveryMode: amqp.Persistent, Priority: 3, CorrelationId: "correlation", ReplyTo: "reply",
		Expiration: "3600000", MessageId: "id", Timestamp: time.Unix(1_700_000_000, 0),
		Type: "type", UserId: "guest", AppId: "app", Body: []byte("a"),
	}
}

func asPublished(d amqp.Delivery) amqp.Publishing {
	return amqp.Publishing{
		ContentType: d.ContentType, ContentEncoding: d.ContentEncoding, Headers: d.Headers,
		DeliveryMode: d.DeliveryMode, Priority: d.Priority, CorrelationId: d.CorrelationId, ReplyTo: d.ReplyTo,
		Expiration: d.Expiration, MessageId: d.MessageId, Timestamp: d.Timestamp,
		Type: d.Type, UserId: d.UserId, AppId: d.AppId, Body: d.Body,
	}
}

// roundTrip returns props as they come out of a queue.
func (c *client) roundTrip(props frame.Properties) frame.Properties {
	c.t.Helper()
	q, w := c.queue(), c.wire()
	w.write(message(&frame.BasicPublish{RoutingKey: q}, props, "a"))
	return w.get(q).props
}

func TestProperties(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		s.run("all survive a "+name+" queue", func(c *client) {
			q := c.queue(kind)
			c.publish("", q, everyProperty())
			c.equal("message", asPublished(c.drain(q, "a")[0]), everyProperty())
		})
	}
	none := frame.Properties(frame.NoProperties)
	for name, props := range map[string]frame.Properties{
		"absent ones stay absent": none,
		"an empty one stays":      none.AppendWith(nil, frame.ContentType, nil),
		"a zero one stays":        none.AppendWith(nil, frame.Priority, []byte{0}),
		"cluster-id stays":        none.AppendWith(nil, frame.ClusterID, []byte("c")),
	} {
		s.run(name, func(c *client) { c.equal("properties", c.roundTrip(props), props) })
	}
	s.run("user_id must be the login", func(c *client) {
		c.refused(c.tryPublish("", "nowhere", amqp.Publishing{UserId: "other"}),
			406, "user_id property set to 'other' but authenticated user was 'guest'")
	})
}

func TestHeaderFields(t *testing.T) {
	s := newSuite(t)
	one, two := frame.Int(1), frame.Int(2)
	unsorted := frame.Table{}.With("b", one).With("a", two)
	var everyKind frame.Table
	for _, v := range []frame.Value{
		frame.Array{}.With(one).With(frame.String("s")).With(unsorted.Value()).Value(),
		{Kind: 'B', Data: []byte{0xff}},
		{Kind: 'D', Data: []byte{2, 0, 0, 1, 0}},
		unsorted.Value(),
		{Kind: 'I', Data: []byte{0xff, 0, 0, 1}},
		frame.String("\xff not UTF-8"),
		{Kind: 'T', Data: one.Data},
		{Kind: 'V'},
		{Kind: 'b', Data: []byte{0xff}},
		{Kind: 'd', Data: []byte{0x3f, 0xf8, 0, 0, 0, 0, 0, 0}},
		{Kind: 'f', Data: []byte{0x3f, 0xc0, 0, 0}},
		{Kind: 'i', Data: []byte{0xff, 0, 0, 1}},
		frame.Int(-1),
		{Kind: 's', Data: []byte{0xff, 1}},
		frame.Bool(true),
		{Kind: 'u', Data: []byte{0xff, 1}},
		{Kind: 'x', Data: []byte{0, 1}},
	} {
		everyKind = everyKind.With(string(rune(v.Kind)), v)
	}
	for name, c := range map[string]struct{ sent, want frame.Table }{
		"every type is kept":           {everyKind, everyKind},
		"L becomes l":                  {frame.Table{}.WithUint64("k", 'L', 1), frame.Table{}.With("k", one)},
		"top-level keys are sorted":    {unsorted, frame.Table{}.With("a", two).With("b", one)},
		"the first duplicate survives": {frame.Table{}.With("k", two).With("k", one), frame.Table{}.With("k", two)},
	} {
		s.run(name, func(cl *client) {
			cl.equal("headers", string(cl.roundTrip(withRawHeaders(c.sent)).Headers()), string(c.want))
		})
	}
}

func TestBodies(t *testing.T) {
	s := newSuite(t)
	const fullFrame = frameMax - frame.Overhead
	for _, size := range []int{0, 1, fullFrame, fullFrame + 1, 1 << 20, maxBodySize} {
		s.run(fmt.Sprint(size, " bytes"), func(c *client) {
			q, body := c.queue(), make([]byte, size)
			c.ok(errOf(rand.NewChaCha8([32]byte{}).Read(body)))
			c.publish("", q, amqp.Publishing{Body: body})
			c.equal("body got is intact", bytes.Equal(c.next(q, false).Body, body), true)
			c.requeueAll()
			c.equal("body delivered is intact", bytes.Equal(c.consume(q).next().Body, body), true)
		})
	}
	s.run("one byte too many", func(c *client) {
		c.refused(c.tryPublish("", "nowhere", amqp.Publishing{Body: make([]byte, maxBodySize+1)}),
			406, "message size 16777217 is larger than configured max size 16777216")
	})
}
