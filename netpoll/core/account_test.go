package core_test

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/warrenmq/warren/timerwheel"
)

// account is a queue in the ledger.
type account struct {
	queueRules
	// Clients publish to a queue that has a graveyard for its dead letters, from which replays take them to a haven.
	graveyard, haven *account
	source           *account // of a graveyard's or a haven's messages
	entries          []*entry

	// What policies have ever done: cut the time to live or the length, or make the graveyard refuse.
	hastened, shortened, clogged bool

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
	ttl, delay time.Duration
	persistent bool
	entries    []*entry

	offered   bool // the broker has read it, and its commit if it needs one
	offeredAt time.Duration
	dueBy     time.Duration // the end of its delay, or 0 until the broker is known to have it
	accepted  bool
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
	replayed     ending = "replayed"
	purged       ending = "purged"
)

func (e *entry) String() string { return fmt.Sprintf("message %d in %s", e.id, e.account.name) }

func (e *entry) lifetime() time.Duration { return min(e.ttl, e.account.ttl) }

// forwarded reports whether the message came from another queue, which a crash may make it do again.
func (e *entry) forwarded() bool { return e.account.source != nil || e.delay > 0 }

func (e *entry) mayBeDoubled() bool { return e.doubtful && e.forwarded() }

// due reports whether a broker that has nothing left to do must have ended the message's delay.
func (m *message) due(now time.Duration) bool {
	return m.dueBy != 0 && (m.delay == 0 || m.dueBy+timerwheel.Tick <= now)
}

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
