package core_test

import (
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
)

// drain consumes all of a queue, which must give what a peek has shown, less what has expired.
func (s *simulation) drain(q *account) {
	entries, found := s.takeStock(q)
	var shown, given []*entry
	for i, e := range entries {
		if deadline := found[i].Deadline; deadline == 0 || deadline > s.messageTime.now {
			shown = append(shown, e)
		}
	}
	order, level := reader{}, q.maxPriority
	for _, r := range s.inspector.takeAll(q.name) {
		if r.props == nil {
			continue
		}
		e, redelivered := s.ledger.identify(q, r), r.method.(*frame.BasicDeliver).Redelivered
		s.ledger.checkHistory(e, r, redelivered)
		s.ledger.deliver(e, order, redelivered)
		if min(int(e.priority), q.maxPriority) > level {
			s.Fatalf("%v came after one of the lower priority %d", e, level)
		}
		level, given = min(int(e.priority), level), append(given, e)
		if !q.quorum { // with nobody else about, requeued messages must be found in their old places
			s.ledger.checkOrder(e, order)
		}
		s.ledger.finish(e, acknowledged)
	}
	// An expiry changes how a quorum queue's two priorities take turns.
	if len(given) != len(shown) || !slices.Equal(given, shown) && (!q.quorum || len(shown) == len(entries)) {
		s.Fatalf("%s gave %v, but a peek had shown %v", q.name, given, shown)
	}
}

// balanceBooks sends the clients away, drains the queues, and checks that nothing is missing or left over.
func (s *simulation) balanceBooks() {
	if s.mishaps > 0 && s.oneIn(2) {
		s.mishap()
	}
	s.heal()
	s.goHome()
	for _, p := range s.peers {
		if !p.leaving {
			p.close()
		}
	}
	s.quiesce()
	s.messageTime.now += pick(s.dice, 2*time.Second, time.Hour) // for held dead letters
	for s.quiesce(); s.pendingDelays() > 0 && s.messageTime.now < forever/2; s.quiesce() {
		s.messageTime.now += time.Minute
	}
	s.inspect()
	s.checkDelays()
	for _, q := range s.sources {
		s.drain(q)
		s.checkReplay(q.graveyard)
		s.drain(q.graveyard)
		s.drain(q.graveyard.haven)
		s.ledger.audit(q)
		s.ledger.audit(q.graveyard)
	}
	s.checkNothingLeft()
}

func (s *simulation) checkNothingLeft() {
	for _, name := range s.queueNames() {
		if s.definition(name).Owner != 0 {
			s.Fatalf("%s has outlived its connection", name)
		}
		if _, scratch := s.scratches[name]; scratch || name == fleeting || name == s.witness.name {
			s.inspector.do(&frame.QueueDelete{Queue: name})
		}
	}
	if segments := s.files("segment-"); len(segments) > 0 {
		s.Fatalf("the queues are empty, but there are still %v", segments)
	}
	s.checkTotals()
	if t := s.queueTotals(); t.Ready != 0 || t.Delayed != 0 || t.Memory != 0 {
		s.Fatalf("the queues are empty, but count %d ready, %d delayed and %d bytes of memory", t.Ready, t.Delayed, t.Memory)
	}
	s.inspector.leave()
	s.checkNothingLent()
	s.stop()
}
