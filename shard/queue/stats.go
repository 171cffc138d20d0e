package queue

import (
	"time"

	"github.com/warrenmq/warren/dlx"
)

// ratePeriod is the least time over which a rate is taken. The most is twice that.
const ratePeriod = 5 * time.Second

// Meter counts events, and knows their recent rate with no timer to sample it.
type Meter struct {
	total, current, previous int64
	end                      time.Duration // of the current period
}

// Add counts n events.
func (m *Meter) Add(n int, now time.Duration) {
	if now >= m.end {
		m.turn(now)
	}
	m.total += int64(n)
	m.current += int64(n)
}

func (m *Meter) turn(now time.Duration) {
	if m.previous = m.current; now >= m.end+ratePeriod {
		m.previous = 0
	}
	m.current, m.end = 0, now-now%ratePeriod+ratePeriod
}

// Reading is a Meter's total, and its rate per second.
type Reading struct {
	Total int64
	Rate  float64
}

// Read returns the reading at a time.
func (m *Meter) Read(now time.Duration) Reading {
	m.Add(0, now)
	return Reading{m.total, float64(m.current+m.previous) / (2*ratePeriod - (m.end - now)).Seconds()}
}

// Plus returns the sum of two readings.
func (r Reading) Plus(other Reading) Reading {
	return Reading{r.Total + other.Total, r.Rate + other.Rate}
}

// Event is something that happens to messages.
type Event uint8

// The events.
const (
	Published Event = iota
	Delivered
	DeliveredNoAck
	Got
	GotNoAck
	Redelivered
	Acked
	// Dropped is a dead letter that no queue took.
	Dropped
	died       // one for each reason follows from here
	eventCount = died + Event(Reasons)
)

// Reasons is the number of reasons for which a message can die.
const Reasons = dlx.DeliveryLimit + 1

// Died returns the event of a death, whether or not the queue has a dead-letter exchange.
func Died(reason dlx.Reason) Event { return died + Event(reason) }

// Traffic has a reading for each Event.
type Traffic [eventCount]Reading

// Add adds other's readings to t's.
func (t *Traffic) Add(other *Traffic) {
	for i := range t {
		t[i] = t[i].Plus(other[i])
	}
}

type meters [eventCount]Meter

func (m *meters) read(now time.Duration) (t Traffic) {
	for i := range m {
		t[i] = m[i].Read(now)
	}
	return t
}

func (q *Queue) count(e Event, n int) {
	q.meters[e].Add(n, q.host.Now)
	q.host.meters[e].Add(n, q.host.Now)
}

// Stats are a queue's counts at one moment, or the sum of several queues'.
type Stats struct {
	Ready, ReadyBytes     int64
	Unacked, UnackedBytes int64
	Memory                int64
	Consumers             int
	Traffic               Traffic
}

// Add adds other's counts to s.
func (s *Stats) Add(other *Stats) {
	s.Ready, s.ReadyBytes = s.Ready+other.Ready, s.ReadyBytes+other.ReadyBytes
	s.Unacked, s.UnackedBytes = s.Unacked+other.Unacked, s.UnackedBytes+other.UnackedBytes
	s.Memory, s.Consumers = s.Memory+other.Memory, s.Consumers+other.Consumers
	s.Traffic.Add(&other.Traffic)
}

// Depth returns the queue's counts without its traffic. It does not count as use.
func (q *Queue) Depth() Stats {
	return Stats{
		Ready: int64(q.Len()), ReadyBytes: q.bytes, Unacked: q.unacked, UnackedBytes: q.unackedBytes,
		Memory: int64(q.memory), Consumers: q.all.Len(),
	}
}

// Traffic returns what has happened in the queue.
func (q *Queue) Traffic() Traffic { return q.meters.read(q.host.Now) }
