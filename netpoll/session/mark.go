package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/queue"
)

// mark is something to do once a flight has landed: release a slab, confirm, or go on with a method.
type mark struct {
	flight uint64

	slab *slab

	confirms *channel
	upTo     uint64

	then func()
}

func (s *Session) markDue() bool {
	return s.marks.Len() > 0 && s.marks.At(0).flight <= s.sender.Landed()
}

// after has f called once the shards have applied everything so far.
func (s *Session) after(f func()) {
	s.markConfirms()
	s.marks.Push(mark{flight: s.sender.Flight(), then: f})
}

func (s *Session) landed(refusals []queue.Refusal, err error) {
	if err != nil && (s.move == nil || !s.move.fenced) { // a fence promises nothing
		s.disowned = true
		s.fail(frame.Errorf(frame.InternalError, "the broker cannot write to its disk"), 0)
	}
	for _, r := range refusals {
		id, number := splitToken(r.Token)
		ch := s.channels[id]
		ch.refused = append(ch.refused, number)
	}
	s.host.advancing.add(s)
}
