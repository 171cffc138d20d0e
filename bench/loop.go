package bench

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"github.com/warrenmq/warren/bench/internal/wire"
)

const (
	// readSize leaves room for a large read behind the largest partial frame.
	readSize = 2 * wire.MaxFrameSize
	// choreInterval is how often a loop looks at cancellation, deadlines and stalls.
	choreInterval = 50 * time.Millisecond
	// beatInterval is how often it looks at heartbeats, which are at least twice as far apart.
	beatInterval = 250 * time.Millisecond
	// spinTime is how long after its last input a spinning loop stays awake.
	spinTime = time.Millisecond
)

// client is a publisher, a consumer or a purger.
type client interface {
	// receive handles the whole frames that start b, which was read at now, and returns the rest.
	receive(b []byte, now time.Duration) (rest []byte, _ error)
}

// link is a client's place in its loop.
type link struct {
	client
	crew *crew
}

// loop drives the connections of some groups from one thread, and owns all their state.
type loop struct {
	*phase
	// shares starts with the loop's part of its phase. Any others are the neighbours'.
	shares    []*share
	conns     []*wire.Conn
	links     []link // by the index of their connection
	crews     []*crew
	consumers []*consumer
	// latecomers are the consumers that begin with the clock.
	latecomers []*consumer
	purger     *purger // or nil

	poller                *wire.Poller
	buf                   []byte
	awake                 []*crew // those that may be able to publish
	cpuAtStart, lastInput time.Duration
	nextChores, nextBeats time.Duration
}

func (l *loop) run(ctx context.Context) (err error) {
	runtime.LockOSThread() // the thread's clock measures the loop's cost
	defer runtime.UnlockOSThread()
	if l.poller, err = wire.NewPoller(l.conns); err != nil {
		return err
	}
	defer l.poller.Close()
	l.buf = make([]byte, readSize)
	for _, c := range l.latecomers {
		c.begin()
	}
	for _, c := range l.crews {
		l.wake(c)
	}

	l.cpuAtStart = l.cpuTime()
	err = l.serve(ctx, l.done)
	for _, s := range l.shares {
		l.end(s)
	}
	if err = cmp.Or(err, l.leave()); err != nil {
		return err
	}
	return l.shutdown(ctx)
}

// done ends each share that has nothing left to do, and reports whether all have ended.
func (l *loop) done() bool {
	done := l.purger == nil || l.purger.answered
	for _, s := range l.shares {
		if s.publishing > 0 || s.outstanding() > 0 {
			done = false
		} else {
			l.end(s)
		}
	}
	return done
}

// end stops a share's clocks, if they still run. The loop may go on for long, for a neighbour with a TTL.
func (l *loop) end(s *share) {
	if s.elapsed == 0 {
		s.end(l.now())
		s.busy = (l.cpuTime() - l.cpuAtStart).Seconds() / s.elapsed.Seconds()
	}
}

// shutdown cancels the consumers before it closes, to bring out any duplicates still on their way.
func (l *loop) shutdown(ctx context.Context) error {
	for _, c := range l.consumers {
		c.cancel()
	}
	limit := l.now() + l.dialer.Timeout
	waiting := func(c *consumer) bool { return !c.cancelled }
	err := l.serve(ctx, func() bool { return !slices.ContainsFunc(l.consumers, waiting) || l.now() > limit })
	if err == nil && slices.ContainsFunc(l.consumers, waiting) {
		err = fmt.Errorf("the broker did not stop delivering within %v", l.dialer.Timeout)
	}
	for i := 0; err == nil && i < len(l.conns); i++ {
		err = l.conns[i].Shutdown(ctx)
	}
	return err
}

func (l *loop) cpuTime() time.Duration {
	if l.dialer.Address.Secure() {
		return ownCPU(unix.CLOCK_PROCESS_CPUTIME_ID) // encryption runs on other threads
	}
	return ownCPU(unix.CLOCK_THREAD_CPUTIME_ID)
}

// serve publishes and reads in turn until done.
func (l *loop) serve(ctx context.Context, done func() bool) error {
	for {
		now := l.now()
		if now >= l.nextChores {
			if err := l.chores(ctx, now); err != nil {
				return err
			}
		}
		next, err := l.publishRound(now)
		if err != nil || done() {
			return err
		}
		ready, err := l.wait(min(next, l.nextChores))
		if err != nil {
			return err
		}
		for _, i := range ready {
			if err := l.transfer(i); err != nil {
				return err
			}
		}
	}
}

func (l *loop) wait(until time.Duration) ([]int, error) {
	now := l.now()
	if !l.w.Spin || now-l.lastInput > spinTime {
		return l.poller.Wait(until - now)
	}
	ready, err := l.poller.Wait(0)
	if len(ready) == 0 {
		wire.Yield() // the broker may be waiting for this CPU
	}
	return ready, err
}

// transfer writes and reads once on a connection that is ready.
func (l *loop) transfer(i int) error {
	conn := l.conns[i]
	conn.Flush()
	b, err := conn.Read(l.buf)
	if err != nil {
		return err
	}
	l.lastInput = l.now()
	if b, err = l.links[i].receive(b, l.lastInput); err != nil {
		return err
	}
	conn.Keep(b)
	l.wake(l.links[i].crew)
	return l.poller.Update(i)
}

func (l *loop) chores(ctx context.Context, now time.Duration) error {
	l.nextChores = now + choreInterval
	for _, c := range l.crews {
		if now >= c.share.deadline {
			l.wake(c)
		}
	}
	if now >= l.nextBeats {
		l.nextBeats = now + beatInterval
		for i, conn := range l.conns {
			conn.Beat(l.start.Add(now))
			if err := l.poller.Update(i); err != nil {
				return err
			}
		}
	}
	for _, s := range l.shares {
		if err := s.watch(now); err != nil {
			return l.explain(err)
		}
	}
	if l.purger != nil {
		if err := l.purger.watch(now); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// explain adds to a stall any reason that the broker gave.
func (l *loop) explain(stall error) error {
	for _, conn := range l.conns {
		if conn.Blocked != "" {
			return fmt.Errorf("%w (it blocked publishers: %s)", stall, conn.Blocked)
		}
	}
	return stall
}
