package queue

import "github.com/warrenmq/warren/dlx"

// Outcome is what becomes of a delivery.
type Outcome uint8

// The outcomes.
const (
	// Ack removes the message.
	Ack Outcome = iota
	// AutoAck removes a message that needed no acknowledgement.
	AutoAck
	// Reject dead-letters it.
	Reject
	// Requeue makes it ready again, as a redelivery.
	Requeue
	// PutBack makes it ready again as if it had never left, because no client saw it.
	PutBack
	// Copied leaves it out, but lets its memory go. Another outcome follows.
	Copied
)

// Settle reports the outcome of a run that went to a consumer or, if that is nil, to Get.
func (r Run) Settle(to *Consumer, outcome Outcome) {
	q := r.Chunk.queue
	if r.Chunk.lent &^= r.Mask; outcome == Copied {
		return
	}
	if n := r.Mask.Len(); to == nil || !to.AutoAck {
		q.countUnacked(-n, -r.Chunk.bodyBytes(r.Mask))
		if outcome == Ack {
			q.count(Acked, n)
		}
		if to != nil {
			to.settled(n)
		}
	}
	switch {
	case outcome == Ack || outcome == AutoAck || q.deleted:
		r.release()
	case outcome == Reject:
		q.kill(r, dlx.Rejected)
	default:
		var spent Mask
		if outcome == Requeue {
			spent = q.countReturns(r)
		}
		if r.Mask != spent {
			q.requeue(Run{r.Chunk, r.Mask &^ spent})
		}
		if spent != 0 {
			q.kill(Run{r.Chunk, spent}, dlx.DeliveryLimit)
		}
		q.changed()
	}
}

// countReturns returns the messages that are now past the delivery limit.
func (q *Queue) countReturns(r Run) (spent Mask) {
	c := r.Chunk
	returns := lazily(&c.returns)
	c.redelivered |= r.Mask
	for rest := r.Mask; rest != 0; {
		// Those that have come back equally often, which is usually all, share a record.
		n, same := returns[rest.First()]+1, Mask(0)
		for i := range rest.All() {
			if returns[i]+1 == n {
				returns[i], same = n, same|1<<i
			}
		}
		if rest &^= same; int64(n) > q.settings.DeliveryLimit {
			spent |= same
		}
		if logged := same & c.logged; logged != 0 {
			q.host.Disk.Records().Returned(c.id(), uint64(logged), n)
		}
	}
	return spent
}
