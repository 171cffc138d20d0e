package bench

import (
	"context"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// stream runs a phase of the Stream pattern.
func (ph *phase) stream(ctx context.Context) error {
	defer ph.disconnect()
	if err := ph.connect(ctx); err != nil {
		return err
	}
	return ph.record(ctx, ph.tasks())
}

// connect deals the groups out to loops. Neighbours take short turns on the loop of the measured
// load: from a thread of their own, they would keep its core for a whole time slice.
func (ph *phase) connect(ctx context.Context) error {
	threads := min(ph.options.Threads, len(ph.groups))
	if ph.w.disturbed() {
		threads = 1
	}
	for range threads {
		ph.loops = append(ph.loops, &loop{phase: ph, shares: []*share{ph.newShare()}})
	}
	for i, g := range ph.groups {
		l := ph.loops[i%threads]
		if err := l.addGroup(ctx, l.shares[0], g); err != nil {
			return err
		}
	}
	return ph.loops[0].addDisturbances(ctx)
}

func (ph *phase) tasks() (tasks []task) {
	for _, l := range ph.loops {
		tasks = append(tasks, l.run)
	}
	return tasks
}

func (ph *phase) disconnect() {
	for _, l := range ph.loops {
		for _, conn := range l.conns {
			conn.Close()
		}
	}
}

func (l *loop) addGroup(ctx context.Context, s *share, g *group) error {
	c := &crew{share: s}
	l.crews = append(l.crews, c)
	s.backlog += g.undelivered()
	for n := 0; s.consume && n < len(g.queues)*s.w.Consumers; n++ {
		if err := l.addConsumer(ctx, c, g.queues[n/s.w.Consumers]); err != nil {
			return err
		}
	}
	for n := 0; s.publish && n < len(g.sources); n++ {
		if err := l.addPublisher(ctx, c, g.sources[n]); err != nil {
			return err
		}
	}
	return nil
}

func (l *loop) dial(ctx context.Context) (*wire.Conn, error) {
	conn, err := l.dialer.Dial(ctx)
	if err == nil {
		l.conns = append(l.conns, conn)
	}
	return conn, err
}

func (l *loop) addPublisher(ctx context.Context, to *crew, from *source) error {
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	p, err := newPublisher(ctx, conn, to.share, from)
	if err != nil {
		return err
	}
	to.publishers = append(to.publishers, len(l.links))
	l.links = append(l.links, link{p, to})
	to.share.publishing++
	return nil
}

func (l *loop) addConsumer(ctx context.Context, to *crew, q *queue) error {
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	c, err := newConsumer(ctx, conn, to.share, q)
	if err != nil {
		return err
	}
	l.links, l.consumers = append(l.links, link{c, to}), append(l.consumers, c)
	if !to.share.publish || c.get != nil {
		// A backlog flows as soon as it has a consumer, so that has to wait for the clock.
		l.latecomers = append(l.latecomers, c)
		return nil
	}
	_, err = wire.Call[*frame.BasicConsumeOk](ctx, conn, c.subscription())
	return err
}
