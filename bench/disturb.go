package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

func (w Workload) disturbed() bool { return len(w.Neighbours) > 0 || w.Purge > 0 }

// neighbours returns w's, each set to last as long as w.
func (w Workload) neighbours() []Workload {
	duration := w.Duration
	if duration == 0 && w.Rate > 0 {
		duration = time.Duration(float64(w.Messages) / float64(w.Rate) * float64(time.Second))
	}
	neighbours := slices.Clone(w.Neighbours)
	for i := range neighbours {
		if n := &neighbours[i]; duration > 0 {
			n.Duration, n.Messages = duration, 0
		} else {
			n.Duration, n.Messages = 0, w.Messages
		}
	}
	return neighbours
}

// purgeFill is the load that fills the queue that w purges.
func (w Workload) purgeFill() Workload {
	return Workload{Name: w.Name + " fill", Publishers: 1, Queues: 1, Size: MinSize, Confirms: 5000, Messages: w.Purge}
}

// addDisturbances connects the neighbours and the purger.
func (l *loop) addDisturbances(ctx context.Context) error {
	for _, n := range l.neighbours {
		ph := n.phases()[0]
		s := ph.newShare()
		l.beside, l.shares = append(l.beside, ph), append(l.shares, s)
		for _, g := range n.groups {
			if err := l.addGroup(ctx, s, g); err != nil {
				return err
			}
		}
	}
	if l.purged == nil {
		return nil
	}
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	l.purger = &purger{conn: conn, measured: l.shares[0]}
	l.shares[0].deadline = never // until the answer
	l.links = append(l.links, link{l.purger, l.crews[0]})
	return nil
}

// purger purges a full queue once, and keeps the measured load going until well after the answer.
type purger struct {
	conn           *wire.Conn
	measured       *share
	sent, answered bool
	sentAt, took   time.Duration
}

// watch sends the purge when it is due, and fails if the answer is overdue.
func (p *purger) watch(now time.Duration) error {
	s := p.measured
	switch {
	case !p.sent && now >= s.w.Duration/4:
		p.sent, p.sentAt = true, now
		p.conn.Send(&frame.QueuePurge{Queue: s.purged.topology.queue(0)})
	case p.sent && !p.answered && now-p.sentAt > s.dialer.Timeout:
		return fmt.Errorf("the broker did not answer a purge within %v", s.dialer.Timeout)
	}
	return nil
}

func (p *purger) receive(b []byte, now time.Duration) (rest []byte, _ error) {
	for {
		f, size, fault := frame.Next(b, wire.MaxFrameSize)
		if fault != nil {
			return nil, wire.Malformed(fault)
		}
		if size == 0 {
			return b, nil
		}
		b = b[size:]
		m, _ := frame.ParseMethod(f.Payload) // Notice reports a fault
		if ok, is := m.(*frame.QueuePurgeOk); is && f.Type == frame.TypeMethod {
			p.answer(ok.Messages, now)
		} else if err := p.conn.Notice(f); err != nil {
			return nil, err
		}
	}
}

func (p *purger) answer(removed uint32, now time.Duration) {
	s := p.measured
	p.answered, p.took = true, now-p.sentAt
	s.purged.removed += uint64(removed)
	if d := s.w.Duration; d > 0 {
		s.deadline = max(d, now+d/2)
	}
}
