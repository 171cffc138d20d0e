// Package dashboard serves the web dashboard's files. They hold no data, so they need no login:
// the page asks for one, and reads everything from the HTTP API.
package dashboard

import (
	"bytes"
	"embed"
	"net/http"
	"time"
)

//go:embed static
var static embed.FS

// contentPolicy allows only the broker's own files and API, no markup from strings, and no framing.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Serve answers a request for one of the dashboard's files, and reports whether it was one.
func Serve(w http.ResponseWriter, r *http.Request) bool {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return false
	}
	name := r.URL.Path
	if name == "/" {
		name = "/index.html"
	}
	content, err := static.ReadFile("static" + name)
	if err != nil {
		return false
	}
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Referrer-Policy", "same-origin")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
	return true
}
