package bench

import (
	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// settler encodes a consumer's acks and refusals.
type settler struct {
	ackEvery, unacked int
	order             []int // in which to ack ackEvery deliveries, or nil for one ack of all
	retries           int
	requeue           bool
	refused           []seqSet // the queue's
	writes            Writes
	out               []byte // frames to write once the input is handled
}

func newSettler(w *Workload, q *queue) settler {
	s := settler{ackEvery: w.AckEvery, retries: w.Retries, requeue: w.RetryTTL == 0, refused: q.refused, writes: w.Writes}
	if w.ShuffleAcks {
		s.order = shuffled(w.AckEvery)
	}
	return s
}

// ack settles the unacked deliveries, of which last is the latest.
func (s *settler) ack(last uint64) {
	if s.order == nil {
		s.out = frame.AppendAck(s.out, wire.Channel, frame.IDBasicAck, last, s.unacked > 1)
	}
	for _, i := range s.order {
		if i < s.unacked {
			s.out = frame.AppendAck(s.out, wire.Channel, frame.IDBasicAck, last-uint64(s.unacked-1-i), false)
		}
	}
	s.unacked = 0
}

// refuse sends a message back, unless it is foreign or has had all its retries.
func (s *settler) refuse(c *checker, stamp *[MinSize]byte, tag uint64) (refused bool) {
	i, n, ours := c.find(stamp)
	for attempt := 0; ours && !refused && attempt < s.retries; attempt++ {
		refused = s.refused[int(i)*s.retries+attempt].add(n)
	}
	switch {
	case !refused:
	case s.requeue:
		s.out = frame.AppendMethod(s.out, wire.Channel, &frame.BasicNack{DeliveryTag: tag, Requeue: true})
	default:
		s.out = frame.AppendMethod(s.out, wire.Channel, &frame.BasicReject{DeliveryTag: tag})
	}
	return refused
}
