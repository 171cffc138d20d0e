package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// question is a method that only a queue's shard can answer. A channel has one at a time.
type question struct {
	method frame.Method
	queue  *topology.Queue
	work   func(*shard.Shard, *queue.Queue) *frame.Error
	answer func()

	// Written on the shard.
	gone bool
	err  *frame.Error

	// Bound once, so that asking allocates nothing.
	onShard func(*shard.Shard)
	onHome  func()
}

// ask parks the channel, runs work on the queue's shard and, unless that fails, answer here.
// If the queue turns out to have been deleted meanwhile, the method starts over.
func (ch *channel) ask(m frame.Method, definition *topology.Queue, work func(*shard.Shard, *queue.Queue) *frame.Error, answer func()) {
	q := &ch.question
	if q.onShard == nil {
		q.onShard, q.onHome = q.run, ch.hearAnswer
	}
	q.method, q.queue, q.work, q.answer = m, definition, work, answer
	ch.session.sender.Call(definition.Shard, q.onShard)
	ch.await(q.onHome)
}

func (q *question) run(at *shard.Shard) {
	live := at.Queue(q.queue)
	if q.gone, q.err = live == nil, nil; !q.gone {
		q.err = q.work(at, live)
	}
}

func (ch *channel) hearAnswer() {
	q := &ch.question
	m, answer := q.method, q.answer
	q.method, q.work, q.answer = nil, nil, nil // they may hold a whole frame of arguments
	switch {
	case q.gone:
		ch.failOn(ch.call(m), frame.ID(m))
	case q.err != nil:
		ch.fail(q.err, frame.ID(m))
	default:
		answer()
	}
}
