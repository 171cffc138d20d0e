package netpoll

import (
	"bytes"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/warrenmq/warren/netpoll/tlstest"
)

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// bridged is a bridge behind a listener. The test plays both the clients and the core.
type bridged struct {
	*Bridge
	t        *testing.T
	listener *TLSListener
	ca       *tlstest.Identity
	adopted  chan Conn
}

func startBridge(t *testing.T, linger time.Duration, handshakes Handshakes) *bridged {
	before := goleak.IgnoreCurrent()
	tcp, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	succeed(t, err)
	b := &bridged{Bridge: NewBridge(linger), t: t, ca: tlstest.NewCA(t), adopted: make(chan Conn, 1)}
	handshakes.Config = &tls.Config{Certificates: []tls.Certificate{b.ca.Issue().Certificate}}
	handshakes.Log = slog.New(slog.NewTextHandler(t.Output(), nil))
	b.listener = ListenTLS(tcp, handshakes)
	var accepting sync.WaitGroup
	accepting.Go(func() { b.Accept(b.listener, func(c Conn) { b.adopted <- c }) })
	t.Cleanup(func() {
		_ = b.listener.Close()
		accepting.Wait()
		b.Close(0)
		goleak.VerifyNone(t, before)
	})
	return b
}

func (b *bridged) dial() net.Conn {
	tcp, err := net.Dial("tcp", b.listener.Addr().String())
	succeed(b.t, err)
	succeed(b.t, tcp.SetDeadline(time.Now().Add(patience)))
	b.t.Cleanup(func() { _ = tcp.Close() })
	return tcp
}

func (b *bridged) connect(tcp net.Conn) (client *tls.Conn, core *net.UnixConn, conn Conn) {
	client = tls.Client(tcp, b.ca.Client(nil))
	succeed(b.t, client.Handshake())
	conn = receive(b.t, b.adopted, "the connection")
	file := os.NewFile(uintptr(conn.fd), "core")
	defer file.Close()
	end, err := net.FileConn(file)
	succeed(b.t, err)
	succeed(b.t, end.SetDeadline(time.Now().Add(patience)))
	b.t.Cleanup(func() { _ = end.Close() })
	return client, end.(*net.UnixConn), conn
}

func (b *bridged) awaitRelays() {
	ended := make(chan struct{})
	go func() { b.Close(2 * patience); close(ended) }()
	receive(b.t, ended, "the relays to end")
}

func unhurried() Handshakes { return Handshakes{Timeout: 2 * patience, Limit: 8} }

type halfCloser interface {
	io.ReadWriter
	CloseWrite() error
}

// cross checks that all of a stream arrives, and then its end.
func cross(t *testing.T, from, to halfCloser, size int) {
	t.Helper()
	sent := make([]byte, size)
	_, _ = rand.Read(sent)
	written := make(chan error, 1)
	go func() {
		_, err := from.Write(sent)
		written <- errors.Join(err, from.CloseWrite())
	}()
	got, err := io.ReadAll(to)
	succeed(t, errors.Join(err, <-written))
	if !bytes.Equal(got, sent) {
		t.Fatalf("%d bytes arrived, which are not the %d that were sent", len(got), size)
	}
}

func TestEitherSideMayFinishFirst(t *testing.T) {
	b := startBridge(t, 2*patience, unhurried())
	for _, size := range []int{1, readSize, bufferSize, 3<<20 + 1} {
		client, core, _ := b.connect(b.dial())
		cross(t, client, core, size)
		cross(t, core, client, size)
		client, core, _ = b.connect(b.dial())
		cross(t, core, client, size)
		cross(t, client, core, size)
	}
}

func TestARelayWaitsForTheRestOfARecord(t *testing.T) {
	b := startBridge(t, 0, unhurried())
	tap := &wire{TCPConn: b.dial().(*net.TCPConn)}
	client, core, _ := b.connect(tap)
	for split := 1; split < 24; split++ { // through the header and into the payload
		tap.gather(make([]byte, 0))
		_, err := io.WriteString(client, "a")
		succeed(t, err)
		split := len(tap.output) + split
		_, err = io.WriteString(client, "bc")
		succeed(t, err)
		for i, piece := range [][]byte{tap.output[:split], tap.output[split:]} {
			_, err := tap.TCPConn.Write(piece)
			succeed(t, err)
			want := []string{"a", "bc"}[i]
			got := make([]byte, len(want))
			if _, err := io.ReadFull(core, got); err != nil || string(got) != want {
				t.Fatalf("split at %d: got %q and %v, want %q", split, got, err, want)
			}
		}
	}
}

func TestTheCoreLearnsTheRealAddresses(t *testing.T) {
	b := startBridge(t, 0, unhurried())
	client, _, conn := b.connect(b.dial())
	if conn.Peer.String() != client.LocalAddr().String() || conn.Local.String() != client.RemoteAddr().String() ||
		conn.TLS.CipherSuite != client.ConnectionState().CipherSuite {
		t.Errorf("%v to %v came as %+v", client.LocalAddr(), client.RemoteAddr(), conn)
	}
}

// flood writes until that fails.
func flood(w io.Writer) (err error) {
	for block := make([]byte, bufferSize); err == nil; {
		_, err = w.Write(block)
	}
	return err
}

func TestTheCoreCannotWriteToAClientThatHasGone(t *testing.T) {
	b := startBridge(t, 2*patience, unhurried())
	client, core, _ := b.connect(b.dial())
	succeed(t, client.NetConn().Close())
	if err := flood(core); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the writes did not fail")
	}
}

func TestAClientThatNeverHangsUpIsDropped(t *testing.T) {
	b := startBridge(t, 0, unhurried())
	_, core, conn := b.connect(b.dial())
	succeed(t, core.Close())
	conn.closed()
	b.awaitRelays()
}

func TestCloseCutsOffRelaysAndHandshakes(t *testing.T) {
	b := startBridge(t, 2*patience, unhurried())
	silent := b.dial()
	client, _, _ := b.connect(b.dial())
	succeed(t, b.listener.Close())
	b.Close(0)
	for _, conn := range []net.Conn{silent, client} {
		if _, err := io.ReadAll(conn); errors.Is(err, os.ErrDeadlineExceeded) {
			t.Errorf("a %T is still open", conn)
		}
	}
}

func TestAHandshakeWaitsForASlot(t *testing.T) {
	b := startBridge(t, 0, Handshakes{Timeout: 2 * patience, Limit: 1})
	b.dial()
	waiting := tls.Client(b.dial(), b.ca.Client(nil))
	shaken := make(chan error)
	go func() { shaken <- waiting.Handshake() }()
	other := startBridge(t, 0, unhurried())
	for range 3 { // a free slot would have been enough for the first of these
		other.connect(other.dial())
	}
	succeed(t, b.listener.Close())
	if receive(t, shaken, "the handshake to end") == nil {
		t.Error("a second handshake went ahead")
	}
}

func TestASilentClientTimesOut(t *testing.T) {
	b := startBridge(t, 0, Handshakes{Timeout: time.Millisecond, Limit: 1})
	for range 2 { // the second needs the slot of the first
		_, err := io.ReadAll(b.dial())
		succeed(t, err)
	}
}
