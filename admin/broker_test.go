package admin_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/admin/metrics"
)

// broker is a whole broker, as its administrator reaches it over HTTP.
type broker struct {
	testing.TB
	url, amqp string
}

type answer struct {
	status int
	header http.Header
	body   string
}

func start(tb testing.TB, options warren.Options) broker {
	tb.Helper()
	options.HTTP, options.Shards, options.Metrics = "127.0.0.1:0", 2, metrics.Serve
	b, err := warren.Start(options)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := b.Close(); err != nil {
			tb.Error(err)
		}
	})
	return broker{tb, b.HTTPURL() + "/api/", b.URL()}
}

// do sends a request such as "GET queues", with headers as names and values in turn.
func (b broker) do(request, body string, headers ...string) answer {
	b.Helper()
	method, path, _ := strings.Cut(request, " ")
	r, err := http.NewRequest(method, b.url+path, strings.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		b.Fatal(err)
	}
	return answer{response.StatusCode, response.Header, string(data)}
}

// expect is do for a request that must get that status.
func (b broker) expect(status int, request, body string, headers ...string) answer {
	b.Helper()
	a := b.do(request, body, headers...)
	if a.status != status {
		b.Fatalf("%.80s: got %d, want %d: %s", request, a.status, status, a.body)
	}
	return a
}

func (b broker) shows(path, want string) {
	b.Helper()
	if got := b.expect(http.StatusOK, "GET "+path, "").body; got != want {
		b.Errorf("%s: got %s, want %s", path, got, want)
	}
}
