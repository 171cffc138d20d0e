package core_test

import (
	"math"
	"slices"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

func asReply(m shard.Peeked) reply { return reply{props: m.Record.Properties(), body: m.Body} }

// takeStock peeks at all of a quiet queue, in pages of any size, and compares it with the ledger and the queue's counts.
func (s *simulation) takeStock(q *account) (entries []*entry, found []shard.Peeked) {
	before, definition := s.stats(q.name), s.definition(q.name)
	var bytes int64
	for {
		p := s.runPeek(&shard.Peek{Queue: definition, Offset: int64(len(found)), Count: pick(s.dice, 1, 70, 500, math.MaxInt), Truncate: math.MaxInt})
		if p.Err != nil {
			s.Fatalf("cannot peek at %s: %v", q.name, p.Err)
		}
		if len(p.Messages) == 0 {
			break
		}
		for _, m := range p.Messages {
			e := s.ledger.identify(q, asReply(m))
			s.ledger.checkReady(e)
			entries, found, bytes = append(entries, e), append(found, m), bytes+int64(e.size)
		}
	}
	// While the head of one of a quorum queue's priorities is only on disk, the other's expires no sooner than it is read.
	after, expiries := s.stats(q.name), queue.Died(dlx.Expired)
	if q.quorum && after.Traffic[expiries].Total > before.Traffic[expiries].Total {
		return s.takeStock(q)
	}
	if int64(len(found)) != before.Ready || bytes != before.ReadyBytes {
		s.Fatalf("%s has %d messages and %d bytes, but counts %d and %d", q.name, len(found), bytes, before.Ready, before.ReadyBytes)
	}
	if limits := definition.Settings(); limits.Overflow == topology.DropHead && before.Ready > limits.MaxLength {
		s.Fatalf("%s has %d messages, past its limit of %d", q.name, before.Ready, limits.MaxLength)
	}
	if after.Memory = before.Memory; after != before {
		s.Fatalf("a peek changed %s from %+v to %+v", q.name, before, after)
	}
	return entries, found
}

func (s *simulation) purge(q *account) {
	entries, _ := s.takeStock(q)
	if n := only[*frame.QueuePurgeOk](s.inspector, s.inspector.do(&frame.QueuePurge{Queue: q.name})).Messages; int(n) != len(entries) {
		s.Fatalf("a purge took %d of the %d messages in %s", n, len(entries), q.name)
	}
	for _, e := range entries {
		s.ledger.finish(e, purged)
		e.forgetForGood()
		s.promised = true
	}
}

// checkDelays checks that all that is due has come, with equal delays in order, and that the rest is counted.
func (s *simulation) checkDelays() {
	entries, _ := s.takeStock(s.witness)
	come, last := map[*entry]bool{}, reader{}
	for _, e := range entries {
		if e.doubtful && e.ttl != forever {
			continue // it may be the second copy of one that has expired
		}
		key := stream{publisher: e.publisher, delay: e.delay}
		if come[e] && !e.doubtful || !come[e] && last[key] > e.id {
			s.Fatalf("%v came twice, or after message %d of the same channel and delay", e, last[key])
		}
		come[e], last[key] = true, max(last[key], e.id)
	}
	var least, most int64
	for _, e := range s.witness.entries {
		if e.offered && (!come[e] || e.doubtful) {
			most++
		}
		if e.owed && !e.excused && !come[e] && e.ttl == forever {
			if least++; e.due(s.messageTime.now) {
				s.Fatalf("%v was due by %v, and has not come at %v", e, e.dueBy, s.messageTime.now)
			}
		}
	}
	if n := s.pendingDelays(); n < least || n > most {
		s.Fatalf("%d messages are counted as delayed, want from %d to %d", n, least, most)
	}
}

// checkReplay replays a quiet graveyard. What it moves and what it leaves must both keep their order.
func (s *simulation) checkReplay(q *account) {
	before, _ := s.takeStock(q)
	earlier := s.stats(q.haven.name).Ready
	plan := s.planReplay(q)
	r := &replaying{thread: s.threads[plan.Queue.Shard]}
	if s.onShard(plan.Queue.Shard, func(at *shard.Shard) { r.replay, r.Err = at.NewReplay(plan) }); r.Err != nil || s.finish(r).Err != nil {
		s.Fatalf("cannot replay %s: %v", q.name, r.Err)
	}
	left, _ := s.takeStock(q)
	moved, _ := s.takeStock(q.haven)
	if moved = moved[earlier:]; len(moved)+len(left) != len(before) || !plan.DryRun && r.Moved != int64(len(moved)) || plan.DryRun && len(moved) > 0 {
		s.Fatalf("a replay of %d messages moved %d and left %d, and says %+v", len(before), len(moved), len(left), r.ReplayProgress)
	}
	for _, part := range [][]*entry{moved, left} {
		passed := map[uint8]int{} // by priority in a quorum queue, whose two take turns
		for _, e := range part {
			var level uint8
			if q.quorum {
				level = e.priority
			}
			i := slices.IndexFunc(before[passed[level]:], func(other *entry) bool { return other.message == e.message })
			if i < 0 {
				s.Fatalf("after a replay, %v is out of order", e)
			}
			passed[level] += i + 1
		}
	}
}
