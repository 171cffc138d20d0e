package shard

import (
	"slices"

	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// batch is one sender's operations for one shard, in order. It makes a round trip: the shard
// applies it at once, holds it for as long as the disk needs, and sends it back with the outcome.
// So holding a batch is both how a confirm waits for a sync and how a publisher is slowed.
type batch struct {
	home, to int
	flight   *flight
	applied  bool

	ops      []op
	queues   []*topology.Queue
	arrivals []queue.Arrival
	copies   []byte // records that had nowhere else to stay
	sync     bool   // asked for by the sender

	// What it is held for.
	ticket    uint64
	congested []*queue.Queue
	reads     int

	refusals []queue.Refusal
	err      error
}

// op is a call, a settlement or else a publish.
type op struct {
	call func(*Shard)

	run      queue.Run
	consumer *queue.Consumer
	outcome  queue.Outcome

	// A publish puts its arrivals in each of its queues. Both start here and end where the next op's start.
	queues, arrivals int32
}

// keptBatchBytes bounds the batches that a shard keeps for reuse. It is more than a window's worth.
const keptBatchBytes = 16 << 20

// size is about the memory of the batch's slices.
func (b *batch) size() int {
	const opSize, arrivalSize = 48, 40
	return cap(b.copies) + cap(b.arrivals)*arrivalSize + cap(b.ops)*opSize + cap(b.queues)*8
}

func (b *batch) add(o op) {
	o.queues, o.arrivals = int32(len(b.queues)), int32(len(b.arrivals))
	b.ops = append(b.ops, o)
}

func (b *batch) arrive(at *Shard) {
	if b.applied {
		b.flight.sender.returned(b.flight)
		return
	}
	b.add(op{}) // marks the end of the last
	for i := range len(b.ops) - 1 {
		switch o, next := &b.ops[i], &b.ops[i+1]; {
		case o.call != nil:
			at.call(b, o.call)
		case o.run.Chunk != nil:
			o.run.Settle(o.consumer, o.outcome)
		default:
			b.publish(at, b.queues[o.queues:next.queues], b.arrivals[o.arrivals:next.arrivals])
		}
	}
	for i := range b.arrivals {
		b.arrivals[i].Large.Release()
	}
	if len(b.arrivals) > 0 {
		at.load.Batches++
		at.load.BatchedMessages += uint64(len(b.arrivals))
	}
	// Deliveries go first, so that none can follow the answer to a cancel.
	at.dispatch()
	if b.applied = true; at.host.NeedsSync || b.sync {
		at.host.NeedsSync, b.ticket = false, at.Disk.Sync()
	}
	if !at.sendBack(b) {
		at.held = append(at.held, b)
	}
}

func (b *batch) publish(at *Shard, queues []*topology.Queue, arrivals []queue.Arrival) {
	for _, definition := range queues {
		q := at.Queue(definition)
		if q == nil {
			continue
		}
		b.refusals = q.Publish(arrivals, b.refusals)
		if n := len(b.congested); q.Congested() && (n == 0 || b.congested[n-1] != q) {
			b.congested = append(b.congested, q)
		}
	}
}

// sendBack reports whether the batch had nothing more to wait for.
func (s *Shard) sendBack(b *batch) bool {
	if b.ticket > s.Disk.Flushed() {
		if b.err = s.Disk.Err(); b.err == nil {
			return false
		}
	}
	if b.reads > 0 {
		return false
	}
	if i := slices.IndexFunc(b.congested, (*queue.Queue).Congested); i >= 0 {
		b.congested[i].ConsiderPaging() // or the batch could wait for a write that nobody starts
		s.congested = true
		return false
	}
	s.send(b.home, b)
	return true
}

func (s *Shard) call(b *batch, f func(*Shard)) {
	s.calling, s.called = b, f
	f(s)
	s.calling, s.called = nil, nil
}

// AwaitHead is for a function that a Sender has had called. It reports whether the queue's next
// message is only on disk. If so, and there is no error, the function is called again once the
// message has been read, and its flight does not land before that.
func (s *Shard) AwaitHead(q *queue.Queue) (onDisk bool, err error) {
	if !q.HeadOnDisk() {
		return false, nil
	}
	b, f := s.calling, s.called
	err = q.ReadHead(func() {
		b.reads--
		s.call(b, f)
	})
	if err == nil {
		b.reads++
	}
	return true, err
}

func (s *Shard) recycle(b *batch) {
	if s.batchBytes+b.size() > keptBatchBytes {
		return
	}
	s.batchBytes += b.size()
	*b = batch{
		ops: emptied(b.ops), queues: emptied(b.queues), arrivals: emptied(b.arrivals),
		copies: b.copies[:0], congested: emptied(b.congested), refusals: emptied(b.refusals),
	}
	s.batches.Put(b)
}

// emptied returns s with no length, and with no pointers left to keep garbage alive.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
