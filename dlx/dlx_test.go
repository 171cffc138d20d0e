package dlx

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

var plain = frame.Properties(frame.NoProperties)

func publish(t rapid.TB, props frame.Properties, body string) message.Record {
	t.Helper()
	parts := message.Parts{Route: frame.AppendRoute(nil, "x", "key"), Properties: props, BodySize: len(body)}
	if err := new(message.Inspector).Inspect(&parts); err != nil {
		t.Fatal(err)
	}
	return parts.Append(nil, []byte(body), nil)
}

func list(key string) frame.Value { return frame.Array(nil).With(frame.String(key)).Value() }

// show writes a table as {name=value ...} and an array as [value ...].
func show(v frame.Value) string {
	var items []string
	switch v.Kind {
	case frame.KindTable:
		for name, field := range v.Table().All() {
			items = append(items, string(name)+"="+show(field))
		}
		return "{" + strings.Join(items, " ") + "}"
	case frame.KindArray:
		for element := range v.Array().All() {
			items = append(items, show(element))
		}
		return fmt.Sprint(items)
	}
	return v.String()
}

func TestFirstDeath(t *testing.T) {
	headers := frame.Table(nil).WithString("z", "kept").With("CC", list("cc")).With("BCC", list("bcc")).
		With(headerDeath, list("a publisher's claim"))
	record := publish(t, plain.AppendWith(nil, frame.Headers, headers).AppendWith(nil, frame.Expiration, []byte("50")), "body")
	const want = "{CC=[cc] x-death=[{original-expiration=50 count=1 reason=expired queue=q time=0000000000000007 " +
		"exchange=x routing-keys=[key cc]}] x-first-death-exchange=x x-first-death-queue=q x-first-death-reason=expired " +
		"x-last-death-exchange=x x-last-death-queue=q x-last-death-reason=expired z=kept}"

	for _, c := range []struct {
		target   Target
		key, bcc string
		flags    message.Flags
	}{
		{Target{Exchange: "dead"}, "key", "[bcc]", message.Dead | message.Copied},
		{Target{Exchange: "dead", Key: "new", HasKey: true}, "new", "[]", message.Dead},
		{Target{Exchange: "dead", HasKey: true}, "", "[]", message.Dead},
	} {
		l := new(Writer).Write(record, &Death{Queue: "q", Reason: Expired, Time: 7, Target: c.target})
		if !l.Properties.Check() || l.Properties.Has(frame.Expiration) {
			t.Fatalf("%+v: properties %q", c.target, l.Properties)
		}
		if got := show(l.Properties.Headers().Value()); got != want {
			t.Errorf("%+v:\n got %s\nwant %s", c.target, got, want)
		}
		if !bytes.Equal(l.Route, frame.AppendRoute(nil, "dead", c.key)) || show(l.BCC.Value()) != c.bcc || l.Flags != c.flags {
			t.Errorf("%+v: route %q, BCC %q, flags %b", c.target, l.Route, l.BCC, l.Flags)
		}
	}
}

func TestHistoryAndCycles(t *testing.T) {
	expired := func(queue string) Death { return Death{Queue: queue, Reason: Expired} }
	rejected := func(queue string) Death { return Death{Queue: queue, Reason: Rejected} }
	for _, c := range []struct {
		name            string
		deaths          []Death
		history, barred string
	}{
		{"an expiry bars its queue", []Death{expired("a")}, "a:expired*1", "a"},
		{"a rejection does not", []Death{rejected("a")}, "a:rejected*1", ""},
		{"and clears earlier deaths", []Death{expired("a"), rejected("b"), expired("c")}, "c:expired*1 b:rejected*1 a:expired*1", "c"},
		{"a chain bars all its queues", []Death{expired("a"), {Queue: "b", Reason: MaxLen}}, "b:maxlen*1 a:expired*1", "ab"},
		{"each reason has its entry", []Death{rejected("a"), expired("a")}, "a:expired*1 a:rejected*1", "a"},
		{"a repeat counts and moves up", []Death{rejected("a"), expired("b"), rejected("a")}, "a:rejected*2 b:expired*1", ""},
	} {
		var w Writer
		var l *Letter
		record := publish(t, plain, "")
		for _, death := range c.deaths {
			l = w.Write(record, &death)
			record = l.Append(nil, nil, nil)
		}
		headers := record.Properties().Headers()
		var history []string
		for v := range headers.Get(headerDeath).Array().All() {
			entry := v.Table()
			history = append(history, fmt.Sprintf("%s:%s*%s", entry.Get("queue"), entry.Get("reason"), entry.Get("count")))
		}
		barred := slices.DeleteFunc([]string{"a", "b", "c"}, func(queue string) bool { return !l.Cycles(queue) })
		if strings.Join(history, " ") != c.history || strings.Join(barred, "") != c.barred {
			t.Errorf("%s: history %v bars %v", c.name, history, barred)
		}
		first, last := headers.Get(headerFirstQueue).String(), headers.Get(headerLastQueue).String()
		if first != c.deaths[0].Queue || last != c.deaths[len(c.deaths)-1].Queue {
			t.Errorf("%s: first in %s and last in %s", c.name, first, last)
		}
	}
}

func TestAUsedWriterWritesWhatANewOneDoes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hidden := plain.AppendWith(nil, frame.Headers, frame.Table(nil).With("BCC", list("bcc")))
		records := []message.Record{publish(t, plain, "a"), publish(t, plain, "b"), publish(t, plain, "longer"), publish(t, hidden, "a")}
		deaths := []Death{{}, {Queue: "q"}, {Reason: Expired}, {Time: 1}, {Target: Target{HasKey: true}}}
		var used Writer
		for range 20 {
			record, death := rapid.SampledFrom(records).Draw(t, "record"), rapid.SampledFrom(deaths).Draw(t, "death")
			got, want := used.Write(record, &death), new(Writer).Write(record, &death)
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Fatalf("got %v, want %v", got, want)
			}
			records = append(records, got.Append(nil, message.Message{Record: record}.Body(), nil))
		}
	})
}

func TestLetterIsReusedForAnotherBody(t *testing.T) {
	var w Writer
	death := &Death{Queue: "q"}
	w.Write(publish(t, plain, "a"), death).Priority = 9 // a rewrite would undo this
	if w.Write(publish(t, plain, "b"), death).Priority != 9 {
		t.Error("the letter was written again")
	}
}

func TestWritingDoesNotAllocate(t *testing.T) {
	var w Writer
	record, death := publish(t, plain, "a"), &Death{Queue: "q", Reason: Expired}
	if allocations := testing.AllocsPerRun(10, func() { death.Time++; w.Write(record, death) }); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
