package netpoll

import (
	"errors"
	"io"
	"math"
	"runtime"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// patience only ends a test that would otherwise hang.
const patience = 30 * time.Second

// testLoop runs posted functions, and rings when its deadline has passed.
type testLoop struct {
	poller   *Poller
	inbox    chan func()
	deadline time.Time
	rang     chan struct{}
	// afterIdle is called once, just after Pending has next found nothing.
	afterIdle func()
}

func (l *testLoop) Step() bool {
	if !l.deadline.IsZero() && time.Until(l.deadline) <= 0 {
		l.deadline = time.Time{}
		l.rang <- struct{}{}
	}
	if len(l.inbox) > 0 {
		(<-l.inbox)()
	}
	return false // so that no vigil hides a lost wake-up
}

func (l *testLoop) Pending() bool {
	pending := len(l.inbox) > 0
	if f := l.afterIdle; f != nil && !pending {
		l.afterIdle = nil
		f()
	}
	return pending
}

func (l *testLoop) UntilTimer() time.Duration {
	if l.deadline.IsZero() {
		return math.MaxInt64
	}
	return time.Until(l.deadline)
}

func (l *testLoop) post(f func()) {
	l.inbox <- f
	l.poller.Wake()
}

func startLoop(t *testing.T) *testLoop {
	t.Helper()
	p, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	l := &testLoop{poller: p, inbox: make(chan func(), 8), rang: make(chan struct{}, 1)}
	ended := make(chan error)
	go func() { ended <- p.Run(l) }()
	t.Cleanup(func() {
		p.Stop()
		if err := errors.Join(receive(t, ended, "Run to return"), p.Close()); err != nil {
			t.Error(err)
		}
	})
	return l
}

func receive[T any](t *testing.T, c <-chan T, what string) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return v
}

func spinUntil(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); runtime.Gosched() {
		if time.Since(start) > patience {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func TestWakeBetweenTheLastLookAndSleep(t *testing.T) {
	l, ran := startLoop(t), make(chan struct{})
	l.post(func() {
		l.afterIdle = func() { l.post(func() { close(ran) }) }
	})
	receive(t, ran, "work that came as the poller fell asleep")
}

// Each post follows the one before so closely that it races with falling asleep.
func TestNoWakeUpIsLost(t *testing.T) {
	l := startLoop(t)
	var done atomic.Int64
	for i := range int64(5000) {
		l.post(func() { done.Add(1) })
		spinUntil(t, "posted work", func() bool { return done.Load() > i })
	}
}

func TestAlarmFollowsTheDeadline(t *testing.T) {
	const soon = 2 * time.Millisecond
	for name, delays := range map[string][]time.Duration{
		"already due":   {-time.Second},
		"moved earlier": {time.Hour, soon},
		"moved later":   {soon, 10 * soon},
	} {
		t.Run(name, func(t *testing.T) {
			l := startLoop(t)
			for _, delay := range delays {
				set := make(chan struct{})
				l.post(func() {
					if len(l.rang) > 0 {
						<-l.rang // the earlier deadline passed before it could be moved
					}
					l.deadline = time.Now().Add(delay)
					close(set)
				})
				receive(t, set, "the deadline to be set")
			}
			receive(t, l.rang, "the alarm")
		})
	}
}

// Data and a close that arrive together make one event, and a short read must not use it up.
func TestSocketSeesACloseBehindData(t *testing.T) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Close(pair[1])
	_, err = unix.Write(pair[1], []byte("last words"))
	if err := errors.Join(err, unix.Shutdown(pair[1], unix.SHUT_WR), unix.SetNonblock(pair[0], true)); err != nil {
		t.Fatal(err)
	}
	l, ended := startLoop(t), make(chan error, 1)
	var got []byte
	l.post(func() {
		s, err := l.poller.Attach(Conn{fd: pair[0]})
		if err != nil {
			ended <- err
			return
		}
		s.Ready = func() {
			for buf := make([]byte, 64); s.Readable(); {
				n, err := s.Read(buf)
				if got = append(got, buf[:n]...); err != nil {
					s.Close()
					ended <- err
				}
			}
		}
	})
	if err := receive(t, ended, "the close"); !errors.Is(err, io.EOF) || string(got) != "last words" {
		t.Errorf("read %q, then %v", got, err)
	}
}
