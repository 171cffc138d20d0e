package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/warrenmq/warren/bench/internal/wire"
)

const (
	// readSize leaves room for a large read behind the largest partial frame.
	readSize = 2 * wire.MaxFrameSize
	// choreInterval is how often a loop looks at cancellation, heartbeats and stalls.
	choreInterval = 50 * time.Millisecond
	// spinTime is how long after its last input a spinning loop stays awake.
	spinTime = time.Millisecond
)

// ErrStalled is wrapped by the error of a run in which the broker stopped making progress.
// Lost messages end a run this way too, since nothing tells them from late ones.
var ErrStalled = errors.New("the broker made no progress")

// tally is what one loop has counted.
type tally struct {
	published, confirmed uint64
	verdicts             [foreign]uint64
	latency              recorder
}

// delivered leaves out duplicates.
func (t *tally) delivered() uint64 { return t.verdicts[inOrder] + t.verdicts[reordered] }

func (t *tally) mark(now time.Duration) mark {
	return mark{now, float64(t.published), float64(t.confirmed), float64(t.delivered())}
}

// client is a publisher or a consumer.
type client interface {
	// receive handles the whole frames that start b, which was read at now, and returns the rest.
	receive(b []byte, now time.Duration) (rest []byte, _ error)
}

// link is a client's place in its loop.
type link struct {
	client
	crew *crew
}

// crew is the publishers of one group, which any input on the group's connections may unblock.
type crew struct {
	publishers []int // the links of those that have not finished
	awake      bool
}

// loop drives the connections of some groups from one thread, and owns all their state.
type loop struct {
	*phase
	conns     []*wire.Conn
	links     []link // by the index of their connection
	consumers []*consumer
	backlog   uint64 // messages in its queues at the start

	poller     *wire.Poller
	buf        []byte
	awake      []*crew // those that may be able to publish
	publishing int     // publishers that have not finished
	lastInput  time.Duration
	nextChores time.Duration
	progress   uint64
	progressAt time.Duration

	tally        tally
	timeline     timeline
	elapsed, cpu time.Duration
	// live is a recent copy of the tally, and all that other goroutines may read during the run.
	live struct{ at, published, delivered atomic.Uint64 }
}

func (l *loop) now() time.Duration { return time.Since(l.start) }

func (l *loop) run(ctx context.Context) (err error) {
	runtime.LockOSThread() // the thread's clock measures the loop's cost
	defer runtime.UnlockOSThread()
	if l.poller, err = wire.NewPoller(l.conns); err != nil {
		return err
	}
	defer l.poller.Close()
	l.buf = make([]byte, readSize)

	cpu := l.cpuTime()
	err = l.serve(ctx, func() bool { return l.publishing == 0 && l.outstanding() == 0 })
	l.elapsed, l.cpu = l.now(), l.cpuTime()-cpu
	l.timeline.add(l.tally.mark(l.elapsed))
	if l.running.Add(-1) == 0 {
		err = cmp.Or(err, l.broker.read(&l.broker.end))
	}
	if err != nil {
		return err
	}
	return l.shutdown(ctx)
}

// shutdown cancels the consumers before it closes, to bring out any duplicates still on their way.
func (l *loop) shutdown(ctx context.Context) error {
	for _, c := range l.consumers {
		c.cancel()
	}
	err := l.serve(ctx, func() bool {
		return !slices.ContainsFunc(l.consumers, func(c *consumer) bool { return !c.cancelled })
	})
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
		if now := l.now(); now >= l.nextChores {
			if err := l.chores(ctx, now); err != nil {
				return err
			}
		}
		next, err := l.publishRound()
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

// publishRound gives each awake publisher a turn, and returns when the next round is due.
func (l *loop) publishRound() (time.Duration, error) {
	next, still := never, l.awake[:0]
	for _, c := range l.awake {
		due, err := l.publishCrew(c)
		if err != nil {
			return 0, err
		}
		if c.awake = due != never; c.awake {
			next, still = min(next, due), append(still, c)
		}
	}
	l.awake = still
	return next, nil
}

func (l *loop) publishCrew(c *crew) (time.Duration, error) {
	next, unfinished := never, c.publishers[:0]
	for _, i := range c.publishers {
		p, now := l.links[i].client.(*publisher), l.now()
		if !p.finished(now) {
			next = min(next, p.publish(now))
		}
		if p.finished(now) {
			l.publishing--
		} else {
			unfinished = append(unfinished, i)
		}
		if err := l.poller.Update(i); err != nil {
			return 0, err
		}
	}
	c.publishers = unfinished
	return next, nil
}

func (l *loop) wake(c *crew) {
	if !c.awake {
		c.awake, l.awake = true, append(l.awake, c)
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
	l.timeline.add(l.tally.mark(now))
	l.live.at.Store(uint64(now))
	l.live.published.Store(l.tally.published)
	l.live.delivered.Store(l.tally.delivered())
	for i, conn := range l.conns {
		conn.Beat(l.start.Add(now))
		l.wake(l.links[i].crew) // to notice the end of the duration
		if err := l.poller.Update(i); err != nil {
			return err
		}
	}
	progress := l.tally.delivered() + l.tally.confirmed
	if idle := l.publishing > 0 && l.outstanding() == 0; idle || progress != l.progress {
		l.progress, l.progressAt = progress, now
	}
	if now-l.progressAt > l.dialer.Timeout+l.w.TTL {
		return l.stalled()
	}
	return ctx.Err()
}

func (l *loop) outstanding() uint64 { return l.undelivered() + l.unconfirmed() }

func (l *loop) undelivered() uint64 {
	if !l.consume {
		return 0
	}
	return l.backlog + l.tally.published*uint64(l.w.copies()) - l.tally.delivered()
}

func (l *loop) unconfirmed() uint64 {
	if l.w.Confirms == 0 {
		return 0
	}
	return l.tally.published - l.tally.confirmed
}

func (l *loop) stalled() error {
	err := fmt.Errorf("%w for %v, with %d messages undelivered and %d unconfirmed",
		ErrStalled, l.dialer.Timeout, l.undelivered(), l.unconfirmed())
	for _, conn := range l.conns {
		if conn.Blocked != "" {
			return fmt.Errorf("%w (it blocked publishers: %s)", err, conn.Blocked)
		}
	}
	return err
}
