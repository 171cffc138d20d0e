package core_test

import (
	"log/slog"
	"net/netip"
	"strconv"
	"strings"
	"testing"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/topology"
)

// reconfigure replaces the sessions' configuration, before anything has connected.
func (b *broker) reconfigure(change func(*session.Config)) *session.Config {
	config := &session.Config{
		Topology: b.topology, Clock: &b.connectionTime, Log: slog.New(slog.DiscardHandler),
		HandshakeTimeout: handshakeTimeout, AckTimeout: ackTimeout, Limits: session.DefaultLimits(),
	}
	change(config)
	for _, t := range b.threads {
		t.Core = core.New(t.Shard, config, t.wake)
	}
	return config
}

func (b *broker) approach(core int, words []byte) *client {
	c := &client{broker: b, socket: b.accept(core), decoder: decoder{frameMax: maxFrame}}
	c.write(words)
	return c
}

func TestConnectionLimitNamesItselfAndFreesPlaces(t *testing.T) {
	b := newBroker(t)
	b.reconfigure(func(c *session.Config) { c.MaxConnections = 2 })
	first := b.connect(0)
	b.connect(1)
	if m := b.approach(2, greeting(maxFrame, 0)).farewell(); m == nil || !strings.Contains(m.Text, "connection limit (2)") {
		t.Fatalf("got %+v", m)
	}
	first.socket.moveTo(3)
	b.settle()
	first.leave()
	b.connect(2).declare("q", nil)
}

func TestSilentPeersMakeWayForClients(t *testing.T) {
	b := newBroker(t)
	b.reconfigure(func(c *session.Config) { c.MaxStrangers = 2 })
	early := b.connect(0)
	oldest, next := b.approach(0, nil), b.approach(0, []byte("AM"))
	b.connect(0).declare("q", nil)
	if early.declare("q", nil); !oldest.socket.closed || next.socket.closed {
		t.Errorf("the oldest is closed: %t, and the next: %t", oldest.socket.closed, next.socket.closed)
	}
}

func TestGuessingIsSlowedAndNobodyIsLockedOut(t *testing.T) {
	b := newBroker(t)
	config := b.reconfigure(func(*session.Config) {})
	if _, err := b.topology.PutUser(topology.User{Name: "app", Credential: topology.NewCredential("right")}); err != nil {
		t.Fatal(err)
	}
	here, elsewhere := netip.MustParseAddrPort("127.0.0.1:1"), netip.MustParseAddrPort("127.0.0.2:1")
	expect := func(name, password string, from netip.AddrPort, want bool) {
		t.Helper()
		if _, slow := config.LogIn(name, password, from); slow != want {
			t.Fatalf("%s with %s from %v is slow: %t", name, password, from, slow)
		}
	}
	for i := range 20 {
		expect("app", "outdated", here, i >= 10)
	}
	expect("app", "right", here, false)
	for i := range 20 {
		expect("app", strconv.Itoa(i), here, true)
	}
	expect("app", "right", elsewhere, false)
	expect("guest", "guest", here, false)

	c := b.approach(0, []byte(frame.ProtocolHeader))
	c.replies()
	c.write(methods(0, &frame.ConnectionStartOk{Mechanism: "PLAIN", Response: []byte("\x00app\x00right")}))
	if b.pass(session.LoginDelay / 2); len(c.replies()) > 0 {
		t.Fatal("a right guess was answered at once")
	}
	b.pass(session.LoginDelay)
	only[*frame.ConnectionTune](c, c.replies())
	b.pass(60 * session.LoginDelay)
	expect("app", "right", here, false)
}

func TestCommitNeedsThePermissionStill(t *testing.T) {
	for write, want := range map[string]int{"^amq.default$": 1, "^other$": 0} {
		b := newBroker(t)
		c := b.connect(0)
		c.declare("q", nil)
		c.do(&frame.TxSelect{})
		c.publish(publication{key: "q", body: []byte("m")})
		if _, err := b.topology.PutPermission(topology.Permission{User: "guest", Vhost: "/", Configure: ".*", Write: write, Read: ".*"}); err != nil {
			t.Fatal(err)
		}
		b.threads[0].Post(b.threads[0].Sessions.Enforce)
		if c.write(methods(1, &frame.TxCommit{})); want == 1 {
			only[*frame.TxCommitOk](c, c.replies())
		} else if m := only[*frame.ChannelClose](c, c.replies()); m.Code != frame.AccessRefused {
			t.Errorf("got %+v", m)
		}
		if got := b.connect(1).length("q"); got != want {
			t.Errorf("with write on %s the queue has %d messages, want %d", write, got, want)
		}
	}
}
