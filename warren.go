// Package warren runs an AMQP 0-9-1 broker, compatible with RabbitMQ, inside a Go program or test.
//
//	broker, err := warren.Start(warren.Options{})
//	if err != nil { ... }
//	defer broker.Close()
//	conn, err := amqp.Dial(broker.URL())
//
// It is the same broker as `warren serve`, and changes nothing process-wide.
package warren

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"sync"

	"github.com/warrenmq/warren/admin"
	"github.com/warrenmq/warren/netpoll"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

// Version is Warren's own version. Clients see it in the server property "platform".
const Version = "0.1.0"

// Broker is a running broker.
type Broker struct {
	amqp, http *net.TCPListener
	login      *url.Userinfo
	vhost      string
	server     *http.Server
	dir        *store.Dir
	cores      *cores
	listening  sync.WaitGroup
	close      func() error
}

// Start starts a broker. It accepts connections by the time Start returns.
func Start(options Options) (_ *Broker, err error) {
	if options, err = options.withDefaults(); err != nil {
		return nil, err
	}
	b := &Broker{login: url.UserPassword(options.DefaultUser, options.DefaultPassword), vhost: options.DefaultVhost}
	b.close = sync.OnceValue(b.stop)
	defer func() {
		if err != nil {
			err = errors.Join(err, b.Close())
		}
	}()
	if b.amqp, err = listen("AMQP", options.AMQP); err != nil {
		return nil, err
	}
	if options.HTTP != "" {
		if b.http, err = listen("HTTP", options.HTTP); err != nil {
			return nil, err
		}
	}
	if b.dir, err = openDir(options.DataDir); err != nil {
		return nil, err
	}
	definitions := topology.New()
	definitions.RemoteGuest = options.RemoteGuest
	if b.cores, err = startCores(&options, b.dir, definitions); err != nil {
		return nil, err
	}
	if _, refusal := definitions.Seed(options.defaults()); refusal != nil {
		return nil, fmt.Errorf("cannot make the default user and vhost: %s", refusal.Detail)
	}
	if err = b.cores.cores.Sync(); err != nil {
		return nil, err
	}
	b.listening.Go(func() {
		netpoll.Accept(b.amqp, options.Logger, func(fd int, peer, local netip.AddrPort) {
			b.cores.adopt(fd, session.Transport{Peer: peer, Local: local})
		})
	})
	if b.http != nil {
		b.server = admin.NewServer(admin.Config{
			Topology: definitions, Cores: b.cores.cores, Dial: b.cores.dial, Log: options.Logger, Version: Version,
			Listeners: []admin.Listener{{Protocol: "amqp", Addr: b.amqp.Addr()}, {Protocol: "http", Addr: b.http.Addr()}},
			Store:     b.cores.store, Memory: options.Memory,
		})
		b.listening.Go(func() {
			if err := b.server.Serve(b.http); !errors.Is(err, http.ErrServerClosed) {
				options.Logger.Error("the HTTP port has stopped", "error", err)
			}
		})
	}
	return b, nil
}

func openDir(path string) (*store.Dir, error) {
	if path == "" {
		return store.TempDir()
	}
	return store.OpenDir(path)
}

func listen(protocol, address string) (*net.TCPListener, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for %s: %w", protocol, err)
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("cannot listen for %s: %w", protocol, err)
	}
	return listener, nil
}

// URL returns the address at which a client on this machine can connect, with the default
// login and vhost of its Options.
func (b *Broker) URL() string {
	return b.localURL("amqp", b.amqp) + "/" + url.PathEscape(b.vhost)
}

// HTTPURL is URL for the HTTP port. It is empty if there is none.
func (b *Broker) HTTPURL() string {
	if b.http == nil {
		return ""
	}
	return b.localURL("http", b.http)
}

func (b *Broker) localURL(scheme string, listener *net.TCPListener) string {
	addr := *listener.Addr().(*net.TCPAddr)
	if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	u := url.URL{Scheme: scheme, User: b.login, Host: addr.String()}
	return u.String()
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
	var errs []error
	if b.server != nil {
		errs = append(errs, b.server.Close())
	} else if b.http != nil {
		errs = append(errs, b.http.Close())
	}
	if b.amqp != nil {
		errs = append(errs, b.amqp.Close())
	}
	b.listening.Wait()
	if b.cores != nil {
		errs = append(errs, b.cores.stop())
	}
	if b.dir != nil {
		errs = append(errs, b.dir.Close())
	}
	return errors.Join(errs...)
}
