package warren_test

import (
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
	"go.uber.org/goleak"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/netpoll/tlstest"
	"github.com/warrenmq/warren/pprof"
)

func secured(server *tlstest.Identity, t warren.TLS) warren.Options {
	t.CertFile, t.KeyFile = server.CertFile, server.KeyFile
	return warren.Options{Listeners: []warren.Listener{
		{Protocol: warren.AMQP, Address: freePort, TLS: &t},
		{Protocol: warren.HTTP, Address: freePort, TLS: &t},
	}}
}

// expectAdmission tries a client on amqps and on https.
func expectAdmission(t *testing.T, who string, b *warren.Broker, client *tls.Config, want bool) {
	t.Helper()
	conn, amqpErr := amqp.DialTLS(b.URL(), client)
	if amqpErr == nil {
		amqpErr = conn.Close()
	}
	web := http.Client{Transport: &http.Transport{TLSClientConfig: client, DisableKeepAlives: true}}
	response, httpErr := web.Get(b.HTTPURL() + pprof.Prefix)
	if httpErr == nil {
		if response.Body.Close(); response.StatusCode != http.StatusOK {
			httpErr = errors.New(response.Status)
		}
	}
	if (amqpErr == nil) != want || (httpErr == nil) != want {
		t.Errorf("%s: amqps gave %v and https %v, want admission to be %v", who, amqpErr, httpErr, want)
	}
}

func TestClientCertificates(t *testing.T) {
	ca := tlstest.NewCA(t)
	for rule, want := range map[warren.ClientCerts]struct{ bare, stranger bool }{
		warren.ClientCertsNone:     {true, true},
		warren.ClientCertsOptional: {true, false},
		warren.ClientCertsRequired: {false, false},
	} {
		b := warren.StartTest(t, secured(ca.Issue(), warren.TLS{CAFile: ca.CertFile, ClientCerts: rule}))
		expectAdmission(t, "a known client", b, ca.Client(ca.Issue()), true)
		expectAdmission(t, "one with no certificate", b, ca.Client(nil), want.bare)
		expectAdmission(t, "a stranger", b, ca.Client(tlstest.NewCA(t).Issue()), want.stranger)
	}
}

func TestChains(t *testing.T) {
	root := tlstest.NewCA(t)
	middle := root.Intermediate()
	b := warren.StartTest(t, secured(middle.Issue(), warren.TLS{CAFile: middle.CertFile}))
	expectAdmission(t, "a client that knows only the root", b, root.Client(nil), true)

	distant := middle.Issue()
	distant.Certificate.Certificate = append(distant.Certificate.Certificate, middle.Leaf.Raw)
	for most, want := range map[int]bool{2: false, 3: true} {
		b := warren.StartTest(t, secured(root.Issue(), warren.TLS{CAFile: root.CertFile, ClientCerts: warren.ClientCertsRequired, MaxChain: most}))
		expectAdmission(t, "a chain of three", b, root.Client(distant), want)
	}
}

func TestVersionsAndSuitesAreEnforced(t *testing.T) {
	ca := tlstest.NewCA(t)
	old, modern := ca.Client(nil), ca.Client(nil)
	old.MaxVersion, old.CipherSuites = tls.VersionTLS12, []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256}
	modern.MinVersion = tls.VersionTLS13
	for name, c := range map[string]struct {
		warren.TLS
		old, modern bool
	}{
		"only 1.2":      {warren.TLS{MaxVersion: tls.VersionTLS12}, true, false},
		"only 1.3":      {warren.TLS{MinVersion: tls.VersionTLS13}, false, true},
		"another suite": {warren.TLS{CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384}}, false, true},
	} {
		b := warren.StartTest(t, secured(ca.Issue(), c.TLS))
		expectAdmission(t, name+", an old client", b, old, c.old)
		expectAdmission(t, name+", a modern client", b, modern, c.modern)
	}
}

func TestReloadTLS(t *testing.T) {
	before, after := tlstest.NewCA(t), tlstest.NewCA(t)
	server, trusted := before.Issue(), tlstest.NewCA(t)
	before.Overwrite(trusted)
	b := warren.StartTest(t, secured(server, warren.TLS{CAFile: trusted.CertFile, ClientCerts: warren.ClientCertsRequired}))
	open, err := amqp.DialTLS(b.URL(), before.Client(before.Issue()))
	succeed(t, err)

	after.Issue().Overwrite(server)
	succeed(t, os.Truncate(trusted.CertFile, 100))
	if err := b.ReloadTLS(); err == nil || !strings.Contains(err.Error(), trusted.CertFile) {
		t.Errorf("half a CA file gave %v", err)
	}
	expectAdmission(t, "an old client after a failed reload", b, before.Client(before.Issue()), true)

	after.Overwrite(trusted)
	succeed(t, b.ReloadTLS())
	expectAdmission(t, "a new client", b, after.Client(after.Issue()), true)
	expectAdmission(t, "a client of the old CA", b, after.Client(before.Issue()), false)
	succeed(t, open.Close())
}

func TestBadTLSFilesStopTheStart(t *testing.T) {
	ca := tlstest.NewCA(t)
	server := ca.Issue()
	encrypted := filepath.Join(t.TempDir(), "key.pem")
	succeed(t, os.WriteFile(encrypted, []byte("-----BEGIN ENCRYPTED PRIVATE KEY-----\nAAAA\n-----END ENCRYPTED PRIVATE KEY-----\n"), 0o600))
	for want, files := range map[string]warren.TLS{
		"no certificate file":  {},
		"no such file":         {CertFile: server.CertFile + "x"},
		"does not match":       {CertFile: server.CertFile, KeyFile: ca.KeyFile},
		"is encrypted":         {CertFile: server.CertFile, KeyFile: encrypted},
		"without a CA file":    {CertFile: server.CertFile, KeyFile: server.KeyFile, ClientCerts: warren.ClientCertsOptional},
		"holds no certificate": {CertFile: server.CertFile, KeyFile: server.KeyFile, CAFile: ca.KeyFile},
	} {
		_, err := warren.Start(warren.Options{Listeners: []warren.Listener{{Protocol: warren.AMQP, Address: freePort, TLS: &files}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestCloseReachesTLSClientsAndLeavesNothing(t *testing.T) {
	ca := tlstest.NewCA(t)
	options := secured(ca.Issue(), warren.TLS{})
	succeed(t, warren.StartTest(t, options).Close()) // the runtime opens descriptors of its own at first use
	goroutines, descriptors := goleak.IgnoreCurrent(), countDescriptors(t)

	b := warren.StartTest(t, options)
	silent, err := net.Dial("tcp", hostOf(t, b.URL()))
	succeed(t, err)
	conn, err := amqp.DialTLS(b.URL(), ca.Client(nil))
	succeed(t, err)
	closed := conn.NotifyClose(make(chan *amqp.Error, 1))
	succeed(t, b.Close())
	if err := <-closed; err == nil || err.Code != amqp.ConnectionForced {
		t.Errorf("the client was closed with %v", err)
	}
	_, _ = io.Copy(io.Discard, silent)
	succeed(t, silent.Close())
	goleak.VerifyNone(t, goroutines)
	if now := countDescriptors(t); now > descriptors {
		t.Errorf("%d descriptors are open, and %d were before", now, descriptors)
	}
}

func TestEveryListenerServes(t *testing.T) {
	options := warren.Options{AMQP: freePort, Listeners: []warren.Listener{{Protocol: warren.AMQP, Address: freePort}}}
	if probe, err := net.Listen("tcp6", "[::1]:0"); err == nil {
		succeed(t, probe.Close())
		options.Listeners[0].Address = "[::1]:0"
	}
	urls := warren.StartTest(t, options).URLs(warren.AMQP)
	if len(urls) != 2 {
		t.Fatalf("the URLs are %v", urls)
	}
	for _, u := range urls {
		conn, err := amqp.Dial(u.String())
		succeed(t, err)
		succeed(t, conn.Close())
	}
	if b := warren.StartTest(t, warren.Options{Listeners: []warren.Listener{{Protocol: warren.HTTP, Address: freePort}}}); b.URL() != "" {
		t.Errorf("with only an HTTP listener, there is %s", b.URL())
	}
}
