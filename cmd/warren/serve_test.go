package main

import (
	"bufio"
	"context"
	"net"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// binary is the path of a built warren.
type binary string

func TestServe(t *testing.T) {
	path := filepath.Join(t.TempDir(), "warren")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", path, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	t.Run("serves until SIGTERM", binary(path).servesUntilSIGTERM)
	t.Run("tells systemd when it is ready", binary(path).tellsSystemd)
	t.Run("prints its version", binary(path).printsItsVersion)
	t.Run("refuses in one line", binary(path).refusesInOneLine)
	t.Run("follows its configuration", binary(path).followsItsConfiguration)
	t.Run("shows only a login that works", binary(path).showsOnlyALoginThatWorks)
	t.Run("reloads on SIGHUP", binary(path).reloadsOnSIGHUP)
	t.Run("imports definitions", binary(path).importsDefinitions)
	t.Run("checks and repairs", binary(path).checksAndRepairs)
	t.Run("loses nothing to SIGKILL", binary(path).losesNothingToSIGKILL)
}

// serve returns a command that is killed when the test ends, or hangs. Later flags override earlier ones.
func (b binary) serve(t *testing.T, flags ...string) *exec.Cmd {
	args := []string{"serve", "--data", t.TempDir(), "--amqp", "127.0.0.1:0", "--http", "127.0.0.1:0"}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return exec.CommandContext(ctx, string(b), append(args, flags...)...)
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connect starts a broker and connects to it.
func (b binary) connect(t *testing.T, flags ...string) (*exec.Cmd, *amqp.Connection) {
	t.Helper()
	cmd := b.serve(t, flags...)
	cmd.Stderr = t.Output()
	stdout, err := cmd.StdoutPipe()
	succeed(t, err)
	succeed(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // in case the test fails before its own Wait

	line, err := bufio.NewReader(stdout).ReadString('\n')
	succeed(t, err)
	rest, ok := strings.CutPrefix(line, "Warren is listening on ")
	url, _, _ := strings.Cut(rest, " (data in ")
	if !ok {
		t.Fatalf("the first line is %q", line)
	}
	conn, err := amqp.Dial(url)
	succeed(t, err)
	return cmd, conn
}

func openChannel(t *testing.T, conn *amqp.Connection) *amqp.Channel {
	t.Helper()
	ch, err := conn.Channel()
	succeed(t, err)
	return ch
}

func declare(t *testing.T, ch *amqp.Channel, q string, args amqp.Table) amqp.Queue {
	t.Helper()
	state, err := ch.QueueDeclare(q, true, false, false, false, args)
	succeed(t, err)
	return state
}

func (b binary) servesUntilSIGTERM(t *testing.T) {
	cmd, conn := b.connect(t)
	closed := conn.NotifyClose(make(chan *amqp.Error, 1))

	succeed(t, cmd.Process.Signal(syscall.SIGTERM))
	if err := <-closed; err == nil || err.Code != amqp.ConnectionForced {
		t.Errorf("the client was closed with %v", err)
	}
	succeed(t, cmd.Wait())
}

func (b binary) tellsSystemd(t *testing.T) {
	t.Chdir(t.TempDir()) // a socket's path must be short
	systemd, err := net.ListenPacket("unixgram", "notify")
	succeed(t, err)
	defer systemd.Close()
	succeed(t, systemd.SetDeadline(time.Now().Add(time.Minute)))
	t.Setenv("NOTIFY_SOCKET", "notify")
	b.connect(t)

	state := make([]byte, 64)
	n, _, err := systemd.ReadFrom(state)
	if err != nil || string(state[:n]) != "READY=1" {
		t.Errorf("systemd got %q, %v", state[:n], err)
	}
}

func (b binary) refusesInOneLine(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	defer listener.Close()
	taken := listener.Addr().String()

	for flags, want := range map[string]string{
		"--amqp " + taken:  taken + ": bind: address already in use",
		"--http " + taken:  "cannot listen for HTTP",
		"--amqp 127.0.0.1": "missing port",
		"--shards 0":       "--shards must be from 1",
		"--shards many":    "--shards",
		"--memory lots":    "expected a size",
		"--memory 1KiB":    "too small",
		"--pin maybe":      "--pin must be one of",
		"--log-level loud": "--log-level",
		"--unheard-of":     "unknown flag --unheard-of",

		"--amqp none --http none":              "every listener is switched off",
		"--amqp 127.0.0.1:0,":                  "missing port",
		"--amqps 127.0.0.1:0":                  "cannot listen for AMQPS: no certificate",
		"--tls-cert cert.pem":                  "add --amqps or --https",
		"--tls-client-certs yes":               "none, optional or required",
		"--tls-client-ca=":                     "--tls-client-ca: expected a file name",
		"--config absent.conf":                 "absent.conf: no such file",
		"--definitions absent.json":            "absent.json: no such file",
		configFlag(t, "proxy_protocol = true"): "rabbitmq.conf:1: proxy_protocol: not supported",
	} {
		output, err := b.serve(t, strings.Fields(flags)...).CombinedOutput()
		if err == nil || strings.Count(string(output), "\n") != 1 || !strings.Contains(string(output), want) {
			t.Errorf("%s: %v with %q, want one line with %q", flags, err, output, want)
		}
	}
}
