package warren

import (
	"errors"
	"net"
	"net/netip"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/netpoll"
)

// connectAs connects over a socket pair, and tells the broker that it came from peer.
func connectAs(t *testing.T, b *Broker, peer string) net.Conn {
	t.Helper()
	conn, far, err := netpoll.Pair()
	if err != nil {
		t.Fatal(err)
	}
	far.Peer = netip.MustParseAddrPort(peer)
	b.cores.adopt(far)
	return conn
}

func TestGuestLogsInOnlyFromLoopback(t *testing.T) {
	b, err := Start(Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	guest := amqp.Config{Vhost: "/", SASL: []amqp.Authentication{&amqp.PlainAuth{Username: "guest", Password: "guest"}}}
	for peer, want := range map[string]error{
		"127.0.0.1:1":     nil,
		"[::1]:1":         nil,
		"192.0.2.1:1":     amqp.ErrCredentials,
		"[2001:db8::1]:1": amqp.ErrCredentials,
	} {
		socket := connectAs(t, b, peer)
		if _, err := amqp.Open(socket, guest); !errors.Is(err, want) {
			t.Errorf("from %s: got %v, want %v", peer, err, want)
		}
		socket.Close()
	}
}
