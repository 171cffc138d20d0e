package queue

// Loss is why a dead message had nowhere to go.
type Loss uint8

// The losses.
const (
	// NoExchange is the usual end of a message in a queue that has no dead-letter exchange.
	NoExchange Loss = iota
	NoRoute
	Refused
	Abandoned
	// Losses is their number.
	Losses
)

// String returns a name for a label.
func (l Loss) String() string {
	return [...]string{"no_exchange", "no_route", "refused", "abandoned"}[l]
}

func (l Loss) explain() string {
	return [...]string{
		"its queue no longer has a dead-letter exchange",
		"it leads to no queue, or only round in a cycle",
		"a queue that it leads to is full",
		"its queue has gone or no longer holds dead letters",
	}[l]
}

// Lose counts one of the messages as dropped, and logs its queue's count each time that gains a digit.
func (d *Death) Lose(why Loss) {
	q, what, where := d.Chunk.queue, "a dead letter was dropped", "queue"
	if q.line == nil {
		q.host.totals.Lost[d.Reason][why]++
		q.count(Dropped, 1)
	} else {
		what, where = "a delayed message was dropped when it came due", "exchange"
		q.host.totals.DelayedLost++
		q.meters[Dropped].Add(1, q.host.Now)
	}
	if lost := q.meters[Dropped].total; lost >= q.nextLossReport {
		q.nextLossReport = 10 * lost
		q.host.Log.Warn(what, where, q.Definition.Name, "reason", why.explain(), "total", lost)
	}
}
