// Package warren runs an AMQP 0-9-1 broker, compatible with RabbitMQ, inside a Go program or test.
//
//	broker, err := warren.Start(warren.Options{})
//	if err != nil { ... }
//	defer broker.Close()
//	conn, err := amqp.Dial(broker.URL())
//
// It is the same broker as `warren serve`. In a test, use [StartTest], and a [ManualClock] to make
// time pass at once. [Check] examines the data directory of a broker that is not running.
//
// Neither importing the package nor starting a broker changes anything process-wide: no signal handler,
// runtime setting or default mux. The profiles on an HTTP port, which need the tag monitoring, are
// those of the whole program.
package warren

import (
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/warrenmq/warren/admin"
	"github.com/warrenmq/warren/netpoll"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

// Version is Warren's own version. Clients see it in the server property "platform".
const Version = "0.1.0"

// Broker is a running broker. Any goroutine may use it.
type Broker struct {
	log       *slog.Logger
	ports     []*port
	login     *url.Userinfo
	vhost     string
	server    *admin.Server
	bridge    *netpoll.Bridge
	gate      netpoll.Gate
	dir       *store.Dir
	cores     *cores
	clock     *ManualClock // or nil
	listening sync.WaitGroup
	reloading sync.Mutex
	close     func() error
}

// Start starts a broker. It accepts connections by the time Start returns.
func Start(options Options) (_ *Broker, err error) {
	if options, err = options.withDefaults(); err != nil {
		return nil, err
	}
	shares, err := options.shares()
	if err != nil {
		return nil, err
	}
	if options.MaxConnections > shares.open {
		options.Logger.Warn("the limit on open files allows fewer connections than were asked for", "most", shares.open)
	}
	clientLog := limitLog(options.Logger)
	b := &Broker{
		log: options.Logger, bridge: netpoll.NewBridge(tlsLinger), gate: netpoll.Gate{Limit: shares.amqp, Log: clientLog},
		login: url.UserPassword(options.DefaultUser, options.DefaultPassword), vhost: options.DefaultVhost,
	}
	b.close = sync.OnceValue(b.stop)
	defer func() {
		if err != nil {
			err = errors.Join(err, b.Close())
		}
	}()
	for _, l := range options.listeners() {
		p, err := openPort(l, &options, netpoll.Handshakes{Timeout: options.TLSHandshakeTimeout, Limit: shares.handshakes, Log: clientLog})
		if err != nil {
			return nil, fmt.Errorf("cannot listen for %s: %w", strings.ToUpper(l.Scheme()), err)
		}
		b.ports = append(b.ports, p)
	}
	if b.dir, err = openDir(options.DataDir); err != nil {
		return nil, err
	}
	definitions := topology.New()
	definitions.RemoteGuest, definitions.LoopbackUsers = options.RemoteGuest, slices.Clone(options.LoopbackUsers)
	if b.cores, err = startCores(&options, b.dir, options.sessions(definitions, shares, clientLog)); err != nil {
		return nil, err
	}
	api := b.adminConfig(definitions, &options)
	api.MaxConnections = shares.http
	if err = populate(api, &options); err != nil {
		return nil, err
	}
	if err = b.cores.cores.Sync(); err != nil {
		return nil, err
	}
	if b.clock = options.Clock; b.clock != nil {
		b.clock.attach(b)
	}
	if slices.ContainsFunc(b.ports, func(p *port) bool { return p.Protocol != AMQP }) {
		b.server = admin.NewServer(api)
	}
	for _, p := range b.ports {
		b.listening.Go(func() { b.serve(p) })
	}
	return b, nil
}

func (b *Broker) adminConfig(definitions *topology.Topology, options *Options) admin.Config {
	config := admin.Config{
		Topology: definitions, Cores: b.cores.cores, Dial: b.cores.dial, Log: b.log, Version: Version,
		Store: b.cores.store, Metrics: options.Metrics, Memory: options.Memory, Hosts: slices.Clone(options.HTTPHosts),
		Sessions: b.cores.sessions,
	}
	for _, p := range b.ports {
		protocol := strings.Replace(p.Scheme(), "amqps", "amqp/ssl", 1)
		if p.Protocol == Metrics {
			protocol += "/prometheus"
		}
		listener := admin.Listener{Protocol: protocol, Addr: p.socket.Addr()}
		if p.TLS != nil {
			listener.Certificate = func() *x509.Certificate { return p.credentials.Load().Certificates[0].Leaf }
		}
		config.Listeners = append(config.Listeners, listener)
	}
	return config
}

// serve returns once the port is closed.
func (b *Broker) serve(p *port) {
	switch {
	case p.Protocol != AMQP:
		serve := b.server.Serve
		if p.Protocol == Metrics {
			serve = b.server.ServeMetrics
		}
		if err := serve(p.socket); !errors.Is(err, net.ErrClosed) {
			b.log.Error("the HTTP port has stopped", "error", err)
		}
	case p.TLS != nil:
		b.bridge.Accept(p.socket.(*netpoll.TLSListener), b.gate.Guard(b.cores.adopt))
	default:
		netpoll.Accept(p.socket.(*net.TCPListener), b.gate.Log, b.gate.Guard(b.cores.adopt))
	}
}

func openDir(path string) (*store.Dir, error) {
	if path == "" {
		return store.TempDir()
	}
	return store.OpenDir(path)
}

// DataDir returns the absolute path of the data directory.
func (b *Broker) DataDir() string { return b.dir.Path("") }

// Failed is closed if the broker can no longer write or sync its log. It then confirms nothing
// persistent, and should be closed and started again. Close returns the cause.
func (b *Broker) Failed() <-chan struct{} { return b.cores.failed }

// Close closes every connection with 320 (CONNECTION_FORCED), and returns once all is synced, the
// broker's goroutines have ended and its descriptors are closed. It may be called more than once.
func (b *Broker) Close() error { return b.close() }

func (b *Broker) stop() error {
	if b.clock != nil {
		b.clock.detach(b)
	}
	if b.cores != nil {
		close(b.cores.stopping) // first, as requests may be waiting for a full disk
	}
	var errs []error
	for _, p := range b.ports {
		errs = append(errs, p.socket.Close())
	}
	b.listening.Wait()
	if b.server != nil {
		errs = append(errs, b.server.Close())
	}
	if b.cores != nil {
		errs = append(errs, b.cores.stop())
	}
	b.bridge.Close(shutdownGrace) // after the cores, whose last words it carries
	if b.dir != nil {
		errs = append(errs, b.dir.Close())
	}
	return errors.Join(errs...)
}
