package ctl

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// answering returns an operator of a server that gives every request one answer.
func answering(t *testing.T, status int, body string) operator {
	return serving(t, func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	})
}

func serving(t *testing.T, handler http.HandlerFunc) operator {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return operator{t: t, url: strings.Replace(server.URL, "//", "//ops:hunter2@", 1)}
}

func TestMalformedURLsAreNotQuoted(t *testing.T) {
	for _, url := range []string{
		"", "127.0.0.1:1", "amqp://ops:hunter2@127.0.0.1:1", "http://ops:hunter2%@127.0.0.1:1", "http://ops:hunter2",
		"http://127.0.0.1:1/hunter2@127.0.0.1:1", "http://127.0.0.1:1#hunter2@127.0.0.1:1", "http://127.0.0.1:1?hunter2@127.0.0.1:1",
	} {
		operator{t: t, url: url}.fails("status", "--url must look like")
	}
}

func TestFailuresTakeOneLine(t *testing.T) {
	answering(t, 401, "").fails("status", `refused user "ops" (401 Unauthorized)`)
	answering(t, 400, `{"error":"bad_request","reason":"Validation failed\n\nno \u001b policy\n"}`).fails("status", `Validation failed no \x1b policy`)
	answering(t, 400, `{"error":"bad_request","reason":["invalid_regexp"]}`).fails("status", "bad_request (400)")
	answering(t, 502, "<html>\n</html>").fails("status", "answered 502 Bad Gateway")
	answering(t, 200, "<html>hunter2").fails("status", "does not answer as a broker's HTTP API does")
	answering(t, 200, "<html>hunter2").fails("definitions export -", "does not answer as a broker's HTTP API does")
	serving(t, func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/elsewhere", http.StatusFound) }).
		fails("user delete alice", "redirects to /elsewhere")
	serving(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }).fails("status --timeout 10ms", "did not answer within 10ms")
	serving(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }).fails("status", "cannot reach a broker's HTTP port at http://127.0.0.1:")
}

func TestWhatOnlyRabbitMQAnswers(t *testing.T) {
	answering(t, 204, "").typing("{}").sees("definitions import -", "Imported the definitions.")
	answering(t, 200, `[{"vhost":"/","name":"new","type":"classic"}]`).sees("queues --sort ready", queueHeader+"/ new classic - - - 0.0 0.0 -")
}

func TestAlarmsAndDownNodesAreShown(t *testing.T) {
	serving(t, func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, map[string]string{
			"/api/overview": `{}`,
			"/api/nodes":    `[{"name":"a","running":true,"uptime":61000,"disk_free_alarm":true},{"name":"b"}]`,
		}[r.URL.Path])
	}).sees("status", "… Node a, up 1m1s Memory 0 B used, limit 0 B Disk 0 B free, limit 0 B, ALARM: publishers are blocked Node b, down")
}

func TestHTTPSWithAClientCertificate(t *testing.T) {
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "[]") }))
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()

	// The server's own certificate is both the authority and the client's.
	keyBytes, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	succeed(t, err)
	cert, key := filepath.Join(t.TempDir(), "cert.pem"), filepath.Join(t.TempDir(), "key.pem")
	succeed(t, os.WriteFile(cert, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	succeed(t, os.WriteFile(key, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: keyBytes}), 0o600))

	o := operator{t: t, url: server.URL}
	o.sees("queues --ca "+cert+" --cert "+cert+" --key "+key, queueHeader)
	o.fails("queues", "name its authority with --ca")
	o.fails("queues --ca "+cert, "cannot reach")
	o.fails("queues --ca "+key, "holds no PEM certificate")
	o.fails("queues --cert "+cert, "--cert and --key")
	o.fails("queues --key "+key, "--key needs --cert")
	answering(t, 200, "[]").fails("queues --ca "+cert, "need an https URL")
}
