package core

import (
	"context"
	"math"
	"time"

	"github.com/warrenmq/warren/shard"
)

const (
	progressEvery = 200 * time.Millisecond
	// burstsPerSecond is how finely a replay's rate is spread.
	burstsPerSecond = 100
	// stopPatience is how long a replay that is stopped is waited for. A target
	// may hold its messages for as long as the disk is full; it then ends unwatched.
	stopPatience = 5 * time.Second
)

// Replay carries out a replay at up to rate messages a second, or at full speed if that is 0. It calls
// watch at the start and now and then, and returns the last progress, or an error if it could not start.
func (g Group) Replay(ctx context.Context, plan shard.ReplayPlan, rate int64, watch func(shard.ReplayProgress)) (progress shard.ReplayProgress, err error) {
	var replay *shard.Replay
	g[plan.Queue.Shard:][:1].Visit(func(c *Core, done func()) {
		if replay, err = c.Shard.NewReplay(plan); err == nil {
			progress = replay.Progress()
		}
		done()
	})
	if err != nil {
		return progress, err
	}
	watch(progress)

	reports := make(chan shard.ReplayProgress, 2) // a step's and the stop's, so that the core never waits
	report := func(p shard.ReplayProgress) { reports <- p }
	home, pace := g[plan.Queue.Shard], pacer{rate: rate, due: time.Now()}
	step := func() {
		home.Shard.Refresh()
		replay.Step(pace.quota(), report)
	}
	ticker, pause := time.NewTicker(progressEvery), time.NewTimer(0)
	defer ticker.Stop()
	cancelled := ctx.Done()
	var abandoned <-chan time.Time
	for !progress.Done {
		select {
		case <-pause.C:
			if abandoned == nil {
				home.Post(step)
			}
		case p := <-reports:
			pause.Reset(pace.spend(p.Sent - progress.Sent))
			progress = p
		case <-ticker.C:
			watch(progress)
		case <-cancelled:
			cancelled, abandoned = nil, time.After(stopPatience)
			home.Post(func() { replay.Stop(context.Cause(ctx), report) })
		case <-abandoned:
			progress.Done, progress.Err = true, context.Cause(ctx)
		}
	}
	return progress, nil
}

// pacer spreads messages over time.
type pacer struct {
	rate int64     // a second, or 0 for no limit
	due  time.Time // of the next
}

func (p *pacer) quota() int {
	if p.rate == 0 {
		return math.MaxInt
	}
	return int(max(1, p.rate/burstsPerSecond))
}

// spend returns how long to wait after n messages. It makes up for at most one burst of lost time.
func (p *pacer) spend(n int64) time.Duration {
	if p.rate == 0 {
		return 0
	}
	if floor := time.Now().Add(-time.Second / burstsPerSecond); p.due.Before(floor) {
		p.due = floor
	}
	p.due = p.due.Add(time.Duration(n) * time.Second / time.Duration(p.rate))
	return time.Until(p.due)
}
