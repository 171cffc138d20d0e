package admin_test

import (
	"encoding/json"
	"mime/multipart"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/warrenmq/warren"
)

func oldExport(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/rabbitmq3.json")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestImportListsWhatItLeavesOut(t *testing.T) {
	want := []string{
		"shovel 'mover' in vhost 'shop': that component is not supported",
		"policy 'ha' in vhost 'shop': these keys have no effect: ha-mode",
		"queue 'audit' in vhost 'shop': type 'stream' is not supported",
		"exchange 'dice' in vhost 'shop': type 'x-random' is not supported",
		"binding from exchange 'events' to queue 'audit' in vhost 'shop' with key '#': one of its ends is left out",
		"binding from exchange 'dice' to queue 'orders' in vhost 'shop' with key '': one of its ends is left out",
	}
	b := start(t, warren.Options{})
	header := b.expect(http.StatusNoContent, "POST definitions", oldExport(t)).header
	if got := header.Values("Warren-Left-Out"); !slices.Equal(got, want) || header.Get("Warren-Left-Out-Count") != "6" {
		t.Errorf("got the headers %q", header)
	}
	var report map[string][]string
	err := json.Unmarshal([]byte(b.expect(http.StatusOK, "POST definitions?report=true", oldExport(t)).body), &report)
	if err != nil || !slices.Equal(report["left_out"], want) {
		t.Errorf("the second import reported %q, %v", report, err)
	}

	const policies = `"effective_policy_definition":{"ha-mode":"all","max-length":1000,"message-ttl":60000}`
	b.shows("queues/shop?columns=name,type,effective_policy_definition",
		`[{"name":"orders","type":"classic",`+policies+`},{"name":"payments","type":"quorum",`+policies+`}]`)
	b.shows("exchanges/shop/events/bindings/source?columns=properties_key", `[{"properties_key":"eu.%23"}]`)
	b.url = strings.Replace(b.url, "guest:guest", "zo%C3%AB:secret", 1)
	b.shows("whoami?columns=tags", `{"tags":["monitoring","policymaker"]}`)
}

func TestImportReportsWhatItKeepsOrDoesNotKnow(t *testing.T) {
	b := start(t, warren.Options{})
	b.expect(http.StatusCreated, "PUT queues/%2F/q", `{"durable":false}`)
	got := b.expect(http.StatusOK, "POST definitions/%2F?report=true", `{"queues":[{"name":"q"}],"fanouts":[{"name":"x"}]}`).body
	for _, want := range []string{"section 'fanouts': it is unknown", "queue 'q' in vhost '/': it exists with other settings"} {
		if !strings.Contains(got, want) {
			t.Errorf("%s lacks %q", got, want)
		}
	}
}

func TestImportOfAFileHoweverItIsSavedOrSent(t *testing.T) {
	imported := func(body string, headers ...string) string {
		b := start(t, warren.Options{})
		b.expect(http.StatusNoContent, "POST definitions", body, headers...)
		return b.expect(http.StatusOK, "GET definitions/shop", "").body + b.expect(http.StatusOK, "GET users/zoë", "").body
	}
	file := oldExport(t)
	want := imported(file)

	windows := "\r\n" + strings.ReplaceAll(file, "\n", "\r\n\r\n")
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(windows)
	var upload strings.Builder
	form := multipart.NewWriter(&upload)
	_ = form.WriteField("redirect", "/")
	_ = form.WriteField("file", utf16)
	_ = form.Close()
	own := start(t, warren.Options{})
	own.expect(http.StatusNoContent, "POST definitions", file)
	for name, got := range map[string]string{
		"with a byte order mark": imported("\ufeff" + windows),
		"in UTF-16":              imported(utf16),
		"as an upload":           imported(upload.String(), "Content-Type", form.FormDataContentType()),
		"exported by Warren":     imported(own.expect(http.StatusOK, "GET definitions", "").body),
	} {
		if got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestBadFileSaysWhereAndChangesNothing(t *testing.T) {
	b := start(t, warren.Options{})
	before := b.expect(http.StatusOK, "GET definitions", "").body
	for _, c := range []struct{ old, new, want string }{
		{`"password_hash": "`, `"password_hash": hunter2"`, "not valid JSON at line 4, column 38"},
		{`"password_hash": "`, `"password_hash": "hunter2!`, `users[0] ("zoë"): password_hash is not base64`},
		{"zoë", "zo\xeb", "line 4 is not UTF-8: save the file as UTF-8"},
		{`"quorum", "durable": true`, `"quorum", "durable": 1`, `queues[1]: "durable" must be true or false`},
		{`"vhosts": [{"name": "shop"}]`, `"vhosts": {}`, "vhosts: expected an array"},
		{`"payments", "vhost": "shop"`, `"payments"`,
			`queues[1] ("payments"): it names no vhost; the export of one vhost must be imported into a vhost`},
		{`"destination": "audit"`, `"destination": "audits"`, `bindings[1] ("audits"): no queue 'audits' in vhost 'shop'`},
	} {
		var got struct{ Reason string }
		body := b.expect(http.StatusBadRequest, "POST definitions", strings.Replace(oldExport(t), c.old, c.new, 1)).body
		if err := json.Unmarshal([]byte(body), &got); err != nil || got.Reason != c.want {
			t.Errorf("got %s, want %s", body, c.want)
		}
		b.shows("definitions", before)
	}
}
