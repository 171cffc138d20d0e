package core_test

import (
	"errors"
	"strings"
	"syscall"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/store/storetest"
)

const (
	spaceFloor = 1 << 20
	roomyDisk  = 1 << 40
	// shutdownStep is the one of core.StopSteps that closes the connections.
	shutdownStep   = 2
	replayPatience = 1000
)

// existence is what the broker's answers have promised about a queue, should it restart.
type existence int

const (
	mayExist existence = iota
	mustExist
	mustNotExist
)

// mishap does to the broker one of the things that happen to brokers.
func (s *simulation) mishap() {
	switch n := s.IntN(10); {
	case n < 3:
		s.crashSoon()
	case n < 6:
		s.stopAndStart()
	case n < 9:
		s.injectErrors()
	default:
		s.resizeDisk(0)
	}
}

func (s *simulation) resizeDisk(size int64) {
	s.disk.Resize(size)
	s.cramped = size < roomyDisk
	s.doubtOusted()
	t := s.threads[0]
	t.Post(t.Shard.Disk.CheckSpace)
}

// injectErrors makes some operations fail. The broker must hide from clients those that only concern writing a segment.
func (s *simulation) injectErrors() {
	prefix, rate := pick(s.dice, "segment-", "segment-", "log-", ""), pick(s.dice, 2, 10, 50)
	only := pick(s.dice, "", "", storetest.Create, storetest.Write, storetest.Sync)
	left := pick(s.dice, 1, unlimited) // after a single one, the other shards' logs go on
	s.faulty = true
	s.disk.Inject(func(op storetest.Op, name string) error {
		// A segment that cannot be removed would stay until the next start.
		segment := strings.HasPrefix(name, "segment-")
		if !strings.HasPrefix(name, prefix) || only != "" && op != only || segment && op == storetest.Remove || left == 0 || !s.oneIn(rate) {
			return nil
		}
		left--
		if reading := op == storetest.Open || op == storetest.Read; reading || !segment && op != storetest.Create {
			s.ledger.trouble()
		}
		return pick(s.dice, syscall.EIO, syscall.ENOSPC)
	})
}

// failOneSync ends one shard's log, while the others go on.
func (s *simulation) failOneSync() {
	failed := false
	s.faulty = true
	s.disk.Inject(func(op storetest.Op, name string) error {
		if failed || op != storetest.Sync || !strings.HasPrefix(name, "log-") {
			return nil
		}
		failed = true
		s.ledger.trouble()
		return syscall.EIO
	})
}

// heal ends errors and lack of space, and gives the broker the time to notice.
func (s *simulation) heal() {
	s.disk.Inject(nil)
	if s.exchangeAll(); s.cramped { // only then, since news from the disk would wake what is stuck
		s.resizeDisk(roomyDisk)
		s.exchangeAll()
	}
	if s.faulty {
		s.faulty = false
		s.messageTime.now += 2 * time.Second
	}
	s.connectionTime.now += time.Second / 4
	if s.exchangeAll(); s.failure != nil {
		pick(s.dice, s.crashSoon, s.stopAndStart)()
		s.heal()
	}
}

// turn moves the broker on a little, and reports whether it is still running.
func (s *simulation) turn() bool {
	if s.advanceSomeJob(); s.disk.Stopped() {
		return false
	}
	s.stepSomeCore()
	return true
}

// crashSoon ends the process within a few disk operations, which may be in the middle of a job.
func (s *simulation) crashSoon() {
	s.disk.StopAfter(s.IntN(12))
	for range s.IntN(40) {
		if !s.turn() {
			break
		}
	}
	s.restart(false)
}

// stopAndStart stops the broker by the book, unless it crashes on the way.
func (s *simulation) stopAndStart() {
	s.inspector.socket.reset()
	// The management API stops first, but does not wait long for a replay.
	s.stopReplay()
	for turns := 0; s.moving != nil && s.moving.waiting; turns++ {
		if turns == replayPatience || !s.turn() {
			s.ledger.doubt()
			break
		}
	}
	if s.oneIn(4) {
		s.disk.StopAfter(s.IntN(60))
	}
	for _, p := range s.peers {
		p.socket.allow(unlimited)
	}
	ended := s.stopWith(func(step int, t *thread) {
		for _, p := range s.peers {
			if step == shutdownStep && p.socket.thread == t {
				p.fallSilent()
			}
		}
	}, s.turn)
	if !ended {
		s.restart(false)
		return
	}
	err := s.store.Close()
	if err != nil && !s.ledger.troubled && !s.faulty && !errors.Is(err, storetest.ErrStopped) {
		s.Fatalf("cannot stop: %v", err)
	}
	if open := s.disk.OpenFiles(); open > 0 {
		s.Fatalf("the stop left %d files open", open)
	}
	s.restart(err == nil)
}

// restart ends the process, and starts others with new settings until one has recovered.
func (s *simulation) restart(clean bool) {
	for _, p := range s.peers {
		p.startLeaving()
		for _, a := range p.actors {
			a.leave(true)
		}
	}
	s.peers, s.faulty, s.peeking, s.moving = nil, false, nil, nil
	s.restarts++
	for {
		if s.ledger.restart(clean); s.oneIn(3) {
			s.disk.Kill()
		} else {
			s.disk.PowerCut(s.Rand)
		}
		s.messageTime.now += pick(s.dice, 0, 0, 2*time.Second)
		if s.configure(s.broker); s.oneIn(3) {
			s.disk.StopAfter(s.IntN(50))
		}
		err := s.start()
		if err == nil {
			break
		}
		if clean = false; !errors.Is(err, storetest.ErrStopped) {
			s.Fatalf("cannot start: %v", err)
		}
	}
	s.disk.StopAfter(-1)
	if s.definition(fleeting) != nil {
		s.fleetingEnd = s.messageTime.now + fleetingLasts
	}
	s.checkDefinitions()
	s.redeclareTransient()
}

func (s *simulation) checkDefinitions() {
	for _, q := range s.accounts {
		if exists := s.definition(q.name) != nil; exists == q.transient {
			s.Fatalf("after a restart, %s (transient: %t) exists: %t", q.name, q.transient, exists)
		}
	}
	for name, promise := range s.scratches {
		if exists := s.definition(name) != nil; exists && promise == mustNotExist || !exists && promise == mustExist {
			s.Fatalf("after a restart, and against the broker's word, %s exists: %t", name, exists)
		}
	}
}

func (s *simulation) redeclareTransient() {
	s.inspector = s.connect(0)
	for _, q := range s.sources {
		if q.transient {
			s.inspector.do(q.declaration())
		}
	}
	for _, q := range s.fanned {
		if q.transient {
			s.inspector.do(&frame.QueueBind{Queue: q.name, Exchange: fanout})
		}
	}
}
