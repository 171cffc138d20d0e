package dashboard

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

func TestEveryFileIsServedWithItsTypeAndThePolicy(t *testing.T) {
	types := map[string]string{".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
	err := fs.WalkDir(static, "static", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		w := httptest.NewRecorder()
		served := Serve(w, httptest.NewRequest(http.MethodGet, strings.TrimPrefix(name, "static"), nil))
		kind, _, _ := strings.Cut(w.Header().Get("Content-Type"), ";")
		if !served || kind != types[path.Ext(name)] || w.Header().Get("Content-Security-Policy") != contentPolicy {
			t.Errorf("%s: served %t, with %v", name, served, w.Header())
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestOtherRequestsAreLeftToTheAPI(t *testing.T) {
	for _, request := range []string{"GET /api/overview", "GET /assets", "GET /assets/", "GET /assets/../index.html", "GET /../dashboard.go", "POST /"} {
		method, target, _ := strings.Cut(request, " ")
		if w := httptest.NewRecorder(); Serve(w, httptest.NewRequest(method, target, nil)) || len(w.Header()) > 0 {
			t.Errorf("%s was answered", request)
		}
	}
}
