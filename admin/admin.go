// Package admin is the broker's HTTP port. Everything on it is behind the broker's login.
package admin

import (
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"time"

	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = time.Minute
	maxHeaderBytes = 64 << 10
)

// Config is the broker as its HTTP port sees it.
type Config struct {
	Topology *topology.Topology
	Cores    core.Group
	Store    *store.Store
	// Dial returns an AMQP connection that acts as the user, whatever login it sends.
	Dial      func(*topology.User) (net.Conn, error)
	Listeners []Listener
	// Memory is the budget for messages.
	Memory  int64
	Version string
	Log     *slog.Logger
}

// Listener is one of the broker's ports.
type Listener struct {
	// Protocol is amqp, amqp/ssl, http or https.
	Protocol string
	Addr     net.Addr
}

// NewServer returns a server that is not yet listening.
func NewServer(config Config) *http.Server {
	t, log := config.Topology, config.Log
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+pprof.Prefix, pprof.Serve)
	return &http.Server{
		Handler:           requireLogin(t, mux),
		ReadHeaderTimeout: requestTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    maxHeaderBytes,
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
}

func requireLogin(t *topology.Topology, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		user, password, _ := r.BasicAuth()
		peer, _ := netip.ParseAddrPort(r.RemoteAddr) // if that fails, it is not loopback
		if t.Authenticate(user, password, peer.Addr().IsLoopback()) == nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="Warren"`)
			http.Error(w, "log in as a user of the broker", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
