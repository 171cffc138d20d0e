// Package admin owns the broker's HTTP ports: RabbitMQ's management API, the profiles, the metrics and the
// dashboard. All needs the broker's login, but for the dashboard's files and a port that has the metrics alone.
//
// A request passes the origin check, the login and its route's guard; routes.go lists every route. What AMQP
// can do is done over AMQP as the user, and the rest by asking the topology and the cores.
package admin

import (
	"container/list"
	"context"
	"crypto/x509"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

// What a client may take.
const (
	headerTimeout  = 10 * time.Second
	requestTimeout = time.Minute // for the headers and the body
	writeTimeout   = time.Minute // for each part of an answer
	idleTimeout    = time.Minute
	maxHeaderBytes = 64 << 10
	maxLargeBodies = 4 // at once
)

// Config is the broker as its HTTP port sees it.
type Config struct {
	Topology *topology.Topology
	Cores    core.Group
	Store    *store.Store
	// Sessions checks logins, and has the log for what strangers can cause.
	Sessions *session.Config
	// MaxConnections is for all HTTP ports together.
	MaxConnections int
	// Dial returns an AMQP connection that acts as the user, whatever login it sends.
	Dial      func(*topology.User) (net.Conn, error)
	Listeners []Listener
	// Hosts are further names by which a browser may reach the port without TLS.
	Hosts []string
	// Memory is the budget for messages.
	Memory  int64
	Version string
	// Metrics is nil if there are none.
	Metrics Scraper
	Log     *slog.Logger
}

// Listener is one of the broker's ports.
type Listener struct {
	// Protocol is amqp, amqp/ssl, http or https. On a port for metrics, /prometheus follows it.
	Protocol string
	Addr     net.Addr
	// Certificate returns the one in use. It is nil without TLS.
	Certificate func() *x509.Certificate
}

// Server serves the HTTP ports.
type Server struct {
	http, metrics *http.Server
	cancel        context.CancelFunc

	mu       sync.Mutex // orders the start of a handler and Close
	closed   bool
	handlers sync.WaitGroup
}

// api is what all requests share.
type api struct {
	Config
	node        string
	started     time.Time
	origins     *originGuard
	routes      []route
	queues      queueIndex
	crowd       crowd
	largeBodies chan struct{} // has one for each that is being handled
	aliveness   sync.Mutex    // the aliveness tests share a queue name
}

// NewServer returns a server that is not yet listening.
func NewServer(config Config) *Server {
	host, err := os.Hostname()
	if err != nil {
		host = "localhost"
	}
	a := &api{Config: config, node: "warren@" + host, started: time.Now(), routes: routes()}
	a.origins = &originGuard{hosts: append([]string{"localhost", host}, config.Hosts...)}
	a.largeBodies = make(chan struct{}, maxLargeBodies)
	a.crowd = crowd{limit: config.MaxConnections, log: config.Sessions.Log, places: make(map[net.Conn]*list.Element)}
	ctx, cancel := context.WithCancel(context.Background())
	s := &Server{cancel: cancel}
	serverOf := func(handler http.Handler) *http.Server {
		return &http.Server{
			Handler:           s.track(handler),
			BaseContext:       func(net.Listener) context.Context { return ctx },
			ConnContext:       a.crowd.enter,
			ConnState:         a.crowd.follow,
			ReadHeaderTimeout: headerTimeout,
			ReadTimeout:       requestTimeout,
			IdleTimeout:       idleTimeout,
			MaxHeaderBytes:    maxHeaderBytes,
			ErrorLog:          slog.NewLogLogger(config.Log.Handler(), slog.LevelWarn),
		}
	}
	s.http, s.metrics = serverOf(a), serverOf(a.openMetrics())
	return s
}

// Serve serves a listener until that or the server is closed. It may be called for several at once.
func (s *Server) Serve(listener net.Listener) error { return s.http.Serve(listener) }

// ServeMetrics is Serve for a port that has the metrics alone, for anyone.
func (s *Server) ServeMetrics(listener net.Listener) error { return s.metrics.Serve(listener) }

// Close closes the listeners and the connections, and waits for the handlers, which use the cores.
func (s *Server) Close() error {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.cancel()
	defer s.handlers.Wait()
	return errors.Join(s.http.Close(), s.metrics.Close())
}

func (s *Server) track(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		if s.closed {
			s.mu.Unlock()
			panic(http.ErrAbortHandler)
		}
		s.handlers.Add(1)
		s.mu.Unlock()
		defer s.handlers.Done()
		next.ServeHTTP(w, r)
	})
}
