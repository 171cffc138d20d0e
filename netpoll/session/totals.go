package session

import "github.com/warrenmq/warren/shard/queue"

// Totals count what one core's sessions have and have had. The broker's own connections are left out, but not their messages.
type Totals struct {
	// Publishers are the channels that have published.
	Connections, Channels, Publishers int64

	ConnectionsOpened, ChannelsOpened, QueuesDeclared int64
	// Moves counts the connections that have come from another core.
	Moves int64
	// Unroutable publishes are among those Published.
	Published, Unroutable, Confirmed queue.Reading
	// Returned counts the unroutable ones that went back, and ToConfirm those from channels in confirm mode.
	Returned, ToConfirm int64
	Sizes               Sizes
}

// Sizes counts published bodies.
type Sizes struct {
	Bytes uint64
	// Counts has one for each of SizeBounds, which leaves out those that a lower bound admits, and one for the rest.
	Counts [9]uint64
}

// SizeBounds are RabbitMQ's.
func SizeBounds() [8]int { return [...]int{100, 1e3, 1e4, 1e5, 1e6, 1e7, 5e7, 1e8} }

func (h *Host) countSize(size int) {
	class := 0
	for class < len(h.sizeBounds) && size > h.sizeBounds[class] {
		class++
	}
	h.totals.Sizes.Counts[class]++
	h.totals.Sizes.Bytes += uint64(size)
}

// Add adds other's counts to t.
func (t *Totals) Add(other *Totals) {
	t.Connections, t.ConnectionsOpened = t.Connections+other.Connections, t.ConnectionsOpened+other.ConnectionsOpened
	t.Channels, t.ChannelsOpened = t.Channels+other.Channels, t.ChannelsOpened+other.ChannelsOpened
	t.Publishers, t.QueuesDeclared = t.Publishers+other.Publishers, t.QueuesDeclared+other.QueuesDeclared
	t.Published, t.Unroutable = t.Published.Plus(other.Published), t.Unroutable.Plus(other.Unroutable)
	t.Confirmed, t.ToConfirm = t.Confirmed.Plus(other.Confirmed), t.ToConfirm+other.ToConfirm
	t.Returned, t.Sizes.Bytes = t.Returned+other.Returned, t.Sizes.Bytes+other.Sizes.Bytes
	t.Moves += other.Moves
	for i, n := range other.Sizes.Counts {
		t.Sizes.Counts[i] += n
	}
}

// Totals returns the host's totals.
func (h *Host) Totals() Totals {
	t := h.totals
	t.Published, t.Unroutable, t.Confirmed = h.published.Read(h.now), h.unroutable.Read(h.now), h.confirmed.Read(h.now)
	return t
}

// enrol adds the session to its host's totals, or with -1 takes it out.
func (s *Session) enrol(n int64) {
	if s.visible() {
		s.host.totals.Connections += n
		for _, ch := range s.channels {
			ch.enrol(n)
		}
	}
}

func (ch *channel) enrol(n int64) {
	if t := &ch.session.host.totals; ch.session.visible() && ch.state == channelOpen {
		if t.Channels += n; ch.publishes {
			t.Publishers += n
		}
	}
}

func (ch *channel) becomePublisher() {
	ch.enrol(-1)
	ch.publishes = true
	ch.enrol(1)
}
