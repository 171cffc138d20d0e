package conformance

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

func TestTuning(t *testing.T) {
	s := newSuite(t)
	s.runUnconnected("channel_max limits the number of channels and not their ids", func(sc *scenario) {
		w := sc.loggedIn().open(&frame.ConnectionTuneOk{ChannelMax: 2, FrameMax: frameMax})
		w.openChannel(5000)
		w.send(2, &frame.ChannelOpen{})
		w.connectionRefused(530, "number of channels opened (2) has reached the negotiated channel_max (2)", 0)
	})
	for _, size := range []uint32{0, frame.MinSize, 8192, frameMax} {
		s.run(fmt.Sprint("bodies are split to fit a frame_max of ", size), func(c *client) {
			if size < 8192 {
				c.warrenOnly("older clients ask for a frame_max of 0 or 4096, and RabbitMQ drops them")
			}
			q, body := c.queue(), strings.Repeat("0123456789", 30_000)
			c.send(q, body)
			got := c.loggedIn().open(&frame.ConnectionTuneOk{ChannelMax: channelMax, FrameMax: size}).get(q)
			c.equal("body is intact", got.body == body, true)
			if size != 0 && got.largestFrame > int(size) {
				c.t.Fatalf("got a frame of %d bytes", got.largestFrame)
			}
		})
	}
	s.run("an inbound payload may be as long as frame_max", func(c *client) {
		q, w, body := c.queue(), c.wire(), strings.Repeat("x", frameMax)
		w.write(slices.Concat(methods(1, &frame.BasicPublish{RoutingKey: q}),
			contentHeader(1, len(body)), rawFrame(frame.TypeBody, 1, body)))
		c.equal("body size", len(w.get(q).body), len(body))
	})
	s.run("a content header larger than frame_max goes out whole", func(c *client) {
		q, value := c.queue(), strings.Repeat("x", 20_000)
		c.publish("", q, withHeaders("a", table{"big": value}))
		got := c.loggedIn().open(&frame.ConnectionTuneOk{ChannelMax: channelMax, FrameMax: 8192}).get(q)
		c.equal("header size", len(got.props.Headers().Get("big").Data), len(value))
	})
}

func TestHeartbeats(t *testing.T) {
	s := newSuite(t)
	beating := func(sc *scenario) *wire {
		return sc.loggedIn().open(&frame.ConnectionTuneOk{ChannelMax: channelMax, FrameMax: frameMax, Heartbeat: 1})
	}
	s.runUnconnected("an idle connection lives on heartbeats", func(sc *scenario) {
		w := beating(sc)
		for start := time.Now(); time.Since(start) < 4*time.Second; {
			w.write(rawFrame(frame.TypeHeartbeat, 0, ""))
			w.equal("frame", w.frame(), frame.Frame{Type: frame.TypeHeartbeat, Payload: []byte{}})
		}
		w.quiet()
	})
	s.run("a silent peer is cut off with no close and its messages return", func(c *client) {
		q := c.queue()
		c.send(q, "a")
		w, start := beating(c.scenario), time.Now()
		call[*frame.BasicGetOk](w, &frame.BasicGet{Queue: q})
		w.content()
		c.equal("frames other than heartbeats", strings.ReplaceAll(w.rest(), string(rawFrame(frame.TypeHeartbeat, 0, "")), ""), "")
		c.notBefore(start, time.Second)
		c.drain(q, "a*")
	})
}

func TestClosing(t *testing.T) {
	s := newSuite(t)
	missing := &frame.QueueDeclare{Queue: "missing", Passive: true}
	s.runUnconnected("a channel id can be used again", func(sc *scenario) {
		w := sc.wire()
		for range 20 {
			call[*frame.ChannelCloseOk](w, &frame.ChannelClose{Code: 200})
			w.openChannel(1)
		}
	})
	s.run("frames are discarded until close-ok", func(c *client) {
		q, w := c.queue(), c.wire()
		w.write(slices.Concat(methods(1, missing), plainMessage(q, "a"), methods(1, &frame.QueueDelete{Queue: q})))
		w.channelRefused(404, "no "+queueRef("missing"), frame.IDQueueDeclare)
		w.send(1, &frame.ChannelCloseOk{})
		w.openChannel(1)
		call[*frame.BasicGetEmpty](w, &frame.BasicGet{Queue: q})
	})
	s.runUnconnected("closes that cross are both answered", func(sc *scenario) {
		w := sc.wire()
		w.send(1, missing)
		w.channelRefused(404, "no "+queueRef("missing"), frame.IDQueueDeclare)
		call[*frame.ChannelCloseOk](w, &frame.ChannelClose{Code: 200})
		w.send(1, &frame.ChannelCloseOk{})
		w.openChannel(1)
	})
	s.run("a channel error spares the other channels", func(c *client) {
		q := c.queue()
		sub := c.channel().consume(q)
		c.refused(c.tryGet("missing"), 404, "no "+queueRef("missing"))
		c.send(q, "a")
		sub.expect("a")
	})
	for name, closing := range map[string][]byte{
		"channel":    methods(1, &frame.ChannelClose{Code: 200}),
		"connection": methods(0, &frame.ConnectionClose{Code: 200}),
	} {
		s.run("publishes and acks just before the "+name+" closes take effect", func(c *client) {
			q, w := c.queue(), c.wire()
			c.send(q, "a b")
			for range 2 {
				call[*frame.BasicGetOk](w, &frame.BasicGet{Queue: q})
				w.content()
			}
			w.write(slices.Concat(methods(1, &frame.BasicAck{DeliveryTag: 1}), plainMessage(q, "c"), closing))
			c.awaitReady(q, 2)
			c.drain(q, "b* c")
		})
	}
	s.runUnconnected("connection.close is answered", func(sc *scenario) {
		w := sc.wire()
		w.send(0, &frame.ConnectionClose{Code: 200})
		expect[*frame.ConnectionCloseOk](w, 0)
	})
	s.runUnconnected("the socket closes after a connection error", func(sc *scenario) {
		w := sc.wire()
		w.send(1, &frame.ChannelFlow{})
		w.connectionRefused(540, "active=false", frame.IDChannelFlow)
		w.send(0, &frame.ConnectionCloseOk{})
		w.equal("after close-ok", w.rest(), "")
	})
	s.run("a long reply text is cut", func(c *client) {
		q := strings.Repeat("q", 255)
		kept := 255 - len("NOT_FOUND - no queue '...")
		c.refused(c.tryGet(q), 404, "no queue '"+q[:kept]+"...")
	})
}
