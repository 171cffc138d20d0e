package netpoll

import (
	"errors"
	"os"
	"sync"
	"time"

	gnet "github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"
)

// doorbell is a pipe: readable from ring until silence.
type doorbell [2]int

func openDoorbell(events *gnet.Poller) (doorbell, error) {
	var b doorbell
	if err := unix.Pipe(b[:]); err != nil {
		return b, os.NewSyscallError("pipe", err)
	}
	unix.CloseOnExec(b[0])
	unix.CloseOnExec(b[1])
	if err := errors.Join(
		unix.SetNonblock(b[0], true),
		unix.SetNonblock(b[1], true),
		events.AddRead(&gnet.PollAttachment{FD: b.fd()}, false),
	); err != nil {
		return b, errors.Join(err, b.close())
	}
	return b, nil
}

// Neither of these can fail in a way that matters: a full pipe is ringing, and an empty one is silent.
func (b doorbell) ring()    { _, _ = unix.Write(b[1], []byte{1}) }
func (b doorbell) silence() { _, _ = unix.Read(b[0], make([]byte, 64)) }

func (b doorbell) fd() int      { return b[0] }
func (b doorbell) close() error { return errors.Join(unix.Close(b[0]), unix.Close(b[1])) }

// alarm is a Go timer, since gnet's poller has no way to add one of kqueue's.
type alarm struct {
	timer *time.Timer
	// open is read-locked while the timer wakes the poller, and locked for good by close.
	open *sync.RWMutex
}

func openAlarm(p *Poller) (alarm, error) {
	a := alarm{open: new(sync.RWMutex)}
	a.timer = time.AfterFunc(time.Hour, func() {
		if a.open.TryRLock() {
			defer a.open.RUnlock()
			p.Wake()
		}
	})
	return a, nil
}

func (a alarm) set(wait time.Duration) { a.timer.Reset(wait) }

func (a alarm) close() error {
	a.timer.Stop()
	a.open.Lock()
	return nil
}

// hungUp reports whether the peer has closed or reset its end.
func hungUp(event gnet.IOEvent, flags gnet.IOFlags) bool { return gnet.IsErrorEvent(event, flags) }

// blocker leaves the waiting to gnet: no thread is pinned here.
func blocker(*gnet.Poller) func() { return func() {} }
