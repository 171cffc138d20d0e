package warren

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/netpoll"
)

// tlsLinger is how long a client has to take what was still being encrypted when its session closed.
const tlsLinger = 10 * time.Second

// Protocol is what a Listener serves.
type Protocol string

// The protocols.
const (
	AMQP Protocol = "amqp"
	HTTP Protocol = "http"
	// Metrics is HTTP with /metrics alone, and no login, like RabbitMQ's port 15692.
	Metrics Protocol = "metrics"
)

// Listener describes a port.
type Listener struct {
	Protocol Protocol
	// Address is HOST:PORT. An empty host is every interface, and an IP address is in its own family only.
	Address string
	// TLS is nil for a plain port.
	TLS *TLS
}

// Scheme returns amqp, amqps, http or https.
func (l Listener) Scheme() string {
	scheme := "http"
	if l.Protocol == AMQP {
		scheme = "amqp"
	}
	if l.TLS != nil {
		scheme += "s"
	}
	return scheme
}

// port is a Listener that is bound.
type port struct {
	Listener
	socket      net.Listener // a *net.TCPListener or a *netpoll.TLSListener
	credentials atomic.Pointer[tls.Config]
}

func openPort(l Listener, options *Options, handshakes netpoll.Handshakes) (_ *port, err error) {
	if l.Protocol != AMQP && l.Protocol != HTTP && l.Protocol != Metrics {
		return nil, fmt.Errorf("the protocol must be %s, %s or %s", AMQP, HTTP, Metrics)
	}
	if l.Protocol == Metrics && options.Metrics == nil {
		return nil, errors.New("a port for metrics needs Options.Metrics")
	}
	p := &port{Listener: l}
	if l.TLS == nil {
		p.socket, err = listen(l.Address)
		return p, err
	}
	p.TLS = new(*l.TLS) // the caller may reuse its own
	credentials, err := p.TLS.load()
	if err != nil {
		return nil, err
	}
	p.credentials.Store(credentials)
	tcp, err := listen(l.Address)
	if err != nil {
		return nil, err
	}
	current := func(*tls.ClientHelloInfo) (*tls.Config, error) { return p.credentials.Load(), nil }
	handshakes.Config = &tls.Config{GetConfigForClient: current, SessionTicketsDisabled: true}
	p.socket = netpoll.ListenTLS(tcp, handshakes)
	return p, nil
}

func listen(address string) (*net.TCPListener, error) {
	if _, _, err := net.SplitHostPort(address); err != nil { // net would take "" for every interface
		return nil, err
	}
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, err
	}
	// With "tcp", either family's wildcard would open the other family too.
	switch {
	case resolved.IP == nil:
		return net.ListenTCP("tcp", resolved)
	case resolved.IP.To4() != nil:
		return net.ListenTCP("tcp4", resolved)
	default:
		return net.ListenTCP("tcp6", resolved)
	}
}
