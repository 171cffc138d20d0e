package bench_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/frame"
)

const messages = 600

// workload returns a preset cut down to a few messages.
func workload(name string) bench.Workload {
	w, _ := bench.Preset(name)
	w.Duration, w.Messages = 0, messages
	return w
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// wantDeliveries runs w and checks its counts.
func wantDeliveries(t *testing.T, w bench.Workload, want uint64) {
	t.Helper()
	results, err := bench.Run(t.Context(), must(bench.ParseURL(brokerURL(t))), w, bench.Options{})
	if err != nil {
		t.Fatal(err)
	}
	first, last := results[0], results[len(results)-1]
	if first.Published != messages || w.Confirms > 0 && first.Confirmed != messages || last.Delivered != want || last.Early > 0 {
		t.Errorf("got %+v, want %d deliveries", results, want)
	}
}

func TestShapes(t *testing.T) {
	for name, change := range map[string]func(*bench.Workload){
		"several consumers":       func(w *bench.Workload) { w.Consumers, w.AckEvery, w.Prefetch = 3, 2, 4 },
		"publishers share queues": func(w *bench.Workload) { w.Publishers, w.Queues, w.Window = 7, 3, 10 },
		"queues share publishers": func(w *bench.Workload) { w.Publishers, w.Queues, w.Window = 2, 5, 10 },
		"topic to delay queues":   func(w *bench.Workload) { w.Exchange, w.Bindings, w.Queues, w.TTL = bench.Topic, 5, 2, time.Millisecond },
		"a fixed rate":            func(w *bench.Workload) { w.Publishers, w.Rate = 2, 20_000 },
		"bodies in two frames":    func(w *bench.Workload) { w.Size, w.Window = 130<<10, 0 },
		"no consumers":            func(w *bench.Workload) { w.Consumers, w.Confirms = 0, 50 },
	} {
		t.Run(name, func(t *testing.T) {
			w := workload("small")
			change(&w)
			wantDeliveries(t, w, uint64(messages*min(w.Consumers, 1)))
		})
	}
}

func TestDurationEndsARun(t *testing.T) {
	w := workload("ack")
	w.Duration, w.Messages, w.Window = 20*time.Millisecond, 0, 100
	results := must(bench.Run(t.Context(), must(bench.ParseURL(brokerURL(t))), w, bench.Options{}))
	if r := results[0]; r.Delivered != r.Published || r.Confirmed != r.Published {
		t.Errorf("got %+v", r)
	}
}

func TestRefusedArgumentIsReported(t *testing.T) {
	w := workload("small")
	w.QueueArguments = frame.Table{}.With("x-message-ttl", frame.Int(-1))
	_, err := bench.Run(t.Context(), must(bench.ParseURL(brokerURL(t))), w, bench.Options{})
	if err == nil || !strings.Contains(err.Error(), "406") {
		t.Errorf("got %v", err)
	}
}

// Between a backlog's fill and its drain, amqp091-go takes out all the messages and puts
// some back. So each client counts what the other published.
func TestCountsAgreeWithAnotherClient(t *testing.T) {
	for _, c := range []struct {
		name   string
		tamper func([][]byte) [][]byte
		want   bench.Faults
	}{
		{"untouched", func(b [][]byte) [][]byte { return b }, bench.Faults{}},
		{"two dropped", func(b [][]byte) [][]byte { return slices.Delete(b, 10, 12) }, bench.Faults{Lost: 2}},
		{"one repeated", func(b [][]byte) [][]byte { return slices.Insert(b, 20, b[10]) }, bench.Faults{Duplicated: 1}},
		{"one repeated last", func(b [][]byte) [][]byte { return append(b, b[10]) }, bench.Faults{Duplicated: 1}},
		{"two swapped", func(b [][]byte) [][]byte { b[10], b[11] = b[11], b[10]; return b }, bench.Faults{Reordered: 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			url := brokerURL(t)
			conn := must(amqp.Dial(url))
			defer func() { _ = conn.Close() }()
			var options bench.Options
			if c.want.Lost > 0 {
				options.Timeout = 2 * time.Second // a loss shows only when it runs out
			}
			var taken, returned int
			var name string
			results, err := bench.RunBacklog(t.Context(), must(bench.ParseURL(url)), workload("backlog"), options, func(queue string) {
				ch := must(conn.Channel())
				bodies := takeAll(ch, queue)
				name, taken = queue, len(bodies)
				returned = putAll(t, ch, queue, c.tamper(bodies))
			})
			if len(results) != 2 || (err == nil) != (c.want == bench.Faults{}) {
				t.Fatalf("got %+v, %v", results, err)
			}
			fill, drain := results[0], results[1]
			if fill.Published != uint64(taken) || fill.Confirmed != uint64(taken) || taken != messages {
				t.Errorf("amqp091-go took %d after %+v", taken, fill)
			}
			if drain.Delivered+drain.Duplicated != uint64(returned) || drain.Faults != c.want {
				t.Errorf("amqp091-go returned %d before %+v", returned, drain)
			}
			if _, err := must(conn.Channel()).QueueDeclarePassive(name, true, false, false, false, nil); err == nil {
				t.Error("the queue was left behind")
			}
		})
	}
}

func takeAll(ch *amqp.Channel, queue string) (bodies [][]byte) {
	for {
		d, ok, err := ch.Get(queue, true)
		if !must(ok, err) {
			return bodies
		}
		bodies = append(bodies, d.Body)
	}
}

// putAll returns how many messages the broker confirmed.
func putAll(t *testing.T, ch *amqp.Channel, queue string, bodies [][]byte) (confirmed int) {
	if err := ch.Confirm(false); err != nil {
		t.Fatal(err)
	}
	confirms := ch.NotifyPublish(make(chan amqp.Confirmation, len(bodies)))
	for _, body := range bodies {
		if err := ch.PublishWithContext(t.Context(), "", queue, false, false, amqp.Publishing{Body: body}); err != nil {
			t.Fatal(err)
		}
	}
	for range bodies {
		if (<-confirms).Ack {
			confirmed++
		}
	}
	return confirmed
}
