package queue

// Totals are the counts of all of a host's queues. They are kept as things happen, so that
// reading them costs the same with a million queues as with one.
type Totals struct {
	Queues, Consumers, Ready, Unacked int64
	// Delayed messages are not among those Ready.
	Delayed int64
	// Memory is what counts against the budget.
	Memory int64
	// The rest is since the start, and includes deleted queues.
	Created, EmptyGets, DelayedLost int64
	Lost                            [Reasons][Losses]int64
	Traffic                         Traffic
}

// Add adds other's counts to t.
func (t *Totals) Add(other *Totals) {
	t.Queues, t.Consumers = t.Queues+other.Queues, t.Consumers+other.Consumers
	t.Ready, t.Unacked, t.Delayed = t.Ready+other.Ready, t.Unacked+other.Unacked, t.Delayed+other.Delayed
	t.Memory, t.Created, t.EmptyGets = t.Memory+other.Memory, t.Created+other.Created, t.EmptyGets+other.EmptyGets
	t.DelayedLost += other.DelayedLost
	for reason := range t.Lost {
		for loss, n := range other.Lost[reason] {
			t.Lost[reason][loss] += n
		}
	}
	t.Traffic.Add(&other.Traffic)
}

// Totals returns the counts as of the last Dispatch.
func (h *Host) Totals() Totals {
	t := h.totals
	t.Memory, t.Traffic = int64(h.unpaged+h.writing+h.cached), h.meters.read(h.Now)
	return t
}

// enrol counts the queue in or out, unless clients cannot see it.
func (q *Queue) enrol(n int64) {
	if t := &q.host.totals; !q.Definition.Hidden() {
		t.Queues, t.Created = t.Queues+n, t.Created+max(n, 0)
	}
}

// countConsumers follows a change in their number.
func (q *Queue) countConsumers(n int) {
	if !q.Definition.Hidden() {
		q.host.totals.Consumers += int64(n)
	}
}

// countUnacked follows a change in the messages that are out.
func (q *Queue) countUnacked(n int, bodyBytes int64) {
	q.unacked, q.unackedBytes = q.unacked+int64(n), q.unackedBytes+bodyBytes
	q.host.totals.Unacked += int64(n)
}

// reportLength brings a total up to date. A dispatch follows every change in length, and calls it.
func (q *Queue) reportLength(total *int64) {
	*total += q.length - q.reportedLength
	q.reportedLength = q.length
}
