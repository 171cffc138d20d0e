package conformance

import (
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"net"
	"os"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/frame"
)

const (
	// patience bounds each wait, only so that a failure is reported instead of hanging.
	patience     = 30 * time.Second
	pollInterval = 5 * time.Millisecond
)

func TestMain(m *testing.M) {
	// The cases mostly wait, so the default of one per processor would leave the machine idle.
	if err := flag.Set("test.parallel", "12"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// timeouts shortens those of the embedded brokers. Zero keeps the default.
type timeouts struct{ ack, handshake time.Duration }

type broker struct {
	name, url string
	embedded  *warren.Options // nil for one that AMQP_URL names
}

// suite runs the cases of one topic in parallel, each against every broker.
type suite struct {
	t       *testing.T
	brokers []broker
}

func newSuite(t *testing.T) suite { return newSuiteWith(t, timeouts{}) }

func newSuiteWith(t *testing.T, limits timeouts) suite {
	t.Parallel()
	if url := os.Getenv("AMQP_URL"); url != "" {
		return suite{t, []broker{{name: "external", url: url}}}
	}
	s := suite{t: t}
	for _, shards := range []int{1, 4} {
		options := warren.Options{Shards: shards, AckTimeout: limits.ack, HandshakeTimeout: limits.handshake}
		s.brokers = append(s.brokers, startWarren(t, fmt.Sprint("shards=", shards), options))
	}
	return s
}

// run adds a case that starts with a connected client.
func (s suite) run(name string, play func(*client)) {
	s.runUnconnected(name, func(sc *scenario) { play(sc.connect()) })
}

func (s suite) runUnconnected(name string, play func(*scenario)) {
	for _, b := range s.brokers {
		s.t.Run(name+"/"+b.name, func(t *testing.T) {
			t.Parallel()
			sc := &scenario{t: t, broker: b}
			t.Cleanup(sc.cleanUp)
			play(sc)
		})
	}
}

// scenario is one case running against one broker. It belongs to the test's goroutine.
type scenario struct {
	t       *testing.T
	broker  broker
	clock   *warren.ManualClock // nil in real time
	names   []string
	sockets []net.Conn
}

func uniqueName() string { return "conformance-" + rand.Text()[:12] }

// name returns an unused name for a queue or an exchange, which is deleted when the case ends.
func (s *scenario) name() string {
	name := uniqueName()
	s.names = append(s.names, name)
	return name
}

// dial opens a socket that is closed when the case ends, or earlier if it hangs: amqp091-go
// waits for a reply for as long as its socket is open.
func (s *scenario) dial() net.Conn {
	s.t.Helper()
	uri, err := amqp.ParseURI(s.broker.url)
	s.ok(err)
	socket, err := net.DialTimeout("tcp", net.JoinHostPort(uri.Host, strconv.Itoa(uri.Port)), patience)
	s.ok(err)
	s.sockets = append(s.sockets, socket)
	time.AfterFunc(2*patience, func() { hangUp(socket) })
	return socket
}

// hangUp drops a connection with no goodbye. Either end may have closed it already.
func hangUp(socket net.Conn) { _ = socket.Close() }

func (s *scenario) cleanUp() {
	for _, socket := range s.sockets {
		hangUp(socket)
	}
	if s.broker.embedded != nil || len(s.names) == 0 {
		return
	}
	c := s.connect()
	for _, name := range s.names {
		// An exclusive queue stays locked until the broker notices that its owner has gone.
		s.eventually("deleting "+name, func() bool { return errOf(c.channel().QueueDelete(name, false, false, false)) == nil })
		s.ok(c.ExchangeDelete(name, false, false))
	}
	s.ok(c.conn.Close())
}

// warrenOnly marks a case in which Warren differs from RabbitMQ on purpose.
func (s *scenario) warrenOnly(reason string) {
	s.t.Helper()
	if strings.HasPrefix(fmt.Sprint(s.connect().conn.Properties["platform"]), "Erlang") {
		s.t.Skip("Warren differs on purpose: " + reason)
	}
}

func (s *scenario) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *scenario) equal(what string, got, want any) {
	s.t.Helper()
	if !reflect.DeepEqual(got, want) {
		s.t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}

// matches compares text with a pattern in which "…" stands for anything.
func (s *scenario) matches(what, got, pattern string) {
	s.t.Helper()
	expression := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), "…", ".*") + "$"
	if !regexp.MustCompile(expression).MatchString(got) {
		s.t.Fatalf("%s:\n got %s\nwant %s", what, got, pattern)
	}
}

// isException checks the code and the text of a close. The detail is a pattern for matches.
func (s *scenario) isException(gotCode int, gotText string, code frame.ReplyCode, detail string) {
	s.t.Helper()
	s.matches("exception", fmt.Sprintf("%d %s", gotCode, gotText), fmt.Sprintf("%d %s - %s", code, code, detail))
}

func (s *scenario) eventually(what string, done func() bool) {
	s.t.Helper()
	for start := time.Now(); !done(); time.Sleep(pollInterval) {
		if time.Since(start) > patience {
			s.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// receive returns the next value of a Go channel, and false if that is closed.
func receive[T any](s *scenario, what string, from <-chan T) (value T, open bool) {
	s.t.Helper()
	select {
	case value, open = <-from:
	case <-time.After(patience):
		s.t.Fatalf("gave up waiting for %s", what)
	}
	return value, open
}

// await returns the next value of a Go channel, which must not be closed.
func await[T any](s *scenario, what string, from <-chan T) T {
	s.t.Helper()
	value, open := receive(s, what, from)
	if !open {
		s.t.Fatalf("closed while waiting for %s", what)
	}
	return value
}

// as returns v, which must be a T.
func as[T any](s *scenario, v any) T {
	s.t.Helper()
	typed, ok := v.(T)
	if !ok {
		s.t.Fatalf("got %T %+v, want %T", v, v, typed)
	}
	return typed
}

func errOf[T any](_ T, err error) error { return err }

// queueRef and exchangeRef name a resource as error texts do.
func queueRef(name string) string    { return "queue '" + name + "' in vhost '/'" }
func exchangeRef(name string) string { return "exchange '" + name + "' in vhost '/'" }

func inequivalent(arg, ref, received, current string) string {
	return fmt.Sprintf("inequivalent arg '%s' for %s: received %s but current is %s", arg, ref, received, current)
}
