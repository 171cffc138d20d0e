// Package netpoll drives one core's loop from gnet's poller, and gives it non-blocking sockets.
// It knows nothing of AMQP.
//
// It uses gnet's poller and not its engine, which can neither stop reading a socket nor bound
// what it buffers for one. Sockets are registered once, edge-triggered: an event only marks one
// as ready, so pausing is simply not reading, and a stale event is harmless. A socket leaves its
// poller only to change cores, or to be read by timer.
package netpoll

import (
	"errors"
	"sync/atomic"
	"time"

	gneterrors "github.com/panjf2000/gnet/v2/pkg/errors"
	gnet "github.com/panjf2000/gnet/v2/pkg/netpoll"
)

// Loop is the work that a Poller drives.
type Loop interface {
	// Step does a bounded round of work, and reports whether it is worth staying awake for more.
	Step() (lively bool)
	// Pending reports whether work is left. It must see whatever another thread did before calling Wake.
	Pending() bool
	// UntilTimer returns how long the loop may sleep if nothing happens.
	UntilTimer() time.Duration
}

// Poller runs a Loop. Only Wake and Stop may be called from other goroutines.
//
// The round is run by a level-triggered doorbell. While that stays rung the poller does not
// sleep, but calls the round once for each poll of the sockets.
type Poller struct {
	events  *gnet.Poller
	bell    doorbell
	alarm   alarm
	sockets map[int]*Socket
	loop    Loop

	origin   time.Time
	rung     bool          // the doorbell is known to be ringing
	alarmAt  time.Duration // since origin, or 0
	vigil    vigil
	ended    time.Duration   // when the last round did
	stale    bool            // it was long, so there may be events that the next should see
	dozing   bool            // doze is among gnet's tasks
	doze     func(any) error // blocks until there are events
	asleep   atomic.Bool
	stopping atomic.Bool
}

// Open returns a poller that is not yet running.
func Open() (_ *Poller, err error) {
	p := &Poller{sockets: make(map[int]*Socket), origin: time.Now()}
	p.asleep.Store(true)
	if p.events, err = gnet.OpenPoller(); err != nil {
		return nil, err
	}
	block := blocker(p.events)
	p.doze = func(any) error {
		p.dozing = false
		block()
		return nil
	}
	if p.bell, err = openDoorbell(p.events); err != nil {
		return nil, errors.Join(err, p.events.Close())
	}
	if p.alarm, err = openAlarm(p); err != nil {
		return nil, errors.Join(err, p.bell.close(), p.events.Close())
	}
	return p, nil
}

// Run drives the loop until Stop.
func (p *Poller) Run(loop Loop) error {
	p.loop = loop
	if err := p.events.Polling(p.handle); !errors.Is(err, gneterrors.ErrEngineShutdown) {
		return err
	}
	return nil
}

// Wake makes sure that the loop takes another Step. It makes a system call only if the poller sleeps.
func (p *Poller) Wake() {
	if p.asleep.Load() && p.asleep.CompareAndSwap(true, false) {
		p.bell.ring()
	}
}

// Stop makes Run return.
func (p *Poller) Stop() {
	p.stopping.Store(true)
	p.Wake()
}

// Close frees the poller and closes its sockets, once Run has returned and nobody can call Wake.
func (p *Poller) Close() error {
	for _, s := range p.sockets {
		s.Close()
	}
	return errors.Join(p.alarm.close(), p.bell.close(), p.events.Close())
}

func (p *Poller) handle(fd int, event gnet.IOEvent, flags gnet.IOFlags) error {
	if fd == p.bell.fd() {
		// The doorbell mostly comes before the sockets of the same poll.
		if p.rung = true; p.stale {
			p.stale = false
		} else {
			p.round()
		}
	} else {
		if s := p.sockets[fd]; s != nil {
			s.mark(event, flags)
		}
		// The first event after a sleep does not wait for the doorbell.
		if !p.rung {
			p.asleep.Store(false)
			p.round()
		}
	}
	if p.stopping.Load() {
		return gneterrors.ErrEngineShutdown
	}
	return nil
}

func (p *Poller) round() {
	lively := p.loop.Step()
	now := time.Since(p.origin)
	const long = 100 * time.Microsecond
	p.ended, p.stale = now, p.rung && now-p.ended > long
	switch awake := p.vigil.keep(now, lively); {
	case !awake && !p.loop.Pending():
		p.sleep(now)
	case !p.rung:
		p.rung = true
		p.bell.ring()
	case awake && !lively:
		yield() // the peer that it waits for may need this processor
	}
}

// sleep announces itself and then looks again, so that a Wake either sees the announcement or
// comes after work that Pending sees.
func (p *Poller) sleep(now time.Duration) {
	if p.rung {
		p.rung, p.stale = false, false
		p.bell.silence()
	}
	p.setAlarm(now)
	p.asleep.Store(true)
	if p.loop.Pending() {
		p.Wake()
	} else if !p.dozing {
		// A task runs once all the events that gnet holds have been handled. If it cannot, gnet sleeps.
		p.dozing = true
		_ = p.events.Trigger(0, p.doze, nil)
	}
}

// setAlarm leaves alone an alarm that is early, which costs one needless round instead of
// a system call for every sleep.
func (p *Poller) setAlarm(now time.Duration) {
	const longest, slack = 24 * time.Hour, 20 * time.Microsecond
	wait := max(1, min(p.loop.UntilTimer(), longest))
	if p.alarmAt <= now || now+wait+slack < p.alarmAt {
		p.alarmAt = now + wait
		p.alarm.set(wait)
	}
}
