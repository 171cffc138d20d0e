package conformance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

func TestGreeting(t *testing.T) {
	s := newSuite(t)
	for name, header := range map[string]string{"0-9-1": frame.ProtocolHeader, "0-9": "AMQP\x01\x01\x00\x09"} {
		s.runUnconnected("header "+name, func(sc *scenario) {
			w := sc.rawSocket()
			w.write([]byte(header))
			start := expect[*frame.ConnectionStart](w, 0)
			w.equal("version", []uint8{start.Major, start.Minor}, []uint8{0, 9})
			w.equal("locales", string(start.Locales), "en_US")
			mechanisms := slices.Sorted(strings.FieldsSeq(string(start.Mechanisms)))
			w.equal("mechanisms", mechanisms, []string{"AMQPLAIN", "ANONYMOUS", "PLAIN"})
		})
	}
	for name, header := range map[string]string{"a later version": "AMQP\x00\x00\x0a\x00", "text": "HELO you"} {
		s.runUnconnected(name+" gets a header back", func(sc *scenario) {
			w := sc.rawSocket()
			w.write([]byte(header))
			answer := w.rest()
			w.matches("answer", answer, "AMQP…")
			w.equal("size of the answer", len(answer), len(frame.ProtocolHeader))
		})
	}
	s.run("properties that clients choose behaviour by", func(c *client) {
		properties := c.conn.Properties
		c.equal("product", properties["product"], "RabbitMQ")
		c.matches("version", as[string](c.scenario, properties["version"]), "4.2.…")
		for _, name := range []string{"platform", "cluster_name", "copyright", "information"} {
			as[string](c.scenario, properties[name])
		}
		c.equal("capabilities", properties["capabilities"], table{
			"publisher_confirms": true, "exchange_exchange_bindings": true, "basic.nack": true,
			"consumer_cancel_notify": true, "connection.blocked": true, "consumer_priorities": true,
			"authentication_failure_close": true, "per_consumer_qos": true, "direct_reply_to": true,
		})
	})
}

func TestLogin(t *testing.T) {
	s := newSuite(t)
	amqPlain := func(password string) string {
		return string(frame.Table{}.WithString("LOGIN", "guest").WithString("PASSWORD", password))
	}
	for mechanism, response := range map[string]string{"PLAIN": guestLogin, "AMQPLAIN": amqPlain("guest"), "ANONYMOUS": ""} {
		s.runUnconnected(mechanism, func(sc *scenario) {
			w := sc.greeted()
			w.login(mechanism, response)
			w.equal("tune", *expect[*frame.ConnectionTune](w, 0),
				frame.ConnectionTune{ChannelMax: channelMax, FrameMax: frameMax, Heartbeat: 60})
			w.open(defaultTuning())
		})
	}
	for name, login := range map[string]struct{ mechanism, response string }{
		"wrong password":          {"PLAIN", "\x00guest\x00wrong"},
		"unknown user":            {"PLAIN", "\x00nobody\x00guest"},
		"wrong AMQPLAIN password": {"AMQPLAIN", amqPlain("wrong")},
	} {
		s.runUnconnected(name, func(sc *scenario) {
			w := sc.greeted()
			w.login(login.mechanism, login.response, "authentication_failure_close")
			w.connectionRefused(403, "Login was refused using authentication mechanism "+login.mechanism+
				". For details see the broker logfile.", 0)
		})
	}
	s.runUnconnected("a refusal is silent unless the client asks for a close", func(sc *scenario) {
		w := sc.greeted()
		w.login("PLAIN", "\x00guest\x00wrong")
		w.equal("answer", w.rest(), "")
	})
	s.runUnconnected("unknown vhost", func(sc *scenario) {
		w := sc.loggedIn()
		w.send(0, defaultTuning(), &frame.ConnectionOpen{Vhost: "nowhere"})
		w.connectionRefused(530, "vhost nowhere not found", frame.IDConnectionOpen)
	})
	s.run("update-secret", func(c *client) {
		c.ok(c.conn.UpdateSecret("guest", "renewal"))
		c.ok(c.trySync())
	})
}

// turnedAway checks that the broker ends a handshake, with or without giving a reason.
func (w *wire) turnedAway() {
	w.t.Helper()
	w.ok(w.socket.SetReadDeadline(time.Now().Add(patience)))
	if _, err := w.in.Peek(1); err == nil {
		expect[*frame.ConnectionClose](w, 0)
		return
	}
	w.rest()
}

func TestBadHandshake(t *testing.T) {
	s := newSuite(t)
	for name, first := range map[string][]byte{
		"unknown mechanism":    methods(0, &frame.ConnectionStartOk{Mechanism: "OTHER"}),
		"malformed PLAIN":      methods(0, &frame.ConnectionStartOk{Mechanism: "PLAIN", Response: []byte("guest")}),
		"open before login":    methods(0, &frame.ConnectionOpen{Vhost: "/"}),
		"channel before login": methods(1, &frame.ChannelOpen{}),
	} {
		s.runUnconnected(name, func(sc *scenario) {
			w := sc.greeted()
			w.write(first)
			w.turnedAway()
		})
	}
	for name, tuning := range map[string]frame.ConnectionTuneOk{
		"frame_max too high":   {ChannelMax: channelMax, FrameMax: frameMax + 1},
		"frame_max too low":    {ChannelMax: channelMax, FrameMax: frame.MinSize - 1},
		"channel_max too high": {ChannelMax: channelMax + 1, FrameMax: frameMax},
	} {
		s.runUnconnected(name, func(sc *scenario) {
			w := sc.loggedIn()
			w.send(0, &tuning, &frame.ConnectionOpen{Vhost: "/"})
			w.turnedAway()
		})
	}
}

func TestHandshakeTimeout(t *testing.T) {
	const timeout = 200 * time.Millisecond
	s := newSuiteWith(t, timeouts{handshake: timeout})
	for name, sent := range map[string]string{"nothing": "", "half a header": "AMQP", "only a header": frame.ProtocolHeader} {
		s.runUnconnected("a peer that sends "+name+" is dropped", func(sc *scenario) {
			start := time.Now()
			w := sc.rawSocket()
			w.write([]byte(sent))
			w.rest()
			w.notBefore(start, timeout)
		})
	}
}
