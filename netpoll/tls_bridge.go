package netpoll

import (
	"context"
	"crypto/tls"
	"errors"
	"sync"
	"time"
)

// Bridge lets cores serve TLS connections as if they were plain. A core gets one end of a socket
// pair, and two goroutines relay between the other end and crypto/tls.
//
//	client ⇄ wire ⇄ tls.Conn ⇄ relay ⇄ socket pair ⇄ core
type Bridge struct {
	linger  time.Duration
	buffers buffers
	relays  sync.WaitGroup
	cutOff  context.Context
	cut     context.CancelFunc
}

// NewBridge returns a bridge whose clients, once a core has closed their socket, have the
// time of linger to take their last output and hang up.
func NewBridge(linger time.Duration) *Bridge {
	b := &Bridge{linger: linger}
	b.cutOff, b.cut = context.WithCancel(context.Background())
	return b
}

// Accept passes each new connection to adopt until the listener is closed.
func (b *Bridge) Accept(listener *TLSListener, adopt func(Conn)) {
	keepAccepting(listener.handshakes.Log, func() error {
		client, err := listener.accept()
		if err != nil {
			return err
		}
		conn, err := b.join(client)
		if err != nil {
			return errors.Join(err, client.NetConn().Close())
		}
		adopt(conn)
		return nil
	})
}

func (b *Bridge) join(client *tls.Conn) (Conn, error) {
	core, conn, err := Pair()
	if err != nil {
		return Conn{}, err
	}
	ended, end := context.WithCancel(context.Background())
	r := &relay{client: client, wire: client.NetConn().(*wire), core: core, buffers: &b.buffers, ended: ended}
	conn.Peer, conn.Local = addrPort(client.RemoteAddr()), addrPort(client.LocalAddr())
	conn.TLS, conn.relay = new(client.ConnectionState()), r
	// A relay that waits for its client would not notice that the core has given up.
	conn.closed = func() { _ = r.wire.SetDeadline(time.Now().Add(b.linger)) }
	b.relays.Go(func() {
		defer end()
		r.run(b.cutOff)
	})
	return conn, nil
}

// Close waits for the relays, and cuts off those that are left after grace. Every Accept must have returned.
func (b *Bridge) Close(grace time.Duration) {
	defer time.AfterFunc(grace, b.cut).Stop()
	b.relays.Wait()
}
