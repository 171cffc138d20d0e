//go:build !linux

package wire

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// Poller waits on a fixed list of connections, which it names by their index.
type Poller struct {
	conns []*Conn
	fds   []unix.PollFd
	ready []int
}

// NewPoller watches conns for input.
func NewPoller(conns []*Conn) (*Poller, error) {
	p := &Poller{conns: conns}
	for _, c := range conns {
		p.fds = append(p.fds, c.pollFd())
	}
	return p, nil
}

// Close releases the poller, but not its connections.
func (p *Poller) Close() {}

// Update is due after writing to connection i: while it is congested, room to write makes it ready.
func (p *Poller) Update(i int) error {
	p.fds[i] = p.conns[i].pollFd()
	return nil
}

// Wait returns the ready connections, valid until the next call. It may return none before the
// timeout, and does not wait at all for less than a millisecond.
func (p *Poller) Wait(timeout time.Duration) ([]int, error) {
	n, err := unix.Poll(p.fds, int(max(timeout, 0).Milliseconds()))
	if err != nil && !wouldBlock(err) {
		return nil, os.NewSyscallError("poll", err)
	}
	p.ready = p.ready[:0]
	for i := 0; len(p.ready) < n; i++ {
		if p.fds[i].Revents != 0 {
			p.ready = append(p.ready, i)
		}
	}
	return p.ready, nil
}

// Yield would let other threads go first, but only Linux offers that without cgo.
func Yield() {}
