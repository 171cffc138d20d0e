// Package dlx turns a message into a dead letter: it gives it its new route, records the death
// in its headers, and says which queues would close a cycle. It also reads that record back, and
// makes the message that a replay sends.
package dlx

import (
	"bytes"
	"encoding/binary"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// Reason is why a message died.
type Reason uint8

// The reasons.
const (
	Rejected Reason = iota
	Expired
	MaxLen
	DeliveryLimit
)

// String returns the reason as the headers spell it.
func (r Reason) String() string {
	return [...]string{"rejected", "expired", "maxlen", "delivery_limit"}[r]
}

// Target is where a queue sends its dead letters.
type Target struct {
	Exchange string
	Key      string
	HasKey   bool // if not, a message keeps its own keys
}

// Death is one message's end in one queue.
type Death struct {
	Queue  string
	Reason Reason
	Time   int64 // Unix seconds
	Target Target
}

const (
	headerDeath         = "x-death"
	headerFirstExchange = "x-first-death-exchange"
	headerFirstQueue    = "x-first-death-queue"
	headerFirstReason   = "x-first-death-reason"
	headerLastExchange  = "x-last-death-exchange"
	headerLastQueue     = "x-last-death-queue"
	headerLastReason    = "x-last-death-reason"

	fieldCount    = "count"
	fieldReason   = "reason"
	fieldQueue    = "queue"
	fieldTime     = "time"
	fieldExchange = "exchange"
	fieldKeys     = "routing-keys"
)

// Writer makes dead letters. It keeps its buffers between calls, so it belongs to one goroutine.
type Writer struct {
	letter Letter

	// Messages in a row mostly die alike and differ only in their bodies, so the last letter is
	// used again while its death and the record it came from, up to the body, stay the same.
	death    Death
	envelope []byte

	updates, headers frame.Table
	props, stripped  frame.Properties
}

// Letter is a dead letter without its body. It is valid until its Writer's next call.
type Letter struct {
	message.Parts
	// passed are the queues that it has died in with no client's involvement since.
	passed [][]byte
}

// Cycles reports whether the letter must not enter the queue, because it would go round for ever.
func (l *Letter) Cycles(queue string) bool {
	for _, name := range l.passed {
		if string(name) == queue {
			return true
		}
	}
	return false
}

// Write returns the dead letter of a message.
func (w *Writer) Write(record message.Record, death *Death) *Letter {
	if envelope := record.Envelope(); *death != w.death || string(envelope) != string(w.envelope) {
		w.death, w.envelope = *death, append(w.envelope[:0], envelope...)
		w.rewrite(record.Parts())
	}
	return &w.letter
}

func (w *Writer) rewrite(m message.Parts) {
	headers, death := m.Properties.Headers(), &w.death
	var history frame.Array
	if m.Flags&message.Dead != 0 {
		history = headers.Get(headerDeath).Array()
	}

	// In order of their names, for the merge.
	updates, start := frame.OpenLength(append(frame.AppendShortString(w.updates[:0], headerDeath), byte(frame.KindArray)))
	updates = appendHistory(updates, history, &m, death)
	frame.CloseLength(updates, start)
	end := len(updates)
	t, exchange := frame.Table(updates), frame.Value{Kind: frame.KindString, Data: m.Route.Exchange()}
	if history == nil {
		t = t.With(headerFirstExchange, exchange).
			WithString(headerFirstQueue, death.Queue).
			WithString(headerFirstReason, death.Reason.String())
	}
	w.updates = t.With(headerLastExchange, exchange).
		WithString(headerLastQueue, death.Queue).
		WithString(headerLastReason, death.Reason.String())

	w.headers = headers.AppendMerged(w.headers[:0], w.updates)
	w.stripped = m.Properties.AppendWithout(w.stripped[:0], frame.Expiration)
	w.props = w.stripped.AppendWith(w.props[:0], frame.Headers, w.headers)

	l := &w.letter
	l.Traits = message.Traits{Flags: m.Flags&^message.Expires | message.Dead, Priority: m.Priority}
	l.Properties, l.BodySize = w.props, m.BodySize
	if death.Target.HasKey {
		l.Route, l.BCC = frame.AppendRoute(l.Route[:0], death.Target.Exchange, death.Target.Key), l.BCC[:0]
		l.Flags &^= message.Copied
	} else {
		l.Route, l.BCC = frame.AppendRoute(l.Route[:0], death.Target.Exchange, m.Route.Key()), append(l.BCC[:0], m.BCC...)
	}
	l.passed = l.passed[:0]
	for entry := range frame.Array(w.updates[start:end]).All() {
		if string(entry.Table().Get(fieldReason).Data) == Rejected.String() || bytes.HasPrefix(entry.Data, []byte(replayedField)) {
			break
		}
		l.passed = append(l.passed, entry.Table().Get(fieldQueue).Data)
	}
}

// appendHistory appends the x-death entries, newest first: one for each pair of queue and reason.
func appendHistory(b frame.Array, history frame.Array, m *message.Parts, death *Death) frame.Array {
	repeated := false
	for entry := range history.All() {
		if death.repeats(entry.Table()) {
			entry.Data = bytes.TrimPrefix(entry.Data, []byte(replayedField))
			b, repeated = b.With(entry), true
			count := frame.Table(b[len(b)-len(entry.Data):]).Get(fieldCount).Data
			binary.BigEndian.PutUint64(count, binary.BigEndian.Uint64(count)+1)
		}
	}
	if !repeated {
		b = appendEntry(b, m, death)
	}
	for entry := range history.All() {
		if !death.repeats(entry.Table()) {
			b = b.With(entry)
		}
	}
	return b
}

func (d *Death) repeats(entry frame.Table) bool {
	return string(entry.Get(fieldQueue).Data) == d.Queue && string(entry.Get(fieldReason).Data) == d.Reason.String()
}

func appendEntry(b frame.Array, m *message.Parts, death *Death) frame.Array {
	text := func(data []byte) frame.Value { return frame.Value{Kind: frame.KindString, Data: data} }

	entry, start := frame.OpenLength(append(b, byte(frame.KindTable)))
	t := frame.Table(entry)
	if m.Flags&message.Expires != 0 {
		t = t.With("original-expiration", text(m.Properties.Get(frame.Expiration)))
	}
	t = t.WithUint64(fieldCount, frame.KindInt64, 1).
		WithString(fieldReason, death.Reason.String()).
		WithString(fieldQueue, death.Queue).
		WithUint64(fieldTime, frame.KindTimestamp, uint64(death.Time)).
		With(fieldExchange, text(m.Route.Exchange()))

	entry, keysStart := frame.OpenLength(append(frame.AppendShortString(t, fieldKeys), byte(frame.KindArray)))
	keys := frame.Array(entry).With(text(m.Route.Key()))
	if m.Flags&message.Copied != 0 {
		for key := range m.Properties.Headers().Get(message.HeaderCC).Array().All() {
			if key.Kind == frame.KindString {
				keys = keys.With(key)
			}
		}
	}
	frame.CloseLength(keys, keysStart)
	frame.CloseLength(keys, start)
	return keys
}
