package core_test

import (
	"bytes"
	"encoding/binary"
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

// add numbers a message that is about to be sent to some queues.
func (l *ledger) add(m *message, to []*account) {
	m.id, l.messages = len(l.messages), append(l.messages, m)
	m.doubtful = l.troubled
	for _, a := range to {
		m.enter(a)
	}
}

func (l *ledger) offer(m *message) { m.offered, m.offeredAt = true, l.clock.now }

// confirm records the broker's verdict. A nack does not say which queue refused, and the others keep the message.
func (l *ledger) confirm(m *message, accepted bool) {
	if !m.offered {
		l.Fatalf("message %d was confirmed before it was sent", m.id)
	}
	m.accepted = accepted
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

// recognize checks that a message is as it was sent, and has waited out its delay.
func (l *ledger) recognize(from string, r reply) *message {
	if len(r.body) < idSize || int(binary.BigEndian.Uint32(r.body)) >= len(l.messages) {
		l.Fatalf("%s gave a message that nobody sent", from)
	}
	m := l.messages[binary.BigEndian.Uint32(r.body)]
	if !bytes.Equal(r.body, m.body()) || r.props.Octet(frame.Priority) != m.priority ||
		(r.props.Octet(frame.DeliveryMode) == 2) != m.persistent {
		l.Fatalf("%s gave message %d damaged", from, m.id)
	}
	if !m.offered || l.clock.now < m.offeredAt+m.delay {
		l.Fatalf("%s gave message %d at %v, which was sent at %v with the delay %v", from, m.id, l.clock.now, m.offeredAt, m.delay)
	}
	return m
}

// identify returns the entry of a message that came from a queue, and ends those in the queues that it has left.
func (l *ledger) identify(from *account, r reply) *entry {
	m := l.recognize(from.name, r)
	e := m.entryIn(from)
	if from.source != nil && (e == nil || m.doubtful) {
		if before := l.identify(from.source, r); from.source.graveyard == from {
			l.bury(before, r.props.Headers())
		} else {
			l.checkReady(before)
			l.finish(before, replayed)
		}
		if e == nil {
			e = m.enter(from)
		}
		e.owed = true
	}
	if e == nil {
		l.Fatalf("%s gave message %d, which was not sent there", from.name, m.id)
	}
	return e
}

// checkReady is for a message that was ready in its queue.
func (l *ledger) checkReady(e *entry) {
	if e.gone || e.vanished || (e.held || e.end != alive) && !e.doubtful {
		l.Fatalf("%v was still in its queue (held: %t, end: %q, persistent: %t)", e, e.held, e.end, e.persistent)
	}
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
		deadline := e.offeredAt + e.delay + e.lifetime()
		if e.account.hastened {
			deadline = min(deadline, e.offeredAt+e.delay+policyTTL)
		}
		stamp := time.Duration(binary.BigEndian.Uint64(death.Get("time").Data)) * time.Second
		justified = l.clock.now >= deadline && stamp >= deadline.Truncate(time.Second)
	case "maxlen":
		justified = (e.account.maxLength > 0 || e.account.shortened) && e.account.overflow != "reject-publish"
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
	delay     time.Duration
}

// reader is a consumer or a channel's gets. It has the last id of each stream.
type reader map[stream]int

// deliver records that a client now holds a message.
func (l *ledger) deliver(e *entry, to reader, redelivered bool) {
	shared := e.mayBeDoubled() || e.doubtful && l.troubled // it can be in two hands
	switch {
	case l.troubled && e.seen && !redelivered: // overtaken by its redelivery, on a connection that has been given up
		return
	case e.gone || e.vanished:
		l.Fatalf("%v has come back (persistent: %t, end: %q)", e, e.persistent, e.end)
	case e.held && !shared || e.end != alive && !e.doubtful:
		l.Fatalf("%v was delivered again (held: %t, end: %q)", e, e.held, e.end)
	case e.seen && !redelivered && !shared:
		l.Fatalf("%v came again without the redelivered flag", e)
	case e.expiredBy != 0 && e.expiredBy <= l.quietAt && !e.mayBeDoubled():
		l.Fatalf("%v was delivered after %v, but had expired by %v", e, l.quietAt, e.expiredBy)
	}
	e.held, e.seen, e.end = true, true, alive
	if a := e.account; !redelivered && !l.troubled && a.closingChannels == 0 && e.id >= a.orderedFrom {
		l.checkOrder(e, to)
	}
}

func (l *ledger) checkOrder(e *entry, to reader) {
	a := e.account
	if a.source != nil || e.mayBeDoubled() {
		return // dead letters are in the order of their deaths, and a second copy comes late
	}
	s := stream{account: a, publisher: e.publisher, delay: e.delay}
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
