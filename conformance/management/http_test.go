package management

import (
	"fmt"
	"io"
	"net/http"
	"strings"
)

// answer is a response of the HTTP API.
type answer struct {
	s       scene
	request string
	status  int
	header  http.Header
	body    string
}

func (s scene) get(path string) answer        { return s.call(http.MethodGet, path, "", nil) }
func (s scene) delete(path string) answer     { return s.call(http.MethodDelete, path, "", nil) }
func (s scene) put(path, body string) answer  { return s.call(http.MethodPut, path, body, nil) }
func (s scene) post(path, body string) answer { return s.call(http.MethodPost, path, body, nil) }

// call sends a request for a path under /api/.
func (s scene) call(method, path, body string, header map[string]string) answer {
	s.t.Helper()
	// Not the test's context, which has ended by the time of the clean-up.
	request := must(http.NewRequest(method, s.httpURL+"/api/"+s.expand(path), strings.NewReader(s.expand(body))))(s.t)
	request.URL.User = nil
	if s.user != "" {
		request.SetBasicAuth(s.user, s.password)
	}
	request.Header.Set("Content-Type", "application/json")
	for name, value := range header {
		request.Header.Set(name, value)
	}
	response := must((&http.Client{Timeout: patience}).Do(request))(s.t)
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body))(s.t))
	return answer{s, fmt.Sprintf("%s %s %.150s", method, path, body), response.StatusCode, response.Header, text}
}

// differs says how the answer departs from a status and from any patterns.
func (a answer) differs(status int, patterns ...string) error {
	if a.status != status {
		return fmt.Errorf("%s: status %d, want %d: %.300s", a.request, a.status, status, a.body)
	}
	for _, pattern := range patterns {
		if kind := a.header.Get("Content-Type"); !strings.HasPrefix(kind, "application/json") {
			return fmt.Errorf("%s: the content type is %q", a.request, kind)
		}
		if err := match(a.body, a.s.expand(pattern)); err != nil {
			return fmt.Errorf("%s: %w", a.request, err)
		}
	}
	return nil
}

func (a answer) is(status int, patterns ...string) answer {
	a.s.t.Helper()
	a.s.report(a.differs(status, patterns...))
	return a
}

func (a answer) has(pattern string) answer {
	a.s.t.Helper()
	return a.is(200, pattern)
}

// fails checks for an error body. The reason is a pattern for a string.
func (a answer) fails(status int, kind, reason string) {
	a.s.t.Helper()
	a.is(status, fmt.Sprintf(`{"error":%q,"reason":%q}`, kind, reason))
}

func (a answer) isBad() {
	a.s.t.Helper()
	a.is(400, `{"error":"bad_request"}`)
}

func (a answer) isMissing() {
	a.s.t.Helper()
	a.fails(404, "Object Not Found", "Not Found")
}

// await waits until a path shows a pattern, for what RabbitMQ learns from its statistics.
func (s scene) await(path, pattern string) {
	s.t.Helper()
	s.until(func() error { return s.get(path).differs(200, pattern) })
}
