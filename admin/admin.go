// Package admin is the broker's HTTP port. Everything on it is behind the broker's login.
package admin

import (
	"log/slog"
	"net/http"
	"net/netip"
	"time"

	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/topology"
)

const (
	requestTimeout = 10 * time.Second
	idleTimeout    = time.Minute
	maxHeaderBytes = 64 << 10
)

// NewServer returns a server that is not yet listening.
func NewServer(t *topology.Topology, log *slog.Logger) *http.Server {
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
		if !t.Authenticate(user, password, peer.Addr().IsLoopback()) {
			w.Header().Set("WWW-Authenticate", `Basic realm="Warren"`)
			http.Error(w, "log in as a user of the broker", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}
