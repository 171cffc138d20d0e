package pprof

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func TestServe(t *testing.T) {
	const gzip = "\x1f\x8b"
	// A request that has ended cuts every recording short.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		path   string
		status int
		body   string
	}{
		{"", http.StatusOK, Prefix + "mutex\n"},
		{"heap?gc=1", http.StatusOK, gzip},
		{"allocs?seconds=3600", http.StatusOK, gzip},
		{"profile?seconds=3600", http.StatusOK, gzip},
		{"summary?seconds=3600", http.StatusOK, `"flame":{"name":"all"`},
		{"trace?seconds=3600", http.StatusOK, " trace"},
		{"goroutine?debug=1", http.StatusOK, "TestServe"},
		{"nothing", http.StatusNotFound, "no such profile"},
		{"profile?seconds=3601", http.StatusBadRequest, "seconds must be"},
		{"profile?seconds=-1", http.StatusBadRequest, "seconds must be"},
		{"heap?debug=yes", http.StatusBadRequest, "debug must be"},
		{"heap?seconds=1&debug=1", http.StatusBadRequest, "no text"},
		{"profile?debug=1", http.StatusOK, gzip},
		{"heap/", http.StatusOK, gzip},
	} {
		w := httptest.NewRecorder()
		Serve(w, httptest.NewRequestWithContext(ended, http.MethodGet, Prefix+c.path, nil))
		if w.Code != c.status || !strings.Contains(w.Body.String(), c.body) || c.body == gzip && w.Header().Get("Content-Type") != binaryType {
			t.Errorf("%q: got %d %.80q", c.path, w.Code, w.Body)
		}
	}
}
