// Package queue has the rules of a queue: order, priorities, time to live, length limits,
// consumers and death, and which of its messages are in memory. It has no sockets, goroutines or
// clock. The queues of one shard share a Host, through which they are told the time and hand back
// their effects.
package queue

import (
	"math"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

// Queue is one queue's messages and consumers.
type Queue struct {
	Definition *topology.Queue

	host     *Host
	settings *topology.Settings
	order
	consumers
	morgue
	line *delayLine // nil but for a delayed exchange's

	chunkCount uint64
	stepwise   bool // what happens to a message depends on what happened to the one before it
	blocked    bool // a quorum queue that went over its limit and has not drained enough since
	stale      bool // has changed since the last dispatch
	listed     bool // in host.stale
	deleted    bool

	headTimer, expiry timerwheel.Timer
	lastArrival       time.Duration

	meters                meters
	unacked, unackedBytes int64
	reportedLength        int64 // its part of the host's totals

	memory              int    // of all its chunks
	unpaged, writing    int    // memory, as in Host
	folded              int    // pages
	reading             *page  // the last that was read ahead from
	holding, backlogged bool   // in the host's lists
	generation          uint32 // of the last log file that lists the queue
}

// New returns an empty queue, whose x-expires starts to run.
func New(host *Host, definition *topology.Queue) *Queue {
	q := &Queue{Definition: definition, host: host}
	q.quorum, q.maxPriority = definition.Type == topology.Quorum, definition.Settings().MaxPriority
	if definition.DelayLine {
		q.line, q.maxPriority = new(delayLine), math.MaxUint8
	}
	q.headTimer.Fire = q.dispatch
	q.expiry.Fire = q.abandon
	q.enrol(1)
	q.Reconfigure()
	return q
}

// Reconfigure takes on the definition's current settings. Messages keep the deadlines that they have.
func (q *Queue) Reconfigure() {
	old, s := q.settings, q.Definition.Settings()
	q.settings, q.stepwise = s, s.MaxLength != topology.Unlimited || s.MaxBytes != topology.Unlimited
	if old == nil || old.Expires != s.Expires {
		q.Use()
	}
	if old != nil {
		q.changed()
		q.ConsiderPaging()
	}
}

// Settings returns those that are in force on the shard.
func (q *Queue) Settings() *topology.Settings { return q.settings }

// Len returns the number of ready messages, expired ones behind the head included.
func (q *Queue) Len() int {
	if q.refresh(); q.overfull() { // until the head has been read from disk
		return int(min(q.length, q.settings.MaxLength))
	}
	return int(q.length)
}

// abandon is not for a broker that is stopping: that is no choice of the clients'.
func (q *Queue) abandon() {
	if !q.host.Stopping {
		q.host.Abandoned(q)
	}
}

// Use restarts x-expires.
func (q *Queue) Use() {
	if q.all.Len() > 0 || q.deleted || q.settings.Expires == topology.Unlimited {
		q.host.Wheel.Stop(&q.expiry)
	} else {
		q.host.Wheel.Set(&q.expiry, q.host.Now+q.settings.Expires)
	}
}

// Purge drops the ready messages and returns their number.
func (q *Queue) Purge() int {
	n := q.Len()
	q.discard()
	q.host.NeedsSync = q.host.NeedsSync || q.Definition.Durable && n > 0
	return n
}

func (q *Queue) discard() {
	for q.length > 0 {
		if head := q.head(); head.Chunk.folded() {
			head.Chunk.page.drop()
		} else {
			q.take(head).release()
		}
	}
	if q.turn = 0; q.line != nil {
		*q.line = delayLine{}
	}
	q.dispatch()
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
	case ifUnused && q.all.Len() > 0:
		return frame.Errorf(frame.PreconditionFailed, "%s in use", r)
	}
	return nil
}

// Delete cancels the consumers, drops the ready messages and returns their number. Messages that
// are out go when they are settled, and those already dead still become dead letters.
func (q *Queue) Delete() int {
	n := q.Len()
	q.deleted = true
	q.discard()
	for e := q.all.Front(); e != nil; e = e.Next() {
		c := e.Value.(*Consumer)
		c.queue = nil
		c.Outlet.Cancelled()
	}
	q.enrol(-1)
	q.countConsumers(-q.all.Len())
	q.consumers = consumers{}
	q.retryHeld()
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
