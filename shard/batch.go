package shard

import (
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// batch is one sender's operations for one shard, in order. It makes a round trip: the shard
// applies it and sends it back with the outcome, and it rests in its home core's free list.
type batch struct {
	home, to int
	flight   *flight
	applied  bool

	ops      []op
	queues   []*topology.Queue
	arrivals []queue.Arrival
	copies   []byte // records that had nowhere else to stay
	refusals []queue.Refusal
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

// A batch that has grown past these is not kept for reuse.
const (
	keptArrivals = 16 << 10
	keptCopies   = 2 << 20
)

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
			o.call(at)
		case o.run.Chunk != nil:
			o.run.Settle(o.consumer, o.outcome)
		default:
			b.publish(at, b.queues[o.queues:next.queues], b.arrivals[o.arrivals:next.arrivals])
		}
	}
	for i := range b.arrivals {
		b.arrivals[i].Large.Release()
	}
	// Deliveries go first, so that none can follow the answer to a cancel.
	at.dispatch()
	b.applied = true
	at.send(b.home, b)
}

func (b *batch) publish(at *Shard, queues []*topology.Queue, arrivals []queue.Arrival) {
	for _, definition := range queues {
		if q := at.Queue(definition); q != nil {
			b.refusals = q.Publish(arrivals, b.refusals)
		}
	}
}

func (s *Shard) recycle(b *batch) {
	if cap(b.arrivals) > keptArrivals || cap(b.copies) > keptCopies {
		return
	}
	*b = batch{
		ops: emptied(b.ops), queues: emptied(b.queues), arrivals: emptied(b.arrivals),
		copies: b.copies[:0], refusals: emptied(b.refusals),
	}
	s.batches.Put(b)
}

// emptied returns s with no length, and with no pointers left to keep garbage alive.
func emptied[T any](s []T) []T {
	clear(s)
	return s[:0]
}
