package session

import (
	"cmp"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// track records a run that is about to get the next delivery tags.
func (ch *channel) track(run queue.Run, to *consumer, from *topology.Queue) {
	host, u := ch.session.host, &ch.unacked
	deadline := host.now + cmp.Or(from.Settings().ConsumerTimeout, host.config.AckTimeout)
	u.runs.Push(unackedRun{firstTag: ch.lastTag + 1, run: run, open: run.Mask, consumer: to, queue: from, deadline: deadline})
	if deadline < u.timer.Deadline() {
		host.wheel.Set(&u.timer, deadline)
	}
}

// acknowledge handles basic.ack, basic.nack and basic.reject.
func (ch *channel) acknowledge(method frame.MethodID, ack frame.Ack) *frame.Error {
	outcome := queue.Ack
	if method != frame.IDBasicAck {
		if outcome = queue.Reject; ack.Requeue {
			outcome = queue.Requeue
		}
	}
	var last *unackedRun
	var through, own queue.Mask
	if ack.Tag != 0 || !ack.Multiple {
		if last = ch.unacked.find(ack.Tag); last != nil {
			through, own = last.through(ack.Tag)
		}
		if last == nil || last.open&own == 0 {
			return frame.Errorf(frame.PreconditionFailed, "unknown delivery tag %d", ack.Tag)
		}
	}
	if ack.Multiple {
		u := &ch.unacked
		for i := max(0, u.index(u.closedThrough)); i < u.runs.Len() && u.runs.At(i) != last; i++ {
			ch.resolve(u.runs.At(i), u.runs.At(i).open, outcome)
		}
		own, u.closedThrough = through, cmp.Or(ack.Tag, ch.lastTag)
	}
	if last != nil {
		ch.resolve(last, last.open&own, outcome)
	}
	ch.tidyUnacked()
	return nil
}

// resolve closes open tags, and settles their messages now or at the commit.
func (ch *channel) resolve(r *unackedRun, mask queue.Mask, outcome queue.Outcome) {
	if mask == 0 {
		return
	}
	if r.open &^= mask; ch.tx == nil {
		ch.settle(r, mask, outcome)
		return
	}
	r.pending |= mask
	ch.tx.durable = ch.tx.durable || r.queue.Durable
	ch.tx.settlements = append(ch.tx.settlements, txSettlement{r.firstTag, mask, outcome})
}

// settle tells the queue about messages that are no longer open or pending.
func (ch *channel) settle(r *unackedRun, mask queue.Mask, outcome queue.Outcome) {
	var to *queue.Consumer
	if r.consumer != nil {
		if to = &r.consumer.Consumer.Consumer; to.Limiter != nil && !to.AutoAck {
			to.Limiter.Release(mask.Len())
		}
	}
	ch.session.sender.Settle(r.queue.Shard, queue.Run{Chunk: r.run.Chunk, Mask: mask}, to, outcome)
	if r.spent() && outcome != queue.PutBack {
		ch.unacked.spent++
	}
}

// requeueAll gives back every message whose tag is open.
func (ch *channel) requeueAll() {
	for i := range ch.unacked.runs.Len() {
		if r := ch.unacked.runs.At(i); r.open != 0 {
			mask := r.open
			r.open = 0
			ch.settle(r, mask, queue.Requeue)
		}
	}
	ch.tidyUnacked()
}

// tidyUnacked follows every change to what is outstanding.
func (ch *channel) tidyUnacked() {
	ch.unacked.tidy()
	ch.wakeStarved()
}

func (ch *channel) basicRecover(requeue, async bool) *frame.Error {
	if !requeue {
		return frame.Errorf(frame.NotImplemented, "requeue=false")
	}
	ch.requeueAll()
	ch.replyUnless(async, &frame.BasicRecoverOk{})
	return nil
}

// checkAckTimeout closes a channel that has sat on a delivery for too long. Its timer
// is not moved by acknowledgements, so it mostly finds only a later deadline.
func (ch *channel) checkAckTimeout() {
	const busyRecheck = 100 * time.Millisecond
	s, u := ch.session, &ch.unacked
	var oldest *unackedRun
	for i := range u.runs.Len() {
		if r := u.runs.At(i); !r.spent() && (oldest == nil || r.deadline < oldest.deadline) {
			oldest = r
		}
	}
	switch {
	case oldest == nil:
	case oldest.deadline > s.host.now:
		s.host.wheel.Set(&u.timer, oldest.deadline)
	case ch.busy:
		s.host.wheel.Set(&u.timer, s.host.now+busyRecheck)
	default:
		err := frame.Errorf(frame.PreconditionFailed, "delivery acknowledgement on channel %d timed out. Timeout value "+
			"used: %d ms. This timeout value can be configured, see consumers doc guide to learn more",
			ch.id, cmp.Or(oldest.queue.Settings().ConsumerTimeout, s.host.config.AckTimeout).Milliseconds())
		s.host.config.Log.Warn("closing channel", "peer", s.transport.Peer, "queue", oldest.queue.Name, "error", err.Error())
		ch.fail(err, 0)
		s.send()
	}
}
