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
	// troubled says that a disk error may have made the broker give up on clients that do not know it yet.
	troubled bool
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
	countedFrom     int // the first id whose deliveries have all been seen
}

type message struct {
	id, size   int
	publisher  int // its channel
	priority   uint8
	ttl        time.Duration
	persistent bool
	entries    []*entry

	offered   bool // the broker has read it, and its commit if it needs one
	offeredAt time.Duration
	// doubtful says that a crash may have undone what was done with it, so that it may be done twice.
	doubtful bool
	vanished bool // with a restart, since it is transient
}

// entry is a message in one queue.
type entry struct {
	*message
	account *account

	owed      bool // the broker has said that it has it
	held      bool // by a client that has not begun to give it up
	seen      bool
	sightings int  // of deliveries, even by a channel that was closing
	gone      bool // so surely that not even a crash may bring it back
	excused   bool // it was in a transient queue at a restart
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
	m.doubtful = l.troubled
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
	if !bytes.Equal(r.body, m.body()) || r.props.Octet(frame.Priority) != m.priority ||
		(r.props.Octet(frame.DeliveryMode) == 2) != m.persistent {
		l.Fatalf("%s gave message %d damaged", from.name, m.id)
	}
	e := m.entryIn(from)
	if dead := m.entryIn(from.source); dead != nil && (e == nil || m.doubtful) {
		if l.bury(dead, r.props.Headers()); e == nil {
			e = m.enter(from)
		}
		e.owed = true
	}
	if e == nil || !m.offered {
		l.Fatalf("%s gave message %d, which was not sent there", from.name, m.id)
	}
	return e
}

// checkHistory compares what a delivery says about earlier ones with what clients have seen.
func (l *ledger) checkHistory(e *entry, r reply, redelivered bool) {
	a, earlier := e.account, e.sightings
	if e.sightings++; e.doubtful || e.id < a.countedFrom || a.closingChannels > 0 {
		return
	}
	count, _ := r.props.Headers().Get("x-delivery-count").Int()
	if redelivered != (earlier > 0) || a.quorum && int(count) != earlier {
		l.Fatalf("%v came after %d deliveries, with the flag %t and the count %d", e, earlier, redelivered, count)
	}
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
		justified, e.end = e.end == rejected || e.doubtful, alive
	case "expired":
		deadline := e.offeredAt + e.lifetime()
		stamp := time.Duration(binary.BigEndian.Uint64(death.Get("time").Data)) * time.Second
		justified = l.clock.now >= deadline && stamp >= deadline.Truncate(time.Second)
	case "maxlen":
		justified = e.account.maxLength > 0 && e.account.overflow != "reject-publish"
	case "delivery_limit":
		justified = e.account.quorum || e.account.deliveryLimit > 0
	}
	if !justified || e.held && !e.doubtful {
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
	// A dead letter that was made twice can be in two hands.
	shared := e.doubtful && (e.account.source != nil || l.troubled)
	switch {
	case l.troubled && e.seen && !redelivered: // overtaken by its redelivery, on a connection that has been given up
		return
	case e.gone || e.vanished:
		l.Fatalf("%v has come back (persistent: %t, end: %q)", e, e.persistent, e.end)
	case e.held && !shared || e.end != alive && !e.doubtful:
		l.Fatalf("%v was delivered again (held: %t, end: %q)", e, e.held, e.end)
	case e.seen && !redelivered && !shared:
		l.Fatalf("%v came again without the redelivered flag", e)
	case e.expiredBy != 0 && e.expiredBy <= l.quietAt:
		l.Fatalf("%v was delivered after %v, but had expired by %v", e, l.quietAt, e.expiredBy)
	}
	e.held, e.seen, e.end = true, true, alive
	if a := e.account; !redelivered && !l.troubled && a.closingChannels == 0 && e.id >= a.orderedFrom {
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
	if e.end != alive && !e.doubtful {
		l.Fatalf("%v was both %s and %s", e, e.end, end)
	}
	if e.held = false; e.end == alive || end != rejected {
		e.end = end
	}
}

// left records that a closing channel, which read from a queue, has gone.
func (l *ledger) left(a *account, broken, autoAck bool) {
	a.closingChannels--
	if a.orderedFrom = len(l.messages); broken {
		a.countedFrom = len(l.messages)
	}
	if broken && autoAck {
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

// forgetForGood records that the broker has promised not to bring back a message that was acknowledged.
func (e *entry) forgetForGood() {
	e.gone = e.gone || e.account.source == nil || !e.doubtful // or else there may be another copy
}

// trouble records a disk error that clients may feel. It lasts until the next restart.
func (l *ledger) trouble() {
	l.troubled = true
	for _, m := range l.messages {
		m.doubtful = true
	}
}

// restart records that the broker and all its clients have gone.
func (l *ledger) restart(clean bool) {
	for _, m := range l.messages {
		// A quorum queue keeps a transient message, but its dead letters elsewhere go.
		kept := slices.ContainsFunc(m.entries, func(e *entry) bool { return e.account.quorum })
		m.vanished, m.doubtful = !m.persistent && !kept, m.doubtful || !clean
		for _, e := range m.entries {
			e.excused = e.excused || !m.persistent
			if e.account.transient {
				e.gone, e.excused = true, true
			} else if e.end == acknowledged && !e.doubtful {
				e.forgetForGood()
			}
			// A dead letter can be delivered before it is synced, so it may be back in its source instead.
			if dead := m.entryIn(e.account.source); dead != nil && !clean && e.owed && e.end == alive {
				e.owed, dead.end = false, rejected
			}
		}
	}
	l.troubled = false
}

// audit checks, once all queues have been drained, that nothing is missing from one.
func (l *ledger) audit(a *account) {
	for _, e := range a.entries {
		if e.excused || e.vanished || a.graveyard != nil && e.id < a.graveyard.accountableFrom {
			continue
		}
		due := e.owed && e.id >= a.accountableFrom
		if e.end == rejected && (due || !e.doubtful) || e.end == alive && due {
			l.Fatalf("%v is lost (end: %q)", e, e.end)
		}
	}
}
