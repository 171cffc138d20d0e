package core_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
)

var (
	seeds     = flag.Uint64("seeds", 12, "how many simulations to run")
	firstSeed = flag.Uint64("first-seed", 1, "the seed of the first simulation")
)

const (
	movesPerSeed = 3000
	maxPeers     = 5
)

func TestSimulation(t *testing.T) {
	var total tally
	eachSeed(t, *seeds, func(t *testing.T, seed uint64) {
		one := simulate(t, seed)
		total.moves, total.messages = total.moves+one.moves, total.messages+one.messages
		total.deliveries, total.restarts = total.deliveries+one.deliveries, total.restarts+one.restarts
	})
	t.Logf("%d moves, %d messages, %d deliveries, %d restarts", total.moves, total.messages, total.deliveries, total.restarts)
}

func TestSeedRepeatsExactly(t *testing.T) {
	eachSeed(t, max(1, *seeds/8), func(t *testing.T, seed uint64) {
		if first, second := simulate(t, seed), simulate(t, seed); first != second {
			t.Errorf("one run gave %+v, and the next %+v", first, second)
		}
	})
}

func eachSeed(t *testing.T, count uint64, run func(*testing.T, uint64)) {
	test := t.Name()
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Cleanup(func() {
				if t.Failed() {
					t.Logf("repeat with -run %s -first-seed %d -seeds 1", test, seed)
				}
			})
			run(t, seed)
		})
	}
}

// tally is what a simulation has done.
type tally struct {
	moves, messages, deliveries, restarts int
	trace                                 uint64 // a hash of what clients heard, and when
}

func simulate(t *testing.T, seed uint64) tally {
	s := newSimulation(t, seed)
	for ; s.moves < movesPerSeed; s.moves++ {
		s.move()
	}
	s.balanceBooks()
	s.messages = len(s.ledger.messages)
	return s.tally
}

// simulation runs random clients against a broker, in an order that only its seed decides.
type simulation struct {
	*broker
	dice
	tally
	operator
	ledger *ledger

	accounts  []*account // those that clients consume from
	witness   *account   // keeps all that the delayed exchange lets go
	sources   []*account // those that clients publish to
	fanned    []*account // those bound to the fanout
	scratches map[string]existence

	persistentQuarters int // of the messages
	mishaps            int // how often they happen, in a thousand moves
	delaying           bool
	promised           bool // that a removal is on disk, which makes now the time for a crash
	faulty, cramped    bool // errors have been injected, or the disk made small, since the last quiesce

	inspector *client
	peers     []*peer
	paces     []int // by core: it takes one in so many of its turns
	diskPace  int
	serial    int
}

func newSimulation(t *testing.T, seed uint64) *simulation {
	s := &simulation{dice: dice{rand.New(rand.NewPCG(seed, 0))}, scratches: make(map[string]existence)}
	s.broker = newBroker(t, s.configure)
	s.messageTime.now = timerwheel.Tick
	s.ledger, s.inspector = &ledger{TB: t, clock: &s.messageTime}, s.connect(0)
	s.persistentQuarters, s.mishaps = pick(s.dice, 0, 2, 3, 4, 4), pick(s.dice, 0, 1, 2, 5)
	s.delaying, s.witness = s.oneIn(2), &account{queueRules: queueRules{name: fmt.Sprint("witness-", seed), ttl: forever}}
	s.inspector.do(s.witness.declaration(),
		&frame.ExchangeDeclare{Exchange: later, Type: "x-delayed-message", Durable: true, Arguments: table("x-delayed-type", "topic")},
		&frame.QueueBind{Queue: s.witness.name, Exchange: later, RoutingKey: "#"})
	for i := range 1 + s.IntN(4) {
		s.addSource(fmt.Sprint("queue-", seed, "-", i))
	}
	return s
}

func (s *simulation) addSource(name string) {
	source := &account{queueRules: randomRules(s.dice, name)}
	graveyard := &account{queueRules: queueRules{name: "dead-" + name, ttl: forever, autoAcks: source.autoAcks}, source: source}
	if source.quorum && s.oneIn(2) {
		graveyard.quorum, graveyard.deliveryLimit = true, movesPerSeed
	}
	haven := &account{queueRules: queueRules{name: "haven-" + name, ttl: forever, maxLength: pick(s.dice, 0, 3), overflow: "reject-publish"}, source: graveyard}
	source.graveyard, graveyard.haven = graveyard, haven
	s.sources, s.accounts = append(s.sources, source), append(s.accounts, source, graveyard)
	s.inspector.do(source.declaration(), graveyard.declaration(), haven.declaration())
	if len(s.fanned) == 0 || !s.oneIn(3) {
		s.fanned = append(s.fanned, source)
		s.inspector.do(&frame.QueueBind{Queue: name, Exchange: fanout})
	}
	if source.takesDelays() {
		s.inspector.do(&frame.QueueBind{Queue: name, Exchange: later, RoutingKey: name})
	}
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
	} else if s.promised && s.mishaps > 0 && s.oneIn(2) {
		s.restart(false)
	}
	s.promised = false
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
	case n < 850:
		p.transmit(s.amount())
	case n < 880:
		s.work()
	case n < 900:
		p.socket.moveTo(s.IntN(s.cores))
	case n < 975:
		p.socket.allow(pick(s.dice, 0, s.amount(), s.amount(), unlimited))
	case n < 987:
		// In whole ticks, so that a deadline that has passed is also a timer that is due.
		s.messageTime.now += pick(s.dice, time.Millisecond, 300*time.Millisecond, time.Second).Truncate(timerwheel.Tick)
	case n < 994:
		s.quiesce()
		s.inspect()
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
	for _, p := range s.peers {
		p.receive()
	}
	s.peers = slices.DeleteFunc(s.peers, func(p *peer) bool { return p.socket.closed })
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
