package bench

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// brief returns a preset cut down to n messages.
func brief(name string, n int) Workload {
	w, _ := Preset(name)
	w.Duration, w.Messages = 0, n
	return w
}

// onPublish returns a peer that swallows messages, and calls do on each.
func onPublish(do func(net.Conn)) *peer {
	return &peer{intercept: func(conn net.Conn, f frame.Frame) bool {
		if methodOf(f) == frame.IDBasicPublish {
			do(conn)
			return true
		}
		return f.Type != frame.TypeMethod
	}}
}

func (p *peer) wantNoQueues(t *testing.T) {
	t.Helper()
	for name := range p.queues.Range {
		t.Errorf("queue %s was left behind", name)
	}
}

func TestBrokerFailuresAreReported(t *testing.T) {
	send := func(methods ...frame.Method) func(net.Conn) {
		return func(conn net.Conn) {
			for _, m := range methods {
				reply(conn, m)
			}
		}
	}
	for want, misbehave := range map[string]func(net.Conn){
		"nacked":                       send(&frame.BasicNack{DeliveryTag: 1}),
		"confirmed message 2 of 1":     send(&frame.BasicAck{DeliveryTag: 2}),
		"confirmed message 1 twice":    send(&frame.BasicAck{DeliveryTag: 1}, &frame.BasicAck{DeliveryTag: 1}),
		"closed the channel: 404 gone": send(&frame.ChannelClose{Code: frame.NotFound, Text: "gone"}),
		"connection: 320 bye":          send(&frame.ConnectionClose{Code: frame.ConnectionForced, Text: "bye"}),
		"connection lost":              func(conn net.Conn) { _ = conn.Close() },
		"malformed frame":              func(conn net.Conn) { _, _ = conn.Write([]byte("HTTP/1.1 400")) },
	} {
		t.Run(want, func(t *testing.T) {
			p := onPublish(misbehave)
			if _, err := Run(t.Context(), p.start(t), brief("ack", 1), Options{}); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
			p.wantNoQueues(t)
		})
	}
}

func TestStalledBrokerIsAnError(t *testing.T) {
	t.Parallel()
	p := onPublish(func(conn net.Conn) { reply(conn, &frame.ConnectionBlocked{Reason: "low on disk"}) })
	results, err := Run(t.Context(), p.start(t), brief("small", 3), Options{Timeout: time.Second})
	if !errors.Is(err, ErrStalled) || !strings.Contains(err.Error(), "low on disk") || results[0].Lost != 3 {
		t.Errorf("got %+v, %v", results, err)
	}
	p.wantNoQueues(t)
}

func TestSilentBrokerIsAnError(t *testing.T) {
	p := &peer{intercept: func(net.Conn, frame.Frame) bool { return true }}
	if _, err := Run(t.Context(), p.start(t), brief("small", 1), Options{Timeout: 50 * time.Millisecond}); err == nil {
		t.Error("no error")
	}
}

func TestCancellingCleansUp(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p := onPublish(func(net.Conn) { cancel() })
	if _, err := Run(ctx, p.start(t), brief("small", 1), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	p.wantNoQueues(t)
}

func TestIdleConnectionsSendHeartbeats(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	p := &peer{heartbeat: 1, intercept: func(_ net.Conn, f frame.Frame) bool {
		if f.Type == frame.TypeHeartbeat {
			cancel()
		}
		return false
	}}
	w := brief("small", 30)
	w.Rate = 1
	if _, err := Run(ctx, p.start(t), w, Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("the run ended without a heartbeat: %v", err)
	}
}

func TestEveryDeliveryIsAcked(t *testing.T) {
	for _, c := range []struct{ ackEvery, wantAcks int }{{0, 0}, {1, 25}, {10, 3}} {
		var acks, lastTag atomic.Uint64
		p := &peer{intercept: func(_ net.Conn, f frame.Frame) bool {
			if ack, ok := frame.ParseAck(f.Payload); ok && methodOf(f) == frame.IDBasicAck && f.Channel == wire.Channel {
				acks.Add(1)
				lastTag.Store(ack.Tag)
			}
			return false
		}}
		w := brief("small", 25)
		w.AckEvery = c.ackEvery
		if _, err := Run(t.Context(), p.start(t), w, Options{}); err != nil {
			t.Fatal(err)
		}
		if acks.Load() != uint64(c.wantAcks) || c.wantAcks > 0 && lastTag.Load() != 25 {
			t.Errorf("ack every %d: %d acks, up to tag %d", c.ackEvery, acks.Load(), lastTag.Load())
		}
	}
}

func TestWindowHoldsThePublisherBack(t *testing.T) {
	t.Parallel()
	w := brief("small", 100)
	w.Window = 7
	results, err := Run(t.Context(), onPublish(func(net.Conn) {}).start(t), w, Options{Timeout: time.Second})
	if !errors.Is(err, ErrStalled) || results[0].Published != 7 {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestTLS(t *testing.T) {
	web := httptest.NewTLSServer(nil) // for its certificate
	defer web.Close()
	b := (&peer{tls: &tls.Config{Certificates: web.TLS.Certificates}}).start(t)
	trusting := Options{TLS: web.Client().Transport.(*http.Transport).TLSClientConfig}
	if results, err := Run(t.Context(), b, brief("64k", 200), trusting); err != nil || results[0].Delivered != 200 {
		t.Errorf("got %+v, %v", results, err)
	}
	if _, err := Run(t.Context(), b, brief("small", 1), Options{}); err == nil {
		t.Error("an unknown certificate was accepted")
	}
}

func TestURLsNeverShowPasswords(t *testing.T) {
	for url, want := range map[string]string{
		"amqp://u:secret@h":           "h:5672",
		"amqps://u:secret@h/":         "h:5671",
		"amqp://u:secret@[::1]:1/%2f": "[::1]:1",
		"amqp://u:secret@h/a%40b":     "h:5672/a@b",
		"amqp://u:secret@h:port":      "",
		"amqp://u:secret/@h":          "",
		"amqp://u:1/secret@h":         "",
		"amqp://u:1#secret@h":         "",
		"http://u:secret@h":           "",
		"u:secret@h":                  "",
	} {
		switch b, err := ParseURL(url); {
		case (err != nil) != (want == ""), err == nil && b.String() != want:
			t.Errorf("%s: got %v, %v", url, b, err)
		case err != nil && strings.Contains(err.Error(), "secret"):
			t.Errorf("%s: %v", url, err)
		}
	}
}

func TestMedianTakesEachFigureApart(t *testing.T) {
	run := func(rate float64, p50 time.Duration) Result {
		return Result{Figures: Figures{Rate: rate, Latency: Latency{P50: p50}}}
	}
	runs := []Result{run(9, 20), run(1, 30), run(4, 10), run(6, 90)}
	if got := Median(runs[:3]); got != run(4, 20).Figures {
		t.Errorf("of three: %+v", got)
	}
	if got := Median(runs); got != run(5, 25).Figures {
		t.Errorf("of four: %+v", got)
	}
}

func TestConflictsAreRefused(t *testing.T) {
	for want, change := range map[string]func(*Workload){
		"only these can be set":  func(w *Workload) { w.Pattern = RPC },
		"unknown pattern":        func(w *Workload) { w.Pattern = "x" },
		"needs a topic exchange": func(w *Workload) { w.Keys = 5 },
		"need a ttl":             func(w *Workload) { w.MixedTTL = true },
		"writes must be":         func(w *Workload) { w.Writes = "x" },
		"neither confirms":       func(w *Workload) { w.Commit, w.Confirms = 1, 1 },
		"does not fit a window":  func(w *Workload) { w.Commit, w.Window = 2, 1 },
		"shuffled acks need":     func(w *Workload) { w.ShuffleAcks = true },
		"retries need":           func(w *Workload) { w.Retries = 1 },
		"needs retries":          func(w *Workload) { w.RetryTTL = time.Second },
		"must be a plain stream": func(w *Workload) { w.Neighbours = []Workload{brief("rpc", 1)} },
		"neither neighbours nor": func(w *Workload) { w.Backlog, w.Confirms, w.Purge = true, 1, 1 },
	} {
		w := brief("small", 1)
		change(&w)
		if err := w.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
