package admin

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/warrenmq/warren/topology"
)

// The requests go straight to the handler, so the peers exist only as text.
func TestGuestLogsInOnlyFromLoopback(t *testing.T) {
	definitions := topology.New()
	if _, err := definitions.Seed(topology.Guest()); err != nil {
		t.Fatal(err)
	}
	handler := NewServer(Config{Topology: definitions, Log: slog.New(slog.DiscardHandler)}).Handler
	for _, c := range []struct {
		peer, user, password string
		want                 int
	}{
		{"127.0.0.1:1", "guest", "guest", http.StatusOK},
		{"[::1]:1", "guest", "guest", http.StatusOK},
		{"127.0.0.1:1", "guest", "wrong", http.StatusUnauthorized},
		{"127.0.0.1:1", "other", "guest", http.StatusUnauthorized},
		{"192.0.2.1:1", "guest", "guest", http.StatusUnauthorized},
		{"[2001:db8::1]:1", "guest", "guest", http.StatusUnauthorized},
		{"", "guest", "guest", http.StatusUnauthorized},
	} {
		r, w := httptest.NewRequest(http.MethodGet, "/debug/pprof/", nil), httptest.NewRecorder()
		r.RemoteAddr = c.peer
		r.SetBasicAuth(c.user, c.password)
		r.Header.Set("X-Forwarded-For", "127.0.0.1") // anyone can say so
		if handler.ServeHTTP(w, r); w.Code != c.want {
			t.Errorf("%+v: got %d", c, w.Code)
		}
	}
}
