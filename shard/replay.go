package shard

import (
	"cmp"
	"errors"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/pool"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

const (
	// maxStepsAhead is how far a replay goes past messages that are away, which it may have to put back.
	maxStepsAhead = 32
	// maxTargets are counted one by one.
	maxTargets = 1000
)

// Replay moves a queue's dead letters as deadLetters does: it puts each there, then settles
// it here. It belongs to the queue's shard, and moves only when it is told to take a step.
type Replay struct {
	plan    ReplayPlan
	shard   *Shard
	sender  *Sender
	cursor  *queue.Cursor
	reviver dlx.Reviver
	origin  [1]*topology.Queue

	progress ReplayProgress
	targets  map[*topology.Queue]int64
	report   func(ReplayProgress) // of the step that is under way
	quota    int                  // that is left of it
	steps    int

	open  *convoy
	away  ring.FIFO[*convoy]
	spare pool.Of[convoy]

	stalled  bool // the step waits for a landing
	ending   bool
	unsynced bool // messages have been removed
}

// ReplayProgress is what a replay has done so far or, in a dry run, would have.
type ReplayProgress struct {
	// Total is the number of ready messages at the start. Sent includes those that are on their way, or were refused.
	Total, Examined, Sent, Moved int64
	Left                         [noObstacle]int64
	// Done says that the replay has ended, and that all it did has been synced. The rest comes only then.
	Done    bool
	Targets map[string]int64
	Err     error
}

// NewReplay returns a replay of one of the shard's queues, which takes only messages that are there now.
// It must be stepped or stopped until it is done.
func (s *Shard) NewReplay(plan ReplayPlan) (*Replay, error) {
	r := &Replay{plan: plan, shard: s, reviver: dlx.Reviver{Exchange: plan.Exchange, Key: plan.Key}, targets: map[*topology.Queue]int64{}}
	r.sender, r.open = s.NewSender(r.landed), new(convoy)
	if err := r.check(); err != nil {
		return nil, err
	}
	r.progress.Total = r.cursor.Length
	return r, nil
}

func (r *Replay) check() error {
	switch err := r.plan.check(); {
	case err != nil:
		return err
	case r.shard.host.Stopping:
		return errors.New("the broker is stopping")
	case r.shard.Disk.Low() && !r.plan.DryRun:
		return errors.New("publishers are blocked: the broker is low on disk space")
	}
	return r.shard.openCursor(&r.cursor, r.plan.Queue, 0)
}

// Step does a little of the replay, in which it sends at most quota messages, and then calls report.
func (r *Replay) Step(quota int, report func(ReplayProgress)) {
	r.quota, r.report = quota, report
	if r.stalled = r.sender.Full() || r.away.Len() > 0 && r.steps-(*r.away.At(0)).step >= maxStepsAhead; !r.stalled {
		r.advance()
	}
}

// Stop ends the replay early, and calls report once it is done. A step that is under way is not reported.
func (r *Replay) Stop(cause error, report func(ReplayProgress)) {
	if r.report = report; !r.ending {
		r.fail(cause)
	}
	r.conclude()
}

func (r *Replay) fail(err error) {
	if err != nil {
		r.ending, r.progress.Err = true, cmp.Or(r.progress.Err, err)
	}
}

func (r *Replay) advance() {
	if !r.ending {
		r.fail(r.check())
	}
	if !r.ending {
		reading, err := r.cursor.Step(r.visit, r.advance)
		r.fail(err)
		if r.steps++; len(r.open.moves) > 0 {
			r.send()
		}
		r.ending, r.progress.Examined = r.ending || r.cursor.Ended, r.cursor.Position
		if reading {
			return
		}
	}
	if r.ending {
		r.conclude()
	} else {
		r.answer()
	}
}

func (r *Replay) visit(m *queue.Sight) bool {
	parts, targets, obstacle := r.route(m)
	if obstacle != noObstacle {
		r.progress.Left[obstacle]++
		return true
	}
	if r.plan.DryRun {
		r.arrived(targets)
	} else {
		r.sender.PublishParts(targets, parts, m.Body(), m.Large, r.open.add(r.cursor.Take(), targets))
	}
	r.progress.Sent++
	r.quota--
	r.ending = r.progress.Sent == r.plan.Count
	return !r.ending && r.quota > 0 && !r.sender.Full()
}

func (r *Replay) arrived(targets []*topology.Queue) {
	r.progress.Moved++
	for _, q := range targets {
		if len(r.targets) < maxTargets || r.targets[q] > 0 {
			r.targets[q]++
		}
	}
}

// conclude takes a replay that is ending as far as it can.
func (r *Replay) conclude() {
	switch {
	case r.away.Len() > 0:
		return
	case r.unsynced:
		r.unsynced = false
		r.sender.Sync()
		r.send()
		return
	case !r.progress.Done:
		r.cursor.Close()
		r.progress.Done, r.progress.Targets = true, make(map[string]int64, len(r.targets))
		for q, n := range r.targets {
			r.progress.Targets[q.Name] += n
		}
	}
	r.answer()
}

func (r *Replay) answer() {
	if report := r.report; report != nil {
		r.report, r.stalled = nil, false
		report(r.progress)
	}
}

// Progress returns what the replay has done so far.
func (r *Replay) Progress() ReplayProgress { return r.progress }
