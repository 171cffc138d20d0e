package netpoll

import (
	"errors"
	"os"
	"reflect"
	"time"

	gnet "github.com/panjf2000/gnet/v2/pkg/netpoll"
	"golang.org/x/sys/unix"
)

// doorbell is an eventfd: readable from ring until silence.
type doorbell int

func openDoorbell(events *gnet.Poller) (doorbell, error) {
	fd, err := unix.Eventfd(0, unix.EFD_NONBLOCK|unix.EFD_CLOEXEC)
	if err != nil {
		return 0, os.NewSyscallError("eventfd", err)
	}
	return doorbell(fd), watch(events, fd, false)
}

// Neither of these can fail in a way that matters: the count never nears its limit, and may already be 0.
func (b doorbell) ring()    { _, _ = unix.Write(b.fd(), []byte{1, 0, 0, 0, 0, 0, 0, 0}) }
func (b doorbell) silence() { _, _ = unix.Read(b.fd(), make([]byte, 8)) }

func (b doorbell) fd() int      { return int(b) }
func (b doorbell) close() error { return unix.Close(b.fd()) }

// alarm is a timerfd, since Go's timers round to milliseconds. Its event runs a round like a socket's.
type alarm int

func openAlarm(p *Poller) (alarm, error) {
	fd, err := unix.TimerfdCreate(unix.CLOCK_MONOTONIC, unix.TFD_NONBLOCK|unix.TFD_CLOEXEC)
	if err != nil {
		return 0, os.NewSyscallError("timerfd_create", err)
	}
	return alarm(fd), watch(p.events, fd, true)
}

func (a alarm) set(wait time.Duration) {
	if err := unix.TimerfdSettime(int(a), 0, &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(wait))}, nil); err != nil {
		panic(os.NewSyscallError("timerfd_settime", err))
	}
}

func (a alarm) close() error { return unix.Close(int(a)) }

func watch(events *gnet.Poller, fd int, edgeTriggered bool) error {
	if err := events.AddRead(&gnet.PollAttachment{FD: fd}, edgeTriggered); err != nil {
		return errors.Join(err, unix.Close(fd))
	}
	return nil
}

// hungUp reports whether the peer has closed or reset its end.
func hungUp(event gnet.IOEvent, flags gnet.IOFlags) bool {
	return event&unix.EPOLLRDHUP != 0 || gnet.IsErrorEvent(event, flags)
}

// blocker returns a function that waits until the poller has events. gnet's own way to sleep calls
// runtime.Gosched, which hands a pinned thread's work to another and back, and doubles the cost of a
// lone message. Its descriptor has no accessor.
func blocker(events *gnet.Poller) func() {
	fds := []unix.PollFd{{Fd: int32(reflect.ValueOf(events).Elem().FieldByName("fd").Int()), Events: unix.POLLIN}}
	return func() { _, _ = unix.Poll(fds, -1) }
}
