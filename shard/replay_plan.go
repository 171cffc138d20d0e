package shard

import (
	"cmp"
	"slices"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// ReplayPlan says which of a queue's dead letters are to go where, and on whose behalf.
type ReplayPlan struct {
	Access topology.Access
	Queue  *topology.Queue
	Filter dlx.Filter
	// Count is the most to send, or 0 for all.
	Count int64
	// Exchange is nil if each letter is to go back to the queue that it last died in. Key is nil if each keeps its own.
	Exchange, Key *string
	DryRun        bool
	// AllowTransient lets a message that would survive a restart go where it will not.
	AllowTransient bool
}

// Obstacle is why a replay leaves a message in place.
type Obstacle uint8

// The obstacles.
const (
	NotDead Obstacle = iota
	Unmatched
	Expired
	Unroutable
	Forbidden
	NotDurable
	Refused
	noObstacle
)

func (o Obstacle) String() string {
	return [...]string{"not_dead", "unmatched", "expired", "unroutable", "forbidden", "not_durable", "refused"}[o]
}

// check refuses a plan that its user may not carry out, as things are now.
func (p *ReplayPlan) check() (err *frame.Error) {
	if p.Access, err = p.Access.Renew(); err != nil {
		return err
	}
	exchange := "" // going back to a queue is as good as a publish to it
	if p.Exchange != nil {
		exchange = *p.Exchange
	}
	err = cmp.Or(p.Access.CheckQueue(topology.Read, p.Queue.Name), p.Queue.CheckAccess(0), p.Access.CheckExchange(topology.Write, exchange))
	switch x := p.Queue.Vhost.Snapshot().Exchange(exchange); {
	case err != nil:
		return err
	case x == nil:
		return p.Queue.Vhost.ExchangeResource(exchange).NotFound()
	case x.Internal:
		return frame.Errorf(frame.PreconditionFailed, "cannot publish to internal %s", p.Queue.Vhost.ExchangeResource(exchange))
	}
	return nil
}

// route returns the message to send in place of m and the queues for it, which are valid until the next call.
func (r *Replay) route(m *queue.Sight) (*message.Parts, []*topology.Queue, Obstacle) {
	latest := dlx.Latest(m.Record)
	switch {
	case latest == nil:
		return nil, nil, NotDead
	case !r.plan.Filter.Matches(latest):
		return nil, nil, Unmatched
	case m.Deadline != 0 && m.Deadline <= r.shard.host.Now:
		return nil, nil, Expired
	}
	parts, snapshot := r.reviver.Revive(m.Record), r.plan.Queue.Vhost.Snapshot()
	var targets []*topology.Queue
	if r.plan.Exchange == nil {
		if r.origin[0] = snapshot.Queue(latest.Queue()); r.origin[0] != nil {
			targets = r.origin[:]
		}
	} else if r.plan.Access.CheckPublishKeys(parts) != nil {
		return nil, nil, Forbidden
	} else if routing := r.shard.Router.Route(snapshot, parts); !routing.Internal {
		targets = routing.Queues
	}
	switch durable := func(q *topology.Queue) bool { return q.Durable }; {
	case len(targets) == 0:
		return nil, nil, Unroutable
	case parts.Flags&message.Persistent != 0 && r.plan.Queue.Durable && !r.plan.AllowTransient && !slices.ContainsFunc(targets, durable):
		return nil, nil, NotDurable
	}
	return parts, targets, noObstacle
}
