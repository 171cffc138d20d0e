package core_test

import (
	"context"
	"math"
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

const policyTTL = time.Second

// operator is what goes on through the management API, beside the clients.
type operator struct {
	peeking     *peeking
	moving      *replaying
	fleetingEnd time.Duration
}

type peeking struct {
	shard.Peek
	waiting bool
}

// work does one thing that an operator might.
func (s *simulation) work() {
	switch n := s.IntN(100); {
	case n < 35:
		s.advancePeek()
	case n < 88:
		s.advanceReplay()
	case n < 90:
		s.stopReplay()
	case n < 96:
		s.changePolicy(pick(s.dice, s.sources...))
	case n < 98:
		s.changePermission()
	default:
		s.oust(pick(s.dice, s.peers...))
	}
}

// post has f run on a queue's shard when that next takes a step.
func (s *simulation) post(q *topology.Queue, f func(*shard.Shard)) {
	t := s.threads[q.Shard]
	t.Post(func() {
		t.Shard.Refresh()
		f(t.Shard)
	})
}

// advancePeek is for one that races with all else, so it can only be held to showing whole messages.
func (s *simulation) advancePeek() {
	if s.peeking == nil || s.peeking.Done && !s.peeking.waiting {
		q := s.definition(pick(s.dice, s.accounts...).name)
		s.peeking = &peeking{Peek: shard.Peek{Queue: q, Offset: pick[int64](s.dice, 0, 3, 100), Count: pick(s.dice, 1, 1000), Truncate: math.MaxInt}}
	}
	p := s.peeking
	if p.waiting {
		return
	}
	p.waiting = true
	s.post(p.Queue, func(at *shard.Shard) {
		checked := len(p.Messages)
		p.Step(at, func() {
			p.Detach()
			if p.waiting = false; p.Err != nil && !s.ledger.troubled && !s.disk.Stopped() {
				s.Fatalf("cannot peek at %s: %v", p.Queue.Name, p.Err)
			}
			for _, m := range p.Messages[checked:] {
				s.ledger.recognize(p.Queue.Name, asReply(m))
			}
		})
	})
}

func (s *simulation) planReplay(graveyard *account) shard.ReplayPlan {
	plan := shard.ReplayPlan{Queue: s.definition(graveyard.name), Count: pick[int64](s.dice, 0, 0, 5), DryRun: s.oneIn(5)}
	plan.Access, _ = s.topology.Access(s.topology.User(topology.DefaultUser), topology.DefaultVhost)
	plan.Filter, _ = dlx.NewFilter(pick(s.dice, "", "", "expired", "rejected", "maxlen"), "")
	if !plan.DryRun { // the ledger cannot follow a message through its queue a second time
		plan.Exchange, plan.Key = new(""), &graveyard.haven.name
	}
	return plan
}

func (s *simulation) advanceReplay() {
	switch r := s.moving; {
	case r == nil || r.Done && !r.waiting:
		plan := s.planReplay(pick(s.dice, s.sources...).graveyard)
		r = &replaying{thread: s.threads[plan.Queue.Shard], waiting: true}
		s.moving = r
		s.post(plan.Queue, func(at *shard.Shard) {
			r.replay, r.Err = at.NewReplay(plan)
			r.waiting, r.Done = false, r.Err != nil // as it is when the disk is full
		})
	case !r.waiting:
		quota := pick(s.dice, 1, 10, math.MaxInt)
		if r.waiting = true; s.IntN(40) < s.mishaps {
			s.failOneSync()
		}
		r.thread.Post(func() { r.replay.Step(quota, r.report) })
	}
}

func (s *simulation) stopReplay() {
	if r := s.moving; r != nil && !r.Done {
		r.waiting = true
		r.thread.Post(func() {
			if r.waiting = !r.Done; r.waiting {
				r.replay.Stop(context.Canceled, r.report)
			}
		})
	}
}

// changePolicy limits a queue or its graveyard, or lifts the limits.
func (s *simulation) changePolicy(q *account) {
	switch n := s.IntN(5); {
	case n == 0:
		q.hastened = true
		s.setPolicy(q, "message-ttl", int(policyTTL.Milliseconds()))
	case n == 1 && !q.refuses() && !q.atLeastOnce:
		q.shortened = true
		s.setPolicy(q, "max-length", pick(s.dice, 0, 5))
	case n < 4 && q.atLeastOnce:
		q.clogged = true
		s.setPolicy(q.graveyard, "max-length", 2, "overflow", "reject-publish")
	default:
		s.setPolicy(q)
		s.setPolicy(q.graveyard)
	}
}

func (s *simulation) setPolicy(q *account, pairs ...any) {
	vhost := s.topology.Vhost(topology.DefaultVhost)
	var change topology.PolicyChange
	if len(pairs) == 0 {
		change = vhost.DeletePolicy(q.name, false)
	} else if put, err := vhost.PutPolicy(topology.Policy{Name: q.name, Pattern: "^" + q.name + "$", Definition: table(pairs...)}); err != nil {
		s.Fatal(err)
	} else {
		change = put
	}
	for _, changed := range change.Queues {
		s.post(changed, func(at *shard.Shard) { at.Queue(changed).Reconfigure() })
	}
}

// changePermission takes away nothing that clients use, but may have every publish checked.
func (s *simulation) changePermission() {
	pattern := pick(s.dice, ".*", "^[^!]")
	if _, err := s.topology.PutPermission(topology.Permission{
		User: topology.DefaultUser, Vhost: topology.DefaultVhost, Configure: pattern, Write: pattern, Read: pattern,
	}); err != nil {
		s.Fatal(err)
	}
	for _, t := range s.threads {
		t.Post(t.Sessions.Enforce)
	}
}

// oust closes a connection, unless it is on its way to another core.
func (s *simulation) oust(p *peer) {
	t := p.socket.thread
	if t == nil {
		return
	}
	t.Post(func() {
		for _, c := range t.Sessions.Connections() {
			if c.Peer == p.socket.peer {
				p.ousted = true
				p.fallSilent()
				s.doubtOusted()
				t.Sessions.CloseConnection(c.ID, "")
			}
		}
	})
}

// doubtOusted allows for an ousted connection that lacks disk space, whose waiting frames are dropped.
func (s *simulation) doubtOusted() {
	for _, p := range s.peers {
		if p.ousted && s.cramped {
			s.ledger.doubt()
		}
	}
}

// goHome ends all that the operator has begun.
func (s *simulation) goHome() {
	s.stopReplay()
	for _, q := range s.accounts {
		s.setPolicy(q)
	}
	if s.exchangeAll(); s.peeking != nil {
		s.post(s.peeking.Queue, func(*shard.Shard) { s.peeking.Stop() })
	}
}
