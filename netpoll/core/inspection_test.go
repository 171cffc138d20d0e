package core_test

import (
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

const (
	fleeting      = "fleeting"
	fleetingLasts = 2 * time.Second
)

// inspect checks a broker that has nothing to do.
func (s *simulation) inspect() {
	s.checkNothingStuck()
	s.checkTotals()
	s.checkFleeting()
	if s.oneIn(2) {
		s.checkDelays()
	}
	switch q := pick(s.dice, s.accounts...); s.IntN(6) {
	case 0:
		s.takeStock(q)
	case 1:
		s.purge(q)
	}
}

func (s *simulation) checkNothingStuck() {
	for _, p := range s.peers {
		if p.leaving || p.socket.in.Len() > 0 {
			s.Fatalf("a connection is stuck (leaving: %t, unread: %d)", p.leaving, p.socket.in.Len())
		}
		for _, a := range p.actors {
			if len(a.expected)+len(a.published) > 0 {
				s.Fatalf("channel %d waits for %d answers and %d confirms", a.serial, len(a.expected), len(a.published))
			}
			if len(a.unreturned) > 0 || slices.ContainsFunc(a.awaited, func(m *message) bool { return m.accepted }) {
				s.Fatalf("channel %d waits for %d returns and %d direct replies", a.serial, len(a.unreturned), len(a.awaited))
			}
		}
	}
	if s.peeking != nil && s.peeking.waiting || s.moving != nil && s.moving.waiting {
		s.Fatal("a step of a peek or a replay never ends")
	}
	for _, q := range s.accounts {
		before, ready := s.deliveries, s.inspector.length(q.name)
		if s.receive(); s.deliveries != before {
			s.Fatalf("%s delivered only once it was looked at", q.name)
		}
		if ready > 0 && s.wanted(q) {
			s.Fatalf("%s keeps %d messages from a consumer that has room", q.name, ready)
		}
	}
}

// wanted reports whether a consumer is sure to be able to take a message from the queue.
func (s *simulation) wanted(q *account) bool {
	var room []bool
	for _, p := range s.peers {
		for _, a := range p.actors {
			for _, c := range a.subscriptions {
				if c.from == q && !c.ended {
					room = append(room, a.hasRoom(c))
				}
			}
		}
	}
	return slices.Contains(room, true) && (!q.singleActive || !slices.Contains(room, false))
}

// checkTotals compares the running totals with a recount, and that with what the clients know.
func (s *simulation) checkTotals() {
	type counts struct{ connections, channels, queues, consumers, ready, unacked int64 }
	recount, held, consumers := counts{connections: 1, channels: 1}, map[string]int64{}, map[string]int{}
	for _, p := range s.peers {
		recount.connections, recount.channels = recount.connections+1, recount.channels+int64(len(p.actors))
		for _, a := range p.actors {
			for _, d := range a.held {
				held[d.account.name]++
			}
			for _, d := range a.settlements {
				held[d.account.name]++
			}
			for _, c := range a.subscriptions {
				if c.tag != "" && !c.ended {
					consumers[c.from.name]++
				}
			}
		}
	}
	for _, q := range s.accounts {
		if got := s.stats(q.name); got.Unacked != held[q.name] || got.Consumers != consumers[q.name] {
			s.Fatalf("%s counts %d unacknowledged and %d consumers, want %d and %d", q.name, got.Unacked, got.Consumers, held[q.name], consumers[q.name])
		}
	}
	for _, name := range s.queueNames() {
		q := s.stats(name)
		recount.queues, recount.consumers = recount.queues+1, recount.consumers+int64(q.Consumers)
		recount.ready, recount.unacked = recount.ready+q.Ready, recount.unacked+q.Unacked
	}
	t := s.queueTotals()
	got := counts{0, 0, t.Queues, t.Consumers, t.Ready, t.Unacked}
	for _, core := range s.threads {
		t := core.Sessions.Totals()
		got.connections, got.channels = got.connections+t.Connections, got.channels+t.Channels
	}
	if got != recount {
		s.Fatalf("the totals are %+v, and a recount gives %+v", got, recount)
	}
}

func (b *broker) queueTotals() (sum queue.Totals) {
	for _, t := range b.threads {
		sum.Add(new(t.Shard.Totals()))
	}
	return sum
}

// queueNames returns those that operators see, in order.
func (b *broker) queueNames() (names []string) {
	for q := range b.topology.Vhost(topology.DefaultVhost).Snapshot().Queues() {
		if !q.Hidden() {
			names = append(names, q.Name)
		}
	}
	slices.Sort(names)
	return names
}

// checkFleeting follows a queue on the fanout that nobody uses, and declares it again once it has expired.
func (s *simulation) checkFleeting() {
	now, exists := s.messageTime.now, s.definition(fleeting) != nil
	if exists && now >= s.fleetingEnd+timerwheel.Tick || !exists && now < s.fleetingEnd {
		s.Fatalf("at %v, the queue that expires at %v exists: %t", now, s.fleetingEnd, exists)
	}
	if exists {
		s.peek(fleeting, 0, 1) // which is no use
	} else if s.oneIn(2) {
		s.fleetingEnd = now + fleetingLasts
		s.inspector.declare(fleeting, table("x-expires", int(fleetingLasts.Milliseconds())))
		s.inspector.do(&frame.QueueBind{Queue: fleeting, Exchange: fanout})
	}
}
