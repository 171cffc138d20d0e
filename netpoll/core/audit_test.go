package core_test

import (
	"slices"
)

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
		if m.offered && m.dueBy == 0 {
			m.dueBy = l.quietAt + m.delay
		}
		for _, e := range m.entries {
			if m.due(l.quietAt) && e.expiredBy == 0 && e.account.source == nil {
				e.expiredBy = l.quietAt + e.lifetime()
			}
		}
	}
}

// forgetForGood records that the broker has promised not to bring back a message that it has removed.
func (e *entry) forgetForGood() { e.gone = e.gone || !e.forwarded() }

// trouble records a disk error that clients may feel. It lasts until the next restart.
func (l *ledger) trouble() {
	l.troubled = true
	l.doubt()
}

// doubt records that what was done with any message so far may be undone.
func (l *ledger) doubt() {
	for _, m := range l.messages {
		m.doubtful = true
	}
}

// restart records that the broker and all its clients have gone.
func (l *ledger) restart(clean bool) {
	for _, m := range l.messages {
		// A quorum queue keeps a transient message, but its dead letters elsewhere go.
		kept := slices.ContainsFunc(m.entries, func(e *entry) bool { return e.account.quorum })
		// A dead letter that is held for a target that refuses it is ready again after any restart.
		revived := slices.ContainsFunc(m.entries, func(e *entry) bool { return e.account.clogged })
		m.vanished, m.doubtful = !m.persistent && !kept, m.doubtful || !clean || revived
		for _, e := range m.entries {
			e.excused = e.excused || !m.persistent
			if e.account.transient {
				e.gone, e.excused = true, true
			} else if e.end == acknowledged && !e.doubtful {
				e.gone = true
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
