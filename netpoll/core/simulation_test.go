package core_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
)

var (
	seeds     = flag.Uint64("seeds", 60, "how many simulations to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first simulation")
)

const (
	movesPerSeed = 3000
	maxPeers     = 5
)

func TestSimulation(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("repeat with -run TestSimulation -first-seed %d -seeds 1", seed)
				}
			})
			s := newSimulation(t, seed)
			for range movesPerSeed {
				s.move()
			}
			s.finish()
		})
	}
}

// simulation runs random clients against a broker, in an order that only its seed decides.
type simulation struct {
	*broker
	dice
	ledger *ledger

	accounts  []*account
	sources   []*account // those that clients publish to
	fanned    []*account // those bound to the fanout
	scratches map[string]existence

	persistentQuarters int  // of the messages
	mishaps            int  // how often they happen, in a thousand moves
	faulty             bool // errors have been injected since the last quiesce

	inspector  *client
	peers      []*peer
	paces      []int // by core: it takes one in so many of its turns
	diskPace   int
	serial     int
	deliveries int
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{dice: dice{rand.New(rand.NewPCG(seed, 0))}, scratches: make(map[string]existence)}
	s.broker = newBroker(t, s.configure)
	s.messageTime.now = timerwheel.Tick
	s.ledger, s.inspector = &ledger{TB: t, clock: &s.messageTime}, s.connect(0)
	s.persistentQuarters, s.mishaps = pick(s.dice, 0, 2, 3, 4, 4), pick(s.dice, 0, 1, 2, 5)
	for i := range 1 + s.IntN(4) {
		source := &account{queueRules: randomRules(s.dice, fmt.Sprint("queue-", seed, "-", i))}
		source.graveyard = &account{queueRules: queueRules{name: "dead-" + source.name, ttl: forever, autoAcks: source.autoAcks}, source: source}
		s.sources, s.accounts = append(s.sources, source), append(s.accounts, source, source.graveyard)
		s.inspector.do(source.declaration(), source.graveyard.declaration())
		if i == 0 || !s.oneIn(3) {
			s.fanned = append(s.fanned, source)
			s.inspector.do(&frame.QueueBind{Queue: source.name, Exchange: fanout})
		}
	}
	return s
}

// configure chooses the settings of one run. Most are tiny, so that what is rare in earnest happens all the time.
func (s *simulation) configure(b *broker) {
	b.cores, b.floor = 1+s.IntN(coreCount), spaceFloor
	b.memory = pick(s.dice, 4<<10, 64<<10, 64<<10, 512<<10, 256<<20)
	b.logFileSize = pick[int64](s.dice, 1, 1<<10, 16<<10, 1<<20)
	s.paces, s.diskPace = nil, pick(s.dice, 1, 1, 3)
	for range b.cores {
		s.paces = append(s.paces, pick(s.dice, 1, 1, 2, 10))
	}
}

func (s *simulation) nextSerial() int {
	s.serial++
	return s.serial
}

// move lets one party do one thing.
func (s *simulation) move() {
	if s.IntN(1000) < s.mishaps {
		s.mishap()
	}
	if s.oneIn(s.diskPace) {
		s.advanceSomeJob()
	}
	if len(s.peers) == 0 || len(s.peers) < maxPeers && s.oneIn(30) {
		s.peers = append(s.peers, s.newPeer())
	}
	switch p, n := pick(s.dice, s.peers...), s.IntN(1000); {
	case n < 450:
		s.stepSomeCore()
	case n < 650:
		pick(s.dice, p.actors...).act()
	case n < 880:
		p.transmit(s.amount())
	case n < 900:
		p.socket.moveTo(s.IntN(s.cores))
	case n < 975:
		p.socket.allow(pick(s.dice, 0, s.amount(), s.amount(), unlimited))
	case n < 987:
		// In whole ticks, so that a deadline that has passed is also a timer that is due.
		s.messageTime.now += pick(s.dice, time.Millisecond, 300*time.Millisecond, time.Second).Truncate(timerwheel.Tick)
	case n < 994:
		s.quiesce()
		s.checkNothingStuck()
	case p.leaving:
	case n < 996:
		p.close()
	default:
		p.drop()
	}
}

func (s *simulation) stepSomeCore() {
	if i := s.IntN(s.cores); s.oneIn(s.paces[i]) && s.threads[i].step() {
		s.receive()
	}
}

func (s *simulation) advanceSomeJob() {
	if len(s.jobs) > 0 {
		s.advanceJob(s.IntN(len(s.jobs)))
	}
}

// amount returns a number of bytes for the network to carry.
func (s *simulation) amount() int { return 1 + s.IntN(pick(s.dice, 10, 300, 10_000, 1<<20)) }

func (s *simulation) receive() {
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool {
		p.receive()
		return p.socket.closed
	})
}

// quiesce ends all hardship, and leaves the broker with nothing to do.
func (s *simulation) quiesce() {
	s.heal()
	s.exchangeAll()
	s.ledger.quiet()
}

// exchangeAll lets the network carry everything, until neither side has more to say.
func (s *simulation) exchangeAll() {
	for range patience {
		for _, p := range s.peers {
			p.transmit(unlimited)
			p.socket.allow(unlimited)
		}
		stepped := s.finishJobs()
		for _, i := range s.Perm(s.cores) {
			stepped = s.threads[i].step() || stepped
			s.receive()
		}
		if !stepped {
			return
		}
	}
	s.Fatal("the cores never go quiet")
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
		}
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

// finish sends the clients away, drains the queues, and balances the books.
func (s *simulation) finish() {
	if s.mishaps > 0 && s.oneIn(2) {
		s.mishap()
	}
	s.heal()
	for _, p := range s.peers {
		if !p.leaving {
			p.close()
		}
	}
	s.quiesce()
	s.checkNothingStuck()
	for _, q := range s.accounts { // each before its graveyard
		s.drain(q)
	}
	for _, q := range s.accounts {
		s.ledger.audit(q)
	}
	for _, name := range slices.Sorted(maps.Keys(s.scratches)) {
		s.inspector.do(&frame.QueueDelete{Queue: name})
	}
	if segments := s.files("segment-"); len(segments) > 0 {
		s.Fatalf("the queues are empty, but there are still %v", segments)
	}
	s.inspector.leave()
	s.checkNothingLent()
	s.stop()
}

func (s *simulation) drain(q *account) {
	order, level, uncounted := reader{}, q.maxPriority, s.recount(q)
	for _, r := range s.inspector.do(&frame.BasicConsume{Queue: q.name, ConsumerTag: q.name, NoAck: true, NoWait: true}) {
		e, redelivered := s.ledger.identify(q, r), r.method.(*frame.BasicDeliver).Redelivered
		s.ledger.checkHistory(e, r, redelivered)
		s.ledger.deliver(e, order, redelivered)
		if min(int(e.priority), q.maxPriority) > level {
			s.Fatalf("%v came after one of the lower priority %d", e, level)
		}
		level, uncounted = min(int(e.priority), level), uncounted-1
		if !q.quorum { // with nobody else about, requeued messages must be found in their old places
			s.ledger.checkOrder(e, order)
		}
		s.ledger.finish(e, acknowledged)
	}
	s.inspector.do(&frame.BasicCancel{ConsumerTag: q.name})
	if uncounted -= s.recount(q); uncounted != 0 || s.inspector.length(q.name) != 0 {
		s.Fatalf("the length of %s was %d more than it had", q.name, uncounted)
	}
}

// recount includes the graveyard, since messages that had expired behind the head go there in a drain.
func (s *simulation) recount(q *account) int {
	if q.graveyard == nil {
		return s.inspector.length(q.name)
	}
	return s.inspector.length(q.name) + s.inspector.length(q.graveyard.name)
}
