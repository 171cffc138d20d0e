package warren_test

import (
	"fmt"
	"io"
	"log/slog"
	"runtime"
	"runtime/pprof"
	"strings"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// transcript is a log that a test can search.
type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *transcript) Write(b []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(b)
}

func (l *transcript) has(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return strings.Contains(l.text.String(), text)
}

func (l *transcript) logger() *slog.Logger { return slog.New(slog.NewTextHandler(l, nil)) }

// recorded is a test whose log and failures go to a transcript.
type recorded struct {
	*testing.T
	transcript
}

func (r *recorded) Output() io.Writer { return &r.transcript }

func (r *recorded) Fatalf(format string, args ...any) {
	_, _ = fmt.Fprintf(&r.transcript, format, args...)
	runtime.Goexit()
}

func TestStartTestLogsToTheTestAndEndsWithIt(t *testing.T) {
	var r recorded
	var closed chan *amqp.Error
	t.Run("a test", func(t *testing.T) {
		r.T = t
		url := warren.StartTest(&r, warren.Options{}).URL()
		conn, err := amqp.Dial(url)
		succeed(t, err)
		closed = conn.NotifyClose(make(chan *amqp.Error, 1))
		if _, err := amqp.Dial(strings.Replace(url, "guest", "stranger", 1)); err == nil {
			t.Error("a stranger got in")
		}
	})
	if err := await(t, "the close", closed); err.Code != amqp.ConnectionForced {
		t.Errorf("closed with %v", err)
	}
	if !r.has("stranger") {
		t.Errorf("the log is %q", &r.text)
	}
}

func TestStartTestFailsTheTest(t *testing.T) {
	r := &recorded{T: t}
	var test sync.WaitGroup
	test.Go(func() { warren.StartTest(r, warren.Options{Shards: -1}) })
	if test.Wait(); !r.has("cannot start Warren: cannot run -1 shards") {
		t.Errorf("the log is %q", &r.text)
	}
}

func TestManyBrokersAtOnce(t *testing.T) {
	const brokers = 200
	forbidLeaks(t)
	use := func() []int {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return []int{countDescriptors(t), int(memory.HeapInuse+memory.StackInuse) >> 10, pprof.Lookup("threadcreate").Count()}
	}
	before := use()
	for range brokers {
		c := &client{t: t, options: warren.Options{Clock: newClock()}}
		c.start()
		c.send(c.chain(time.Hour)[0], persistent(), 1)
		c.options.Clock.Advance(time.Hour)
		c.holds("hop1", 1)
	}
	after := use()
	for i, limit := range []struct {
		what string
		most int
	}{{"descriptors", 12}, {"KiB", 2048}, {"threads", 2}} {
		each := float64(after[i]-before[i]) / brokers
		if t.Logf("a broker and its client take %.1f %s", each, limit.what); each > float64(limit.most) {
			t.Errorf("that is more than %d", limit.most)
		}
	}
}

func BenchmarkStartTest(b *testing.B) {
	for b.Loop() { // the close is timed too
		if err := warren.StartTest(b, warren.Options{Clock: newClock()}).Close(); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAdvance(b *testing.B) {
	clock := newClock()
	if _, err := amqp.Dial(warren.StartTest(b, warren.Options{Clock: clock}).URL()); err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		clock.Advance(time.Second)
	}
}
