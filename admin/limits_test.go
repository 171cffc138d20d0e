package admin_test

import (
	"math"
	"net/http"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

func message(payload, properties string) string {
	return `{"routing_key":"q","payload_encoding":"string","payload":"` + payload + `","properties":` + properties + `}`
}

func TestWhatIsTooLargeIsRefused(t *testing.T) {
	b := start(t, warren.Options{MaxMessageSize: 1 << 20})
	const publish = "POST exchanges/%2F/amq.default/publish"
	table := `{"a":"` + strings.Repeat("x", 200<<10) + `"}`
	b.expect(http.StatusRequestHeaderFieldsTooLarge, "GET overview", "", "X-Padding", strings.Repeat("x", 80<<10))
	b.expect(http.StatusBadRequest, "PUT queues/%2F/"+strings.Repeat("q", 256), "")
	b.expect(http.StatusBadRequest, "PUT queues/%2F/q", `{"arguments":`+table+`}`)
	b.expect(http.StatusBadRequest, publish, message("", `{"headers":`+table+`}`))
	b.expect(http.StatusBadRequest, publish, message(strings.Repeat("x", 2<<20), "{}"))
	b.shows("queues", "[]")
}

func TestMessageOfManyFrames(t *testing.T) {
	b := start(t, warren.Options{FrameMax: 4096})
	payload := strings.Repeat("0123456789", 100_000)
	b.expect(http.StatusOK, "POST exchanges/%2F/amq.fanout/publish", message(payload, "{}")) // comes back as unroutable
	b.expect(http.StatusCreated, "PUT queues/%2F/q", "")
	b.expect(http.StatusOK, "POST exchanges/%2F//publish", message(payload, "{}"))
	got := b.expect(http.StatusOK, "POST queues/%2F/q/get", `{"count":9,"ackmode":"ack_requeue_false","encoding":"auto"}`).body
	if !strings.Contains(got, `"`+payload+`"`) {
		t.Errorf("got %.200s", got)
	}
	b.shows("queues?columns=messages", `[{"messages":0}]`)
}

func TestLowDiskIsAnAnswerAndNotAWait(t *testing.T) {
	b := start(t, warren.Options{MinFreeDisk: math.MaxInt64})
	for _, request := range []string{"POST exchanges/%2F/amq.default/publish", "GET aliveness-test/%2F", "GET health/checks/alarms"} {
		if got := b.expect(http.StatusServiceUnavailable, request, message("", "{}")).body; !strings.Contains(got, "disk") {
			t.Errorf("%s: got %s", request, got)
		}
	}
}

func TestParametersThatMultiplyTheWorkAreBounded(t *testing.T) {
	b := start(t, warren.Options{})
	b.expect(http.StatusCreated, "PUT queues/%2F/q", "")
	for _, request := range []string{
		"GET queues?columns=" + strings.Repeat("a,", 300),
		"GET queues/%2F/q?columns=" + strings.Repeat("a.", 300),
		"GET queues?sort=" + strings.Repeat("a.", 300),
		"GET queues/%2F/q/dead-letter-path?routing_key=" + strings.Repeat("a.", 128),
	} {
		if got := b.do(request, ""); got.status != http.StatusBadRequest {
			t.Errorf("%.60s: got %d", request, got.status)
		}
	}
	got := b.expect(http.StatusBadRequest, "POST exchanges/%2F/amq.default/publish", message("", `{"headers":{"a":[`+strings.Repeat("0,", 1<<20)+`0]}}`))
	if !strings.Contains(got.body, "bytes of JSON") {
		t.Errorf("huge properties were decoded: %s", got.body)
	}
}
