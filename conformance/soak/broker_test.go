//go:build soak

package soak

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/netpoll/tlstest"
)

// broker is a warren process on loopback.
type broker struct {
	*testing.T
	process           *exec.Cmd
	data              string
	amqp, amqps, http string
	trust             *tls.Config

	connections, resets atomic.Int64
}

func startBroker(t *testing.T) *broker {
	ca, binary := tlstest.NewCA(t), filepath.Join(t.TempDir(), "warren")
	build := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", binary, "../../cmd/warren")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	b, identity := &broker{T: t, data: t.TempDir(), trust: ca.Client(nil)}, ca.Issue()
	b.choosePorts(&b.amqp, &b.amqps, &b.http)
	// The memory is less than the backlog, so that it is paged.
	b.process = exec.CommandContext(t.Context(), binary, "serve", "--data", b.data, "--memory", "16MiB", "--shards", "2", "--pin", "off",
		"--amqp", b.amqp, "--amqps", b.amqps, "--http", b.http, "--tls-cert", identity.CertFile, "--tls-key", identity.KeyFile, "--log-level", "error")
	b.process.Stderr = t.Output()
	stdout, err := b.process.StdoutPipe()
	b.must(err)
	b.must(b.process.Start())
	t.Cleanup(func() { _ = b.process.Wait() }) // in case the test fails before stop

	_, err = bufio.NewReader(stdout).ReadString('\n') // says that it listens
	b.must(err)
	return b
}

func (b *broker) choosePorts(addresses ...*string) {
	for _, address := range addresses {
		l, err := net.Listen("tcp", "127.0.0.1:0")
		b.must(err)
		defer l.Close()
		*address = l.Addr().String()
	}
}

func (b *broker) must(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func (b *broker) stop() {
	b.must(b.process.Process.Signal(syscall.SIGTERM))
	b.must(b.process.Wait())
	b.Logf("the broker used %v of processor time", (b.process.ProcessState.UserTime() + b.process.ProcessState.SystemTime()).Round(time.Second))
}

// dial connects, with TLS one time in three. reset breaks the connection as a killed client's kernel would.
func (b *broker) dial() (conn *amqp.Connection, reset func(), err error) {
	url := "amqp://guest:guest@" + b.amqp
	if b.connections.Add(1)%3 == 0 {
		url = "amqps://guest:guest@" + b.amqps
	}
	var socket net.Conn
	conn, err = amqp.DialConfig(url, amqp.Config{TLSClientConfig: b.trust, Dial: func(network, address string) (_ net.Conn, err error) {
		socket, err = net.Dial(network, address)
		return socket, err
	}})
	return conn, func() {
		b.resets.Add(1)
		_ = socket.(*net.TCPConn).SetLinger(0) // fails only if it is closed already
		_ = socket.Close()
	}, err
}

// client uses a connection until ctx ends or it has had enough.
type client func(ctx context.Context, conn *amqp.Connection) error

// repeat runs a client on one connection after another. Only a kill excuses an error.
func (b *broker) repeat(ctx context.Context, name string, killed bool, run client) {
	for ctx.Err() == nil {
		conn, reset, err := b.dial()
		if err != nil {
			b.Errorf("%s: %v", name, err)
			return
		}
		kill := time.AfterFunc(*duration+time.Hour, reset)
		if killed {
			kill.Reset(rand.N(2 * time.Second))
		}
		err = run(ctx, conn)
		spared := kill.Stop()
		_ = conn.Close() // fails after a kill
		if err != nil && spared {
			b.Errorf("%s: %v", name, err)
			return
		}
	}
}

func (b *broker) get(path string) ([]byte, error) {
	response, err := http.Get("http://guest:guest@" + b.http + path)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: %s", path, response.Status)
	}
	return io.ReadAll(response.Body)
}

// poll asks what a dashboard and Prometheus do.
func (b *broker) poll(ctx context.Context) {
	paths := []string{
		"/metrics", "/api/overview", "/api/queues", "/api/connections", "/api/channels", "/api/consumers",
		"/api/definitions", "/api/queues/%2F/backlog/peek?offset=5000&count=10",
	}
	if err := every(ctx, 250*time.Millisecond, func() error {
		_, err := b.get(paths[rand.N(len(paths))])
		return err
	}); err != nil {
		b.Error(err)
	}
}
