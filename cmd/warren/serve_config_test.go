package main

import (
	"bufio"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/netpoll/tlstest"
)

// watched is a running broker whose output and log the test reads.
type watched struct {
	t     *testing.T
	cmd   *exec.Cmd
	lines *bufio.Scanner
	seen  strings.Builder
	urls  []string // for AMQP
}

func watch(t *testing.T, cmd *exec.Cmd) *watched {
	t.Helper()
	output, err := cmd.StdoutPipe()
	succeed(t, err)
	cmd.Stderr = cmd.Stdout
	succeed(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	w := &watched{t: t, cmd: cmd, lines: bufio.NewScanner(output)}
	w.urls = regexp.MustCompile(`amqps?://\S+`).FindAllString(w.await("Warren is listening"), -1)
	return w
}

// await returns the next line that holds the text.
func (w *watched) await(text string) string {
	w.t.Helper()
	for w.lines.Scan() {
		if fmt.Fprintln(&w.seen, w.lines.Text()); strings.Contains(w.lines.Text(), text) {
			return w.lines.Text()
		}
	}
	w.t.Fatalf("the broker ended without saying %q:\n%s", text, &w.seen)
	return ""
}

// stop returns all that the broker has said.
func (w *watched) stop() string {
	succeed(w.t, w.cmd.Process.Signal(syscall.SIGTERM))
	w.await("shutting down")
	return w.seen.String()
}

func (w *watched) as(user, password string) string {
	u, err := url.Parse(w.urls[0])
	succeed(w.t, err)
	u.User = url.UserPassword(user, password)
	return u.String()
}

func saveFile(t *testing.T, path string, lines ...string) string {
	t.Helper()
	succeed(t, os.WriteFile(path, []byte(strings.Join(lines, "\n")), 0o600))
	return path
}

func configFlag(t *testing.T, lines ...string) string {
	return "--config=" + saveFile(t, filepath.Join(t.TempDir(), "rabbitmq.conf"), lines...)
}

func (b binary) followsItsConfiguration(t *testing.T) {
	ca := tlstest.NewCA(t)
	server := ca.Issue()
	cmd := b.serve(t, "--amqp", "none", "--log-level", "debug", configFlag(t,
		"listeners.tcp.1 = 127.0.0.1:0", "listeners.ssl.1 = 127.0.0.1:0", "log.console.level = error",
		"ssl_options.certfile = "+server.CertFile, "ssl_options.keyfile = "+server.KeyFile,
		"default_user = ann", "default_pass = secret-of-the-file", "default_vhost = shop", "channel_max = 7",
		"default_permissions.configure = ^mine", "default_permissions.write = .*", "default_permissions.read = .*",
		"cluster_name = old", "ssl_options.password = secret-of-the-key",
	))
	cmd.Env = append(os.Environ(), "RABBITMQ_DEFAULT_PASS=secret-of-the-environment")
	w := watch(t, cmd)
	if len(w.urls) != 1 || !strings.HasPrefix(w.urls[0], "amqps://") || !strings.HasSuffix(w.urls[0], "/shop") {
		t.Fatalf("it listens on %v", w.urls)
	}
	for _, refused := range []string{w.as("guest", "guest"), w.as("ann", "secret-of-the-file")} {
		if _, err := amqp.DialTLS(refused, ca.Client(nil)); !errors.Is(err, amqp.ErrCredentials) {
			t.Errorf("%s gave %v", refused, err)
		}
	}
	conn, err := amqp.DialTLS(w.as("ann", "secret-of-the-environment"), ca.Client(nil))
	succeed(t, err)
	if conn.Config.ChannelMax != 7 {
		t.Errorf("channel_max is %d", conn.Config.ChannelMax)
	}
	declare(t, openChannel(t, conn), "mine", nil)
	if _, err := openChannel(t, conn).QueueDeclare("theirs", true, false, false, false, nil); err == nil {
		t.Error("the default permissions allow any queue")
	}
	if said := w.stop(); strings.Contains(said, "secret-of") || strings.Count(said, "cluster_name ssl_options.password") != 1 {
		t.Errorf("want no secret, and the ignored keys once:\n%s", said)
	}
}

func (b binary) reloadsOnSIGHUP(t *testing.T) {
	before, after, clients := tlstest.NewCA(t), tlstest.NewCA(t), tlstest.NewCA(t)
	server := before.Issue()
	w := watch(t, b.serve(t, "--amqps", "127.0.0.1:0,127.0.0.1:0",
		"--tls-cert", server.CertFile, "--tls-key", server.KeyFile, "--tls-client-ca", clients.CertFile))
	expectSigner := func(ca *tlstest.Identity) {
		t.Helper()
		for _, url := range []string{w.urls[1], w.urls[2]} {
			conn, err := amqp.DialTLS(url, ca.Client(clients.Issue()))
			succeed(t, err)
			succeed(t, conn.Close())
		}
	}
	if _, err := amqp.DialTLS(w.urls[1], before.Client(nil)); err == nil {
		t.Error("a client came in without a certificate")
	}

	succeed(t, os.Remove(server.KeyFile))
	succeed(t, w.cmd.Process.Signal(syscall.SIGHUP))
	if line := w.await("cannot reload"); !strings.Contains(line, server.KeyFile) {
		t.Errorf("the file is not named in %q", line)
	}
	expectSigner(before)

	after.Issue().Overwrite(server)
	succeed(t, w.cmd.Process.Signal(syscall.SIGHUP))
	w.await("reloaded")
	expectSigner(after)
}

func (b binary) importsDefinitions(t *testing.T) {
	dir := t.TempDir()
	saveFile(t, filepath.Join(dir, "1.json"), `{"vhosts": [{"name": "/"}], "users": [{"name": "ann", "password": "secret", "tags": []}],`,
		`"permissions": [{"user": "ann", "vhost": "/", "configure": ".*", "write": ".*", "read": ".*"}]}`)
	saveFile(t, filepath.Join(dir, "2.json"), `{"queues": [{"name": "orders", "vhost": "/", "durable": true, "auto_delete": false}],`,
		`"parameters": [{"component": "shovel", "vhost": "/", "name": "to-the-attic", "value": {}}]}`)
	w := watch(t, b.serve(t, configFlag(t, "load_definitions = "+dir)))
	if _, err := amqp.Dial(w.as("guest", "guest")); !errors.Is(err, amqp.ErrCredentials) {
		t.Errorf("guest got %v", err)
	}
	conn, err := amqp.Dial(w.as("ann", "secret"))
	succeed(t, err)
	_, err = openChannel(t, conn).QueueDeclarePassive("orders", true, false, false, false, nil)
	succeed(t, err)
	if said := w.stop(); !strings.Contains(said, "to-the-attic") {
		t.Errorf("the shovel is not mentioned:\n%s", said)
	}
}

func (b binary) showsOnlyALoginThatWorks(t *testing.T) {
	for first, shown := range map[string]bool{"": true, "default_pass = other": false, "default_user = ann\ndefault_pass = other": false} {
		dir := t.TempDir()
		for _, flags := range [][]string{{"--data", dir, configFlag(t, first)}, {"--data", dir}} {
			w := watch(t, b.serve(t, flags...))
			if said := w.stop(); strings.Contains(said, "guest:guest") != shown {
				t.Errorf("after a first start with %q:\n%s", first, said)
			}
			succeed(t, w.cmd.Wait())
		}
	}
}
