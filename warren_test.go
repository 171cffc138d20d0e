package warren_test

import (
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/pprof/profile"
	amqp "github.com/rabbitmq/amqp091-go"
	"go.uber.org/goleak"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/bench"
)

const freePort = "127.0.0.1:0"

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func get(t *testing.T, address string) *http.Response {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(address)
	succeed(t, err)
	t.Cleanup(func() { response.Body.Close() })
	return response
}

func hostOf(t *testing.T, address string) string {
	t.Helper()
	u, err := url.Parse(address)
	succeed(t, err)
	return u.Host
}

func countDescriptors(t *testing.T) int {
	t.Helper()
	dir, err := os.Open("/dev/fd")
	succeed(t, err)
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	succeed(t, err)
	return len(names)
}

// forbidLeaks fails the test if it ends with goroutines or descriptors that it did not start with.
func forbidLeaks(t *testing.T) {
	t.Helper()
	// The runtime opens its own poller on first use, and keeps it.
	listener, err := net.Listen("tcp", freePort)
	succeed(t, err)
	succeed(t, listener.Close())

	gcPercent := debug.SetGCPercent(-1) // or a finalizer could close what was forgotten
	goroutines, before := goleak.IgnoreCurrent(), countDescriptors(t)
	t.Cleanup(func() {
		defer debug.SetGCPercent(gcPercent)
		goleak.VerifyNone(t, goroutines)
		if after := countDescriptors(t); after > before {
			t.Errorf("%d descriptors leaked", after-before)
		}
	})
}

func TestCloseEndsClientsAndLeavesNothing(t *testing.T) {
	forbidLeaks(t)
	b := warren.StartTest(t, warren.Options{HTTP: freePort, Shards: 3})
	for _, address := range []string{b.URL(), b.HTTPURL()} {
		silent, err := net.Dial("tcp", hostOf(t, address))
		succeed(t, err)
		defer silent.Close()
	}
	var closes []chan *amqp.Error
	for range 4 {
		conn, err := amqp.Dial(b.URL())
		succeed(t, err)
		ch, err := conn.Channel()
		succeed(t, err)
		_, err = ch.QueueDeclare("q", true, false, false, false, amqp.Table{"x-expires": 3_600_000})
		succeed(t, err)
		_, err = ch.Consume("q", "", false, false, false, false, nil)
		succeed(t, err)
		closes = append(closes, conn.NotifyClose(make(chan *amqp.Error, 1)))
	}
	succeed(t, b.Close())
	for _, closed := range closes {
		if err := <-closed; err == nil || err.Code != amqp.ConnectionForced {
			t.Errorf("a client was closed with %v", err)
		}
	}
}

func TestFailedStartLeavesNothing(t *testing.T) {
	taken, err := net.Listen("tcp", freePort)
	succeed(t, err)
	defer taken.Close()
	for want, options := range map[string]warren.Options{
		"cannot listen for AMQP": {AMQP: taken.Addr().String(), HTTP: freePort},
		"cannot listen for HTTP": {HTTP: taken.Addr().String()},
		"missing port":           {HTTP: "127.0.0.1"},
		"the range is 1 to":      {Shards: warren.MaxShards + 1},
		"cannot be negative":     {AckTimeout: -1},
	} {
		t.Run(want, func(t *testing.T) {
			forbidLeaks(t)
			if b, err := warren.Start(options); b != nil || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, %v", b, err)
			}
		})
	}
}

func TestProfilesNeedTheLogin(t *testing.T) {
	const path = "/debug/pprof/"
	b := warren.StartTest(t, warren.Options{HTTP: freePort})
	for address, want := range map[string]int{
		b.HTTPURL():                        http.StatusOK,
		"http://" + hostOf(t, b.HTTPURL()): http.StatusUnauthorized,
	} {
		if got := get(t, address+path).StatusCode; got != want {
			t.Errorf("%s: got %d, want %d", address, got, want)
		}
	}
	for _, path := range []string{"/", path, "/debug/vars"} {
		if _, pattern := http.DefaultServeMux.Handler(httptest.NewRequest(http.MethodGet, path, nil)); pattern != "" {
			t.Errorf("the default mux serves %s", pattern)
		}
	}
}

func TestCPUSamplesNameTheirShard(t *testing.T) {
	b := warren.StartTest(t, warren.Options{HTTP: freePort, Shards: 2})
	target, err := bench.ParseURL(b.URL())
	succeed(t, err)
	load, _ := bench.Preset("small")
	load.Duration = time.Second
	loaded := make(chan error, 1)
	go func() {
		_, err := bench.Run(t.Context(), target, load, bench.Options{Timeout: time.Minute})
		loaded <- err
	}()
	cpu, err := profile.Parse(get(t, b.HTTPURL()+"/debug/pprof/profile?seconds=1").Body)
	succeed(t, err)
	succeed(t, <-loaded)

	inCores := 0
	for _, sample := range cpu.Sample {
		if slices.ContainsFunc(sample.Location, inCore) {
			inCores++
			if shard := strings.Join(sample.Label["shard"], ","); shard != "0" && shard != "1" {
				t.Fatalf("a core's sample has the labels %v", sample.Label)
			}
		}
	}
	if inCores == 0 {
		t.Errorf("none of %d samples is from a core", len(cpu.Sample))
	}
}

func inCore(location *profile.Location) bool {
	return slices.ContainsFunc(location.Line, func(line profile.Line) bool {
		return strings.Contains(line.Function.Name, "/netpoll/core.")
	})
}
