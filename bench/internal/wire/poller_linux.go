package wire

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Poller waits on a fixed list of connections, which it names by their index.
// It belongs to the locked thread that made it.
type Poller struct {
	fd      int
	conns   []*Conn
	writing []bool
	events  []unix.EpollEvent
	ready   []int
}

// NewPoller watches conns for input.
func NewPoller(conns []*Conn) (*Poller, error) {
	fd, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("epoll_create1", err)
	}
	p := &Poller{fd: fd, conns: conns, writing: make([]bool, len(conns)), events: make([]unix.EpollEvent, len(conns))}
	for i := range conns {
		if err := p.control(unix.EPOLL_CTL_ADD, i); err != nil {
			p.Close()
			return nil, err
		}
	}
	setTimerSlack(time.Nanosecond) // the default 50 µs would count as latency at a fixed rate
	return p, nil
}

// Close releases the poller, but not its connections.
func (p *Poller) Close() {
	setTimerSlack(0)
	_ = unix.Close(p.fd)
}

// Update is due after writing to connection i: while it is congested, room to write makes it ready.
func (p *Poller) Update(i int) error {
	if p.writing[i] == p.conns[i].Congested() {
		return nil
	}
	p.writing[i] = !p.writing[i]
	return p.control(unix.EPOLL_CTL_MOD, i)
}

func (p *Poller) control(op, i int) error {
	event := unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(i)}
	if p.writing[i] {
		event.Events |= unix.EPOLLOUT
	}
	return os.NewSyscallError("epoll_ctl", unix.EpollCtl(p.fd, op, p.conns[i].fd, &event))
}

// Wait returns the ready connections, valid until the next call. It may return none before the timeout.
func (p *Poller) Wait(timeout time.Duration) ([]int, error) {
	if 0 < timeout && timeout < time.Millisecond {
		// epoll_wait counts in milliseconds. Whatever ends this wait, it finds out.
		limit := unix.NsecToTimespec(int64(timeout))
		_, _ = unix.Ppoll([]unix.PollFd{{Fd: int32(p.fd), Events: unix.POLLIN}}, &limit, nil)
	}
	n, err := unix.EpollWait(p.fd, p.events, int(max(timeout, 0).Milliseconds()))
	if err != nil && !wouldBlock(err) {
		return nil, os.NewSyscallError("epoll_wait", err)
	}
	p.ready = p.ready[:0]
	for _, event := range p.events[:max(n, 0)] {
		p.ready = append(p.ready, int(event.Fd))
	}
	return p.ready, nil
}

// Yield lets other threads that want this CPU go first.
func Yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }

// setTimerSlack says how late the thread's timeouts may be; 0 restores the default.
func setTimerSlack(slack time.Duration) {
	_ = unix.Prctl(unix.PR_SET_TIMERSLACK, uintptr(slack), 0, 0, 0)
}
