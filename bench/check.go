package bench

import (
	"encoding/binary"
	"time"
)

// MinSize is the size of the stamp that starts every body: two little-endian words,
//
//	stream:20 bits  sequence:44 bits
//	nanoseconds from the start of the phase to the send, plus any mixed TTL:64 bits
const MinSize = 16

const (
	sequenceBits = 44
	maxSequence  = 1<<sequenceBits - 1
	maxStreams   = 1 << (64 - sequenceBits)
)

// stream is the messages that must stay in order: those of one publisher, target and variant.
type stream struct {
	id    uint64
	sent  uint64
	delay time.Duration // a mixed TTL
}

// stamp makes body the stream's next message.
func (s *stream) stamp(body *[MinSize]byte, at time.Duration) {
	binary.LittleEndian.PutUint64(body[:], s.id<<sequenceBits|s.sent)
	binary.LittleEndian.PutUint64(body[8:], uint64(at+s.delay))
	s.sent++
}

func sentAt(body *[MinSize]byte) time.Duration {
	return time.Duration(binary.LittleEndian.Uint64(body[8:]))
}

// ledger records what one queue has delivered of a stream, to any of its consumers.
type ledger struct {
	stream *stream
	seen   seqSet
}

// verdict is what the checker makes of a delivery.
type verdict uint8

const (
	inOrder verdict = iota
	reordered
	duplicate
	foreign // never published to this queue
)

// checker judges one consumer's deliveries. Consumers of a queue share its ledgers, so
// together they must see each message once; order can be asked only of each alone.
type checker struct {
	firstID uint64
	ledgers []ledger // of the streams numbered from firstID
	next    []uint64 // for each, one more than the highest sequence number seen here
}

func newChecker(ledgers []ledger) checker {
	return checker{ledgers[0].stream.id, ledgers, make([]uint64, len(ledgers))}
}

// find returns a message's ledger and sequence number, unless it is foreign.
func (c *checker) find(body *[MinSize]byte) (i, n uint64, ours bool) {
	word := binary.LittleEndian.Uint64(body[:])
	i, n = word>>sequenceBits-c.firstID, word&maxSequence
	return i, n, i < uint64(len(c.ledgers)) && n < c.ledgers[i].stream.sent
}

func (c *checker) check(body *[MinSize]byte) verdict {
	i, n, ours := c.find(body)
	switch {
	case !ours:
		return foreign
	case !c.ledgers[i].seen.add(n):
		return duplicate
	case n < c.next[i]:
		return reordered
	}
	c.next[i] = n + 1
	return inOrder
}
