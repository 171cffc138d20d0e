// Package queue has the rules of a queue: order, priorities, time to live, length limits,
// consumers and death. It has no sockets, goroutines or clock. The queues of one shard share
// a Host, through which they are told the time and hand back their effects.
package queue

import (
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/pool"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

// Host is what the queues of one shard share. It and they belong to one goroutine.
type Host struct {
	// Now is the time as the queues see it. It must be set after whatever is handed to them was
	// received, or deadlines would come early.
	Now time.Duration
	// Wheel holds the queues' timers. The caller advances it.
	Wheel   timerwheel.Wheel
	Buffers *pool.Bytes
	// Abandoned is called for a queue that is to be deleted for lack of use: by x-expires or auto-delete.
	Abandoned func(*Queue)

	chunks pool.Of[Chunk]
	stale  []*Queue
	dying  ring.FIFO[*Queue]
}

// Dispatch serves the consumers of every queue that has changed. Queues put that off, so that
// many publishes and acknowledgements lead to one pass.
func (h *Host) Dispatch() {
	for i, q := range h.stale {
		h.stale[i], q.listed = nil, false
		q.refresh()
	}
	h.stale = h.stale[:0]
}

// Queue is one queue's messages and consumers.
type Queue struct {
	Definition *topology.Queue

	host     *Host
	settings *topology.Settings
	order
	consumers
	morgue

	chunkCount uint64
	stepwise   bool // what happens to a message depends on what happened to the one before it
	blocked    bool // a quorum queue that went over its limit and has not drained enough since
	stale      bool // has changed since the last dispatch
	listed     bool // in host.stale
	deleted    bool

	headTimer, expiry timerwheel.Timer
}

// New returns an empty queue, whose x-expires starts to run.
func New(host *Host, definition *topology.Queue) *Queue {
	s := &definition.Settings
	q := &Queue{Definition: definition, host: host, settings: s}
	q.quorum, q.maxPriority = s.Type == topology.Quorum, s.MaxPriority
	q.stepwise = s.MaxLength != topology.Unlimited || s.MaxBytes != topology.Unlimited
	q.headTimer.Fire = q.dispatch
	q.expiry.Fire = func() { host.Abandoned(q) }
	q.Use()
	return q
}

// Len returns the number of ready messages, expired ones behind the head included.
func (q *Queue) Len() int {
	q.refresh()
	return int(q.length)
}

// Use restarts x-expires.
func (q *Queue) Use() {
	if len(q.all) > 0 || q.deleted {
		q.host.Wheel.Stop(&q.expiry)
	} else if q.settings.Expires != topology.Unlimited {
		q.host.Wheel.Set(&q.expiry, q.host.Now+q.settings.Expires)
	}
}

// Purge drops the ready messages and returns their number.
func (q *Queue) Purge() int {
	n := q.Len()
	for q.length > 0 {
		q.host.release(q.take(q.head()))
	}
	q.turn = 0
	q.dispatch()
	return n
}

// CheckDelete says whether the conditions of a queue.delete hold.
func (q *Queue) CheckDelete(ifUnused, ifEmpty bool) *frame.Error {
	const unsupported = "cannot delete %s. queue.delete operations with %s flag set are not supported by quorum queues"
	switch r := q.Definition.Resource(); {
	case q.quorum && ifUnused:
		return frame.Errorf(frame.NotImplemented, unsupported, r, "if-unused")
	case q.quorum && ifEmpty:
		return frame.Errorf(frame.NotImplemented, unsupported, r, "if-empty")
	case ifEmpty && q.Len() > 0:
		return frame.Errorf(frame.PreconditionFailed, "%s not empty", r)
	case ifUnused && len(q.all) > 0:
		return frame.Errorf(frame.PreconditionFailed, "%s in use", r)
	}
	return nil
}

// Delete cancels the consumers, drops the ready messages and returns their number. Messages that
// are out go when they are settled, and those already dead still become dead letters.
func (q *Queue) Delete() int {
	n := q.Purge()
	q.deleted = true
	for _, c := range q.all {
		c.queue = nil
		c.Outlet.Cancelled()
	}
	q.consumers = consumers{}
	q.dropHeld()
	q.Use()
	return n
}

// changed notes that a dispatch is due.
func (q *Queue) changed() {
	q.stale = true
	if !q.listed {
		q.listed = true
		q.host.stale = append(q.host.stale, q)
	}
}

// refresh dispatches now if that is due, for a caller that is about to look at the queue.
func (q *Queue) refresh() {
	if q.stale || q.headTimer.Deadline() <= q.host.Now {
		q.dispatch()
	}
}
