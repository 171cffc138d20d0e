package dlx

import (
	"encoding/binary"
	"fmt"
	"iter"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// Entry is a message's deaths in one queue for one reason, as the broker wrote them in x-death.
type Entry frame.Table

// History yields a message's entries, the latest first. A publisher's own x-death header gives none.
func History(record message.Record) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		if record.Flags()&message.Dead == 0 {
			return
		}
		for entry := range record.Properties().Headers().Get(headerDeath).Array().All() {
			if !yield(Entry(entry.Table())) {
				return
			}
		}
	}
}

// Latest returns the first entry of History, or nil.
func Latest(record message.Record) Entry {
	for entry := range History(record) {
		return entry
	}
	return nil
}

func (e Entry) get(field string) frame.Value { return frame.Table(e).Get(field) }

// Queue returns the name of the queue.
func (e Entry) Queue() []byte { return e.get(fieldQueue).Data }

// Reason returns the reason, as Reason.String spells it.
func (e Entry) Reason() []byte { return e.get(fieldReason).Data }

// Count returns the number of such deaths.
func (e Entry) Count() uint64 { return binary.BigEndian.Uint64(e.get(fieldCount).Data) }

// Time returns that of the first, in Unix seconds.
func (e Entry) Time() uint64 { return binary.BigEndian.Uint64(e.get(fieldTime).Data) }

// Exchange returns the one by which the message had come before the first.
func (e Entry) Exchange() []byte { return e.get(fieldExchange).Data }

// Keys returns the routing key that it had then, followed by its CC keys.
func (e Entry) Keys() frame.Array { return e.get(fieldKeys).Array() }

// Key returns the routing key alone.
func (e Entry) Key() []byte {
	for key := range e.Keys().All() {
		return key.Data
	}
	return nil
}

// Filter selects dead letters by their latest death. An empty field stands for any.
type Filter struct{ reason, origin string }

// NewFilter returns the filter for a reason, as the headers spell it, and a queue.
func NewFilter(reason, origin string) (Filter, error) {
	known := reason == ""
	for r := range DeliveryLimit + 1 {
		known = known || r.String() == reason
	}
	if !known {
		return Filter{}, fmt.Errorf("reason must be %s, %s, %s or %s", Rejected, Expired, MaxLen, DeliveryLimit)
	}
	return Filter{reason, origin}, nil
}

// Matches reports whether a message with that latest entry, which may be nil, is selected.
func (f Filter) Matches(latest Entry) bool {
	return (f.reason == "" || string(latest.Reason()) == f.reason) && (f.origin == "" || string(latest.Queue()) == f.origin)
}
