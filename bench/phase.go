package bench

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// phase is a part of a run that is measured by itself, on connections of its own.
type phase struct {
	*run
	name             string
	publish, consume bool

	loops   []*loop
	start   time.Time
	running atomic.Int32 // loops whose load has not ended; the last reads the broker's CPU time
	broker  cpuMeter
}

// measure runs the phase. It has a result if the load ran to its end or stalled.
func (ph *phase) measure(ctx context.Context) (*Result, error) {
	defer ph.disconnect()
	if err := ph.connect(ctx); err != nil {
		return nil, err
	}
	err := ph.drive(ctx)
	if err != nil && !errors.Is(err, ErrStalled) {
		return nil, err
	}
	return ph.result(), err
}

func (ph *phase) connect(ctx context.Context) error {
	for range min(ph.options.Threads, len(ph.groups)) {
		ph.loops = append(ph.loops, &loop{phase: ph, tally: tally{latency: newRecorder(ph.w.TTL)}})
	}
	for i, g := range ph.groups {
		l, c := ph.loops[i%len(ph.loops)], &crew{}
		l.backlog += g.undelivered()
		for n := 0; ph.consume && n < len(g.queues)*ph.w.Consumers; n++ {
			if err := l.addConsumer(ctx, c, g.queues[n/ph.w.Consumers]); err != nil {
				return err
			}
		}
		for n := 0; ph.publish && n < len(g.sources); n++ {
			if err := l.addPublisher(ctx, c, g.sources[n]); err != nil {
				return err
			}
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
	p, err := newPublisher(ctx, conn, l.phase, from, &l.tally)
	if err != nil {
		return err
	}
	to.publishers = append(to.publishers, len(l.links))
	l.links = append(l.links, link{p, to})
	l.publishing++
	return nil
}

func (l *loop) addConsumer(ctx context.Context, to *crew, q *queue) error {
	conn, err := l.dial(ctx)
	if err != nil {
		return err
	}
	c, err := newConsumer(ctx, conn, l.phase, q, &l.tally)
	if err != nil {
		return err
	}
	l.links, l.consumers = append(l.links, link{c, to}), append(l.consumers, c)
	if l.publish {
		_, err = wire.Call[*frame.BasicConsumeOk](ctx, conn, c.subscription())
	}
	return err
}

// drive starts the clock and runs the loops to their end, reporting progress meanwhile.
func (ph *phase) drive(ctx context.Context) error {
	ph.broker.pid = ph.options.BrokerPID
	if err := ph.broker.read(&ph.broker.start); err != nil {
		return err
	}
	ph.running.Store(int32(len(ph.loops)))
	ph.start = time.Now()
	loops, ctx := errgroup.WithContext(ctx)
	for _, l := range ph.loops {
		if !ph.publish {
			// A backlog flows as soon as it has a consumer, so subscribing had to wait for the clock.
			for _, c := range l.consumers {
				c.conn.Send(c.subscription())
			}
		}
		loops.Go(func() error { return l.run(ctx) })
	}
	done := make(chan error)
	go func() { done <- loops.Wait() }()
	for ticks := time.Tick(progressInterval); ; {
		select {
		case err := <-done:
			return err
		case <-ticks:
			ph.report()
		}
	}
}

func (ph *phase) report() {
	if ph.options.Progress == nil {
		return
	}
	p := Progress{Name: ph.name}
	for _, l := range ph.loops {
		p.Elapsed = max(p.Elapsed, time.Duration(l.live.at.Load()))
		p.Published += l.live.published.Load()
		p.Delivered += l.live.delivered.Load()
	}
	ph.options.Progress(p)
}

func (ph *phase) result() *Result {
	r, latency := &Result{Name: ph.name, Unit: "messages"}, newRecorder(ph.w.TTL)
	var timelines []*timeline
	for _, l := range ph.loops {
		r.Published += l.tally.published
		r.Confirmed += l.tally.confirmed
		r.Delivered += l.tally.delivered()
		r.Lost += l.undelivered()
		r.Duplicated += l.tally.verdicts[duplicate]
		r.Reordered += l.tally.verdicts[reordered]
		r.Elapsed = max(r.Elapsed, l.elapsed)
		r.CPU = max(r.CPU, l.cpu.Seconds()/l.elapsed.Seconds())
		latency.merge(&l.tally.latency)
		timelines = append(timelines, &l.timeline)
	}
	operations := r.Delivered
	if !ph.consume {
		operations = r.Confirmed
	} else if ph.publish {
		r.Latency, r.Curve, r.Early = latency.percentiles(), latency.curve(), latency.early
	}
	r.Rate, r.Samples = float64(operations)/r.Elapsed.Seconds(), samples(timelines, r.Elapsed)
	ph.broker.fill(&r.Figures, operations)
	return r
}

func (ph *phase) disconnect() {
	for _, l := range ph.loops {
		for _, conn := range l.conns {
			conn.Close()
		}
	}
}
