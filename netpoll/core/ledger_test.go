package core_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

// forever is a time to live that no simulation reaches.
const forever = 1000 * time.Hour

// ledger is told what clients do and see, and fails the test at whatever a broker must not do.
// It knows nothing of connections, frames or cores.
type ledger struct {
	testing.TB
	clock    *clock
	messages []*message // by id
	quietAt  time.Duration
}

// account is a queue in the ledger.
type account struct {
	queueRules
	// A queue has either a graveyard for its dead letters, or a source whose graveyard it is.
	graveyard, source *account
	entries           []*entry

	// A closing channel puts back messages that it never sent, and others may have overtaken those.
	closingChannels int
	orderedFrom     int // the first id that cannot have been put back
	// A broken connection takes with it the auto-ack deliveries that it had not written.
	accountableFrom int // the first id that cannot have gone that way
}

type message struct {
	id, size  int
	publisher int // its channel
	priority  uint8
	ttl       time.Duration
	entries   []*entry

	offered   bool // the broker has read it, and its commit if it needs one
	offeredAt time.Duration
}

// entry is a message in one queue.
type entry struct {
	*message
	account *account

	owed      bool // the broker has said that it has it
	held      bool // by a client that has not begun to give it up
	seen      bool
	end       ending
	expiredBy time.Duration // 0 until it is known to have arrived
}

type ending string

const (
	alive        ending = ""
	acknowledged ending = "acknowledged"
	refused      ending = "refused"
	rejected     ending = "rejected" // and its dead letter has not been seen yet
	deadLettered ending = "dead-lettered"
)

func (e *entry) String() string { return fmt.Sprintf("message %d in %s", e.id, e.account.name) }

func (e *entry) lifetime() time.Duration { return min(e.ttl, e.account.ttl) }

const idSize = 4

// body returns the id, and then bytes that differ between messages and have no short period.
func (m *message) body() []byte {
	b := binary.BigEndian.AppendUint32(make([]byte, 0, m.size+8), uint32(m.id))
	for x := uint64(m.id); len(b) < m.size; {
		x = x*6364136223846793005 + 1442695040888963407
		b = binary.BigEndian.AppendUint64(b, x)
	}
	return b[:m.size]
}

// add numbers a message that is about to be sent to some queues.
func (l *ledger) add(m *message, to []*account) {
	m.id, l.messages = len(l.messages), append(l.messages, m)
	for _, a := range to {
		m.enter(a)
	}
}

func (m *message) enter(a *account) *entry {
	e := &entry{message: m, account: a}
	m.entries, a.entries = append(m.entries, e), append(a.entries, e)
	return e
}

func (m *message) entryIn(a *account) *entry {
	if i := slices.IndexFunc(m.entries, func(e *entry) bool { return e.account == a }); i >= 0 {
		return m.entries[i]
	}
	return nil
}

func (l *ledger) offer(m *message) { m.offered, m.offeredAt = true, l.clock.now }

// confirm records the broker's verdict. A nack does not say which queue refused, and the others keep the message.
func (l *ledger) confirm(m *message, accepted bool) {
	if !m.offered {
		l.Fatalf("message %d was confirmed before it was sent", m.id)
	}
	var suspects []*entry
	for _, e := range m.entries {
		if e.owed = accepted || e.account.overflow != "reject-publish"; e.account.refuses() {
			suspects = append(suspects, e)
		}
	}
	switch {
	case accepted:
	case len(suspects) == 0:
		l.Fatalf("message %d was nacked, but none of its queues refuses any", m.id)
	case len(suspects) == 1 && !suspects[0].owed:
		l.finish(suspects[0], refused)
	}
}

// identify checks a message that came from a queue, and returns its entry.
func (l *ledger) identify(from *account, r reply) *entry {
	if len(r.body) < idSize || int(binary.BigEndian.Uint32(r.body)) >= len(l.messages) {
		l.Fatalf("%s gave a message that nobody sent", from.name)
	}
	m := l.messages[binary.BigEndian.Uint32(r.body)]
	if !bytes.Equal(r.body, m.body()) || r.props.Octet(frame.Priority) != m.priority {
		l.Fatalf("%s gave message %d damaged", from.name, m.id)
	}
	e := m.entryIn(from)
	if dead := m.entryIn(from.source); e == nil && dead != nil {
		l.bury(dead, r.props.Headers())
		e = m.enter(from)
		e.owed = true
	}
	if e == nil || !m.offered {
		l.Fatalf("%s gave message %d, which was not sent there", from.name, m.id)
	}
	return e
}

// bury checks the reason that a dead letter gives.
func (l *ledger) bury(e *entry, headers frame.Table) {
	var death frame.Table
	for v := range headers.Get("x-death").Array().All() {
		death = v.Table()
	}
	reason, justified := string(death.Get("reason").Data), false
	switch reason {
	case "rejected":
		justified, e.end = e.end == rejected, alive
	case "expired":
		deadline := e.offeredAt + e.lifetime()
		stamp := time.Duration(binary.BigEndian.Uint64(death.Get("time").Data)) * time.Second
		justified = l.clock.now >= deadline && stamp >= deadline.Truncate(time.Second)
	case "maxlen":
		justified = e.account.maxLength > 0 && e.account.overflow != "reject-publish"
	case "delivery_limit":
		justified = e.account.quorum || e.account.deliveryLimit > 0
	}
	if !justified || e.held {
		l.Fatalf("%v (held: %t) was wrongly dead-lettered as %q at %v", e, e.held, reason, l.clock.now)
	}
	l.finish(e, deadLettered)
}

// stream is the messages whose order one reader must see kept.
type stream struct {
	account   *account
	publisher int
	priority  uint8
}

// reader is a consumer or a channel's gets. It has the last id of each stream.
type reader map[stream]int

// deliver records that a client now holds a message.
func (l *ledger) deliver(e *entry, to reader, redelivered bool) {
	switch {
	case e.held || e.end != alive:
		l.Fatalf("%v was delivered again (held: %t, end: %q)", e, e.held, e.end)
	case e.seen && !redelivered:
		l.Fatalf("%v came again without the redelivered flag", e)
	case e.expiredBy != 0 && e.expiredBy <= l.quietAt:
		l.Fatalf("%v was delivered after %v, but had expired by %v", e, l.quietAt, e.expiredBy)
	}
	e.held, e.seen = true, true
	if a := e.account; !redelivered && a.closingChannels == 0 && e.id >= a.orderedFrom {
		l.checkOrder(e, to)
	}
}

func (l *ledger) checkOrder(e *entry, to reader) {
	a := e.account
	if a.source != nil {
		return // dead letters are in the order of their deaths
	}
	s := stream{account: a, publisher: e.publisher}
	if a.quorum || a.maxPriority > 0 {
		s.priority = e.priority
	}
	if to[s] > e.id {
		l.Fatalf("%v came after message %d of the same channel", e, to[s])
	}
	to[s] = e.id
}

func (l *ledger) finish(e *entry, end ending) {
	if e.end != alive {
		l.Fatalf("%v was both %s and %s", e, e.end, end)
	}
	e.end, e.held = end, false
}

// left records that a closing channel, which read from a queue, has gone.
func (l *ledger) left(a *account, lostDeliveries bool) {
	a.closingChannels--
	if a.orderedFrom = len(l.messages); lostDeliveries {
		a.accountableFrom = len(l.messages)
	}
}

// quiet records that nothing is on its way: what was offered has arrived, and later deliveries start later.
func (l *ledger) quiet() {
	l.quietAt = l.clock.now
	for _, m := range l.messages {
		for _, e := range m.entries {
			if m.offered && e.expiredBy == 0 && e.account.source == nil {
				e.expiredBy = l.quietAt + e.lifetime()
			}
		}
	}
}

// audit checks, once all queues have been drained, that nothing is missing from one.
func (l *ledger) audit(a *account) {
	for _, e := range a.entries {
		if a.graveyard != nil && e.id < a.graveyard.accountableFrom {
			continue
		}
		if e.end == rejected || e.end == alive && e.owed && e.id >= a.accountableFrom {
			l.Fatalf("%v is lost (end: %q)", e, e.end)
		}
	}
}
