package admin

import (
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"
)

// handler answers a request, or returns what is wrong with it. A guard only does the latter.
type handler func(*request) error

// route is one method on one path. http.ServeMux cannot serve here: it takes a segment that is
// %2F, the default vhost, for a trailing slash, and redirects an empty one, the default exchange.
type route struct {
	method        string
	segments      []string
	guard, handle handler
}

// on returns the route for a pattern such as "GET /api/queues/{vhost}".
func on(pattern string, guard, handle handler) route {
	method, path, _ := strings.Cut(pattern, " /")
	return route{method, strings.Split(path, "/"), guard, handle}
}

func (rt *route) matches(segments []string) bool {
	return slices.EqualFunc(rt.segments, segments, func(want, got string) bool { return want == got || want[0] == '{' })
}

// route matches the request with the first route that fits, and sets its path values.
func (r *request) route() error {
	segments := strings.Split(strings.TrimSuffix(strings.TrimPrefix(r.URL.EscapedPath(), "/"), "/"), "/")
	for i, escaped := range segments {
		segments[i], _ = url.PathUnescape(escaped) // EscapedPath is always valid
	}
	var allowed []string
	for i := range r.routes {
		switch rt := &r.routes[i]; {
		case !rt.matches(segments):
		case rt.method == r.Method || rt.method == http.MethodGet && r.Method == http.MethodHead:
			r.matched = rt
			return r.setPathValues(segments)
		case !slices.Contains(allowed, rt.method):
			allowed = append(allowed, rt.method)
		}
	}
	if allowed == nil {
		return notFound()
	}
	r.out.Header().Set("Allow", strings.Join(allowed, ", "))
	return &failure{http.StatusMethodNotAllowed, "method_not_allowed", "this path takes " + strings.Join(allowed, ", ")}
}

func (r *request) setPathValues(segments []string) error {
	creates := r.Method == http.MethodPut || r.Method == http.MethodPost
	for i, segment := range r.matched.segments {
		if segment[0] != '{' {
			continue
		}
		name, value := strings.Trim(segment, "{}"), segments[i]
		if creates && (len(value) > math.MaxUint8 || !utf8.ValidString(value)) {
			return badRequest("the %s in the path must be at most 255 bytes of UTF-8", name)
		}
		r.SetPathValue(name, value)
	}
	return nil
}
