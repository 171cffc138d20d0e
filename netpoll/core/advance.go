package core

import (
	"runtime"
	"sync"
	"time"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/timerwheel"
)

const (
	// loanLength is how long Advance keeps the cores from their pollers at a time.
	loanLength = time.Millisecond
	// strides is how many steps cover the rest of the way once Limits.Steps have been taken.
	strides = 1000
)

// Limits end an Advance over timers that set each other without end.
type Limits struct {
	// Steps is how many deadlines it stops at. It covers the rest of the way in strides.
	Steps int
	// Patience is the real time after which it jumps to the end, and waits for nothing.
	Patience time.Duration
}

// Outcome says how an Advance went.
type Outcome uint8

// The outcomes.
const (
	// Exact says that every timer fired at its deadline.
	Exact Outcome = iota
	// Late says that all have fired, but those after Limits.Steps up to a stride late.
	Late
	// Unfinished says that the cores were still at work after Limits.Patience.
	Unfinished
)

// Advance moves the clock of the group's shards on to end, from one deadline to the next, and lets all
// that follows from each happen before it goes on. What clients wrote before the call takes effect
// before the clock moves, and what they write during it waits until it returns.
//
// The group may have the cores of several brokers. None may stop, or be in another Advance, meanwhile.
func (g Group) Advance(clock *shard.ManualClock, end time.Duration, limits Limits) (outcome Outcome) {
	defer g.holdSessions()()
	a := &advance{cores: g, clock: clock, end: end, steps: limits.Steps}
	giveUp := time.Now().Add(limits.Patience)
	g.borrow(func() {
		for _, c := range g {
			a.pauses = append(a.pauses, c.Sessions.Pause())
		}
	})
	for done := false; !done; runtime.Gosched() {
		g.borrow(func() {
			if done = a.catchUp() && a.travel(); !done && time.Now().After(giveUp) {
				clock.Set(end)
				done, a.outcome = true, Unfinished
			}
			if done {
				for _, p := range a.pauses {
					p.End()
				}
			}
		})
	}
	return a.outcome
}

// borrow parks every core and calls f, to which they all belong meanwhile. That is how to see
// that all are quiet at once, and it spares a wake-up for each hop and each deadline.
func (g Group) borrow(f func()) {
	var parked sync.WaitGroup
	returned := make(chan struct{})
	defer close(returned)
	parked.Add(len(g))
	for _, c := range g {
		c.Post(func() {
			parked.Done()
			<-returned
		})
	}
	parked.Wait()
	f()
}

// awaitPost runs the next function of a borrowed core's inbox, if one comes soon.
func (c *Core) awaitPost() {
	select {
	case f := <-c.inbox:
		c.posted.Add(-1)
		f()
	case <-time.After(loanLength):
	}
}

// advance is an Advance under way. Its methods need the cores borrowed.
type advance struct {
	cores    Group
	pauses   []*session.Pause
	caughtUp bool

	clock   *shard.ManualClock
	end     time.Duration
	steps   int // that are left
	stride  time.Duration
	outcome Outcome
}

// catchUp reports whether all that clients had written has been read, or never will be by itself:
// a publisher that is blocked must not block the clock.
func (a *advance) catchUp() bool {
	if !a.caughtUp {
		// In this order, since a connection that waits for work under way reads again once that is done.
		busy, onDisk := a.round()
		a.caughtUp = true
		for _, p := range a.pauses {
			if reading, waiting := p.CatchUp(); reading || waiting && (busy || onDisk != nil) {
				a.caughtUp = false
			}
		}
	}
	return a.caughtUp
}

// travel goes on for one loan, and reports whether all is quiet at the end.
func (a *advance) travel() (arrived bool) {
	for _, p := range a.pauses {
		p.StopAll()
	}
	for start := time.Now(); time.Since(start) < loanLength; {
		if busy, onDisk := a.round(); busy {
			continue
		} else if onDisk != nil {
			onDisk.awaitPost() // which is how the disk answers
			continue
		}
		next := timerwheel.Never
		for _, c := range a.cores {
			next = min(next, c.Shard.Hasten())
		}
		switch now := a.clock.Now(); {
		case next <= now:
		case now == a.end:
			return true
		default:
			a.step(now, next)
		}
	}
	return false
}

func (a *advance) step(now, next time.Duration) {
	if a.steps--; a.steps == 0 {
		a.stride = (a.end - now) / strides
	}
	to := min(max(next, now+a.stride), a.end)
	if to > next {
		a.outcome = Late
	}
	a.clock.Set(to)
}

// round gives each core a round. It reports whether any did or has work, and returns one that waits for the disk, or nil.
func (a *advance) round() (busy bool, onDisk *Core) {
	for _, c := range a.cores {
		busy = c.round() || busy
	}
	for _, c := range a.cores {
		busy = busy || c.Sessions.Pending() || c.Shard.Pending()
		if !c.Shard.Disk.Idle() {
			onDisk = c
		}
	}
	return busy, onDisk
}
