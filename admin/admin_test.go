package admin

import (
	"crypto/x509"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

// These requests go straight to the handler of a server with no cores, so peers and hosts exist only as text.

func coreless(t *testing.T, config Config) *Server {
	t.Helper()
	config.Topology, config.Log = topology.New(), slog.New(slog.DiscardHandler)
	if _, err := config.Topology.Seed(topology.Guest()); err != nil {
		t.Fatal(err)
	}
	for _, tag := range []string{topology.TagManagement, topology.TagPolicymaker, topology.TagMonitoring} {
		if _, err := config.Topology.PutUser(topology.User{Name: tag, Credential: topology.NewCredential(tag), Tags: []string{tag}}); err != nil {
			t.Fatal(err)
		}
	}
	config.Sessions = &session.Config{Topology: config.Topology, Clock: shard.SystemClock(), Log: config.Log}
	return NewServer(config)
}

// asGuest returns a request from loopback.
func asGuest(method, target string, body io.Reader) *http.Request {
	r := httptest.NewRequest(method, target, body)
	r.RemoteAddr = "127.0.0.1:1"
	r.SetBasicAuth("guest", "guest")
	return r
}

func (s *Server) status(r *http.Request) int {
	w := httptest.NewRecorder()
	s.http.Handler.ServeHTTP(w, r)
	return w.Code
}

func TestWhoMayProfile(t *testing.T) {
	s := coreless(t, Config{})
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
		{"192.0.2.1:1", "monitoring", "monitoring", http.StatusOK},
		{"192.0.2.1:1", "management", "management", http.StatusUnauthorized},
		{"192.0.2.1:1", "policymaker", "policymaker", http.StatusUnauthorized},
	} {
		r := httptest.NewRequest(http.MethodGet, "/debug/pprof/", nil)
		r.RemoteAddr = c.peer
		r.SetBasicAuth(c.user, c.password)
		r.Header.Set("X-Forwarded-For", "127.0.0.1") // anyone can say so
		if got := s.status(r); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestProfilesAreListedWithoutTheSlash(t *testing.T) {
	if got := coreless(t, Config{}).status(asGuest(http.MethodGet, "/debug/pprof", nil)); got != http.StatusOK {
		t.Errorf("got %d", got)
	}
}

func TestOtherSitesPagesAreRefusedAndScriptsAreNot(t *testing.T) {
	s := coreless(t, Config{Hosts: []string{"Broker.example"}})
	browser := http.Header{"User-Agent": {"Mozilla/5.0"}, "Accept-Language": {"en"}}
	for _, c := range []struct {
		who, origin string
		header      http.Header
		allowed     bool
	}{
		{"curl", "http://any.example", http.Header{"User-Agent": {"curl/8"}}, true},
		{"Node", "http://any.example", http.Header{"Accept-Language": {"*"}, "Sec-Fetch-Mode": {"cors"}}, true},
		{"PowerShell", "http://any.example", http.Header{"User-Agent": {"Mozilla/5.0 (Windows NT) WindowsPowerShell/5.1"}}, true},
		{"the operator", "http://localhost:15672", http.Header{"Sec-Fetch-Site": {"none"}}, true},
		{"the operator", "http://[2001:db8::1]:15672", browser, true},
		{"the operator", "http://broker.example.:15672", browser, true},
		{"the operator", "https://any.example", browser, true},
		{"another site", "http://localhost:15672", http.Header{"Sec-Fetch-Site": {"cross-site"}}, false},
		{"another port", "http://localhost:15672", http.Header{"Sec-Fetch-Site": {"same-site"}}, false},
		{"another site", "http://192.0.2.1:15672", http.Header{"Origin": {"http://other.example"}}, false},
		{"a sandboxed page", "http://192.0.2.1:15672", http.Header{"Origin": {"null"}}, false},
		{"a rebound page", "http://other.example", browser, false},
		{"a rebound page", "http://localhost.other.example", browser, false},
		{"a rebound page", "http://other.example", http.Header{"Origin": {"http://other.example"}}, false},
		{"a rebound page in disguise", "http://other.example", http.Header{"User-Agent": {"curl/8"}, "Accept-Language": {""}}, false},
	} {
		r := asGuest(http.MethodGet, c.origin+"/api/whoami", nil)
		for name, values := range c.header {
			r.Header[name] = values
		}
		if got := s.status(r); got != map[bool]int{true: http.StatusOK, false: http.StatusForbidden}[c.allowed] {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}

func TestBodiesThatAreTooLargeOrTooSlow(t *testing.T) {
	s := coreless(t, Config{})
	large := strings.Repeat(" ", maxObjectBytes+1)
	for body, want := range map[io.Reader]int{
		strings.NewReader(large):                 http.StatusRequestEntityTooLarge,
		io.MultiReader(strings.NewReader(large)): http.StatusRequestEntityTooLarge, // of no stated length
		iotest.ErrReader(os.ErrDeadlineExceeded): http.StatusRequestTimeout,
	} {
		if got := s.status(asGuest(http.MethodPut, "/api/vhosts/v", body)); got != want {
			t.Errorf("%T: got %d, want %d", body, got, want)
		}
	}
}

func TestCertificateExpiration(t *testing.T) {
	certificate := &x509.Certificate{NotAfter: time.Now().AddDate(0, 0, 10)}
	s := coreless(t, Config{Listeners: []Listener{
		{Protocol: "http", Addr: &net.TCPAddr{}},
		{Protocol: "https", Addr: &net.TCPAddr{}, Certificate: func() *x509.Certificate { return certificate }},
	}})
	for within, want := range map[string]int{"9/days": http.StatusOK, "2/weeks": http.StatusServiceUnavailable, "1/eons": http.StatusBadRequest} {
		if got := s.status(asGuest(http.MethodGet, "/api/health/checks/certificate-expiration/"+within, nil)); got != want {
			t.Errorf("%s: got %d, want %d", within, got, want)
		}
	}
}

func TestCloseWaitsForHandlers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		release, closed := make(chan struct{}), make(chan error, 1)
		s := coreless(t, Config{Dial: func(*topology.User) (net.Conn, error) {
			<-release
			return nil, errors.New("the broker is stopping")
		}})
		go s.status(asGuest(http.MethodPut, "/api/queues/%2F/q", nil))
		synctest.Wait()
		go func() { closed <- s.Close() }()
		if synctest.Wait(); len(closed) > 0 {
			t.Error("Close returned while a handler ran")
		}
		close(release)
		if err := <-closed; err != nil {
			t.Error(err)
		}
	})
}
