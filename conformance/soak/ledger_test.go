//go:build soak

package soak

import (
	"bytes"
	"encoding/binary"
	"sync"
	"testing"
)

const idSize = 4

// newBody returns an id, followed by padding that depends on it.
func newBody(id, padding int) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(id)), bytes.Repeat([]byte{byte(id)}, padding)...)
}

// ledger has what became of one flow's messages.
type ledger struct {
	mu      sync.Mutex
	entries []entry // by id
	// doubled counts those that came again without the redelivered flag.
	confirmed, damaged, doubled int
}

type entry struct{ confirmed, received bool }

// reserve returns the first of n new ids.
func (l *ledger) reserve(n int) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries = append(l.entries, make([]entry, n)...)
	return len(l.entries) - n
}

func (l *ledger) confirm(id int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries[id].confirmed = true
	l.confirmed++
}

func (l *ledger) receive(body []byte, redelivered bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	id := len(l.entries)
	if len(body) >= idSize {
		id = int(binary.BigEndian.Uint32(body))
	}
	switch {
	case id >= len(l.entries) || !bytes.Equal(body, newBody(id, len(body)-idSize)):
		l.damaged++
	case l.entries[id].received && !redelivered:
		l.doubled++
	default:
		l.entries[id].received = true
	}
}

// missing counts the confirmed messages that have not been received.
func (l *ledger) missing() (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries {
		if e.confirmed && !e.received {
			n++
		}
	}
	return n
}

func (l *ledger) audit(t *testing.T, name string) {
	lost, report := l.missing(), t.Logf
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.confirmed == 0 || lost+l.damaged+l.doubled > 0 {
		report = t.Errorf
	}
	report("%-12s %8d confirmed, %d lost, %d damaged, %d doubled", name, l.confirmed, lost, l.damaged, l.doubled)
}
