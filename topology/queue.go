package topology

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/warrenmq/warren/frame"
)

// ReplyTo is the name that clients use for direct reply-to. The name of each hidden queue starts with it.
const ReplyTo = "amq.rabbitmq.reply-to"

// Queue is a queue's definition; its messages and consumers live on its shard. Only its settings
// change once it is declared, and its address stands for the queue: a name declared again gets a new one.
type Queue struct {
	Name                string
	Durable, AutoDelete bool
	Arguments           frame.Table
	// Owner is the connection that an exclusive queue belongs to, or 0.
	Owner uint64
	// Reply marks the hidden queue behind a direct reply-to consumer.
	Reply bool
	// DelayLine marks the hidden queue of the delayed exchange of that name. It is not among the vhost's queues.
	DelayLine bool

	// The rest is set by DeclareQueue.
	Vhost *Vhost
	ID    uint64
	Shard int
	Type  QueueType

	settings atomic.Pointer[Settings]
	deleted  atomic.Bool
}

// Settings returns what its arguments and policies come to at present.
func (q *Queue) Settings() *Settings { return q.settings.Load() }

// Hidden reports whether it is one of the broker's own, which no list shows.
func (q *Queue) Hidden() bool { return q.Reply || q.DelayLine }

// Deleted reports whether the queue has gone.
func (q *Queue) Deleted() bool { return q.deleted.Load() }

// Resource names the queue in an error text.
func (q *Queue) Resource() Resource { return q.Vhost.QueueResource(q.Name) }

// Queue returns the queue of that name, or nil.
func (s *Snapshot) Queue(name []byte) *Queue { return s.queues.GetBytes(name) }

// FindQueue returns a queue for use by a connection.
func (v *Vhost) FindQueue(name string, connection uint64) (*Queue, *frame.Error) {
	return v.findQueue(v.Snapshot(), name, connection)
}

func (v *Vhost) findQueue(s *Snapshot, name string, connection uint64) (*Queue, *frame.Error) {
	q := s.queues.Get(name)
	if q == nil || q.Reply || q.Deleted() { // a deleted vhost's last snapshot still has its queues
		return nil, v.QueueResource(name).NotFound()
	}
	return q, q.CheckAccess(connection)
}

// CheckAccess refuses another connection's exclusive queue.
func (q *Queue) CheckAccess(connection uint64) *frame.Error {
	if q.Owner != 0 && q.Owner != connection {
		return q.locked()
	}
	return nil
}

func (q *Queue) locked() *frame.Error {
	return frame.Errorf(frame.ResourceLocked, "cannot obtain exclusive access to locked %s. It could be originally "+
		"declared on another connection or the exclusive property value does not match that of the original declaration.",
		q.Resource())
}

// DeclareQueue returns the existing queue of q's name if that is equivalent. If there is none, it
// completes q, with the shard that place chooses, and adds and returns it.
func (v *Vhost) DeclareQueue(q *Queue, place func(*Queue) int) (declared *Queue, _ *frame.Error) {
	q.Vhost, q.Durable = v, q.Durable && q.Owner == 0
	err := v.change(func(s *edit) (err *frame.Error) {
		declared = s.queues.Get(q.Name)
		if q.ID == 0 && !q.Arguments.Get(argQueueType).Present() && s.info.DefaultQueueType == Quorum &&
			q.Durable && !q.AutoDelete && !q.Resource().reserved() && (declared == nil || declared.Type == Quorum) {
			q.Arguments = slices.Clip(q.Arguments).WithString(argQueueType, string(Quorum))
		}
		if declared != nil {
			return declared.checkEquivalent(q)
		}
		if s.queues.Len() >= MaxQueues {
			return q.Resource().overLimit(MaxQueues, "queues")
		}
		if err = q.checkArguments(); err != nil {
			return err
		}
		q.Type = queueType(q.Arguments)
		q.applyPolicies(s.policies)
		if q.ID == 0 {
			q.ID = v.topology.NewID()
		}
		q.Shard, declared = place(q), q
		s.addQueue(q)
		return nil
	})
	return declared, err
}

func (q *Queue) checkEquivalent(received *Queue) *frame.Error {
	if q.Owner != received.Owner {
		return q.locked()
	}
	r := q.Resource()
	return cmp.Or(
		checkSame(r, "durable", received.Durable, q.Durable),
		checkSame(r, "auto_delete", received.AutoDelete, q.AutoDelete),
		q.checkSameArguments(received.Arguments),
	)
}

// Remove takes the queue and its bindings out of the vhost. Only its shard may call it, once.
// A publish that was routed earlier still reaches the shard, and finds the queue Deleted.
func (q *Queue) Remove() {
	if !q.DelayLine {
		// It fails only in a deleted vhost, where there is nothing left to change.
		_ = q.Vhost.change(func(s *edit) *frame.Error {
			s.removeQueue(q)
			s.unbindAll(Destination{Name: q.Name})
			return nil
		})
	}
	q.deleted.Store(true)
}
