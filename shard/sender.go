package shard

import (
	"cmp"
	"slices"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

const (
	// window is the bytes that one sender may have on their way to queues and to the disk.
	// It is what bounds the rings, which refuse nothing.
	window = 4 << 20
	// coreWindow is the total past which a core's senders have one flight at a time each.
	coreWindow = 16 << 20
	// arrivalCost is about what a queue spends on a message beside its bytes.
	arrivalCost = 32
)

// Sender gathers operations into a batch for each shard, and sends them together as a flight.
// Each shard applies a sender's operations in order. Flights are numbered from 1 and land in
// order, each once all its batches have been applied.
type Sender struct {
	// Affinity has a vote for each batch.
	Affinity Affinity

	home   *Shard
	landed func([]queue.Refusal, error)

	open      []*batch
	openBytes int
	// Publishes to the same queues share one op: route is where the latest went, and routed its batches.
	route  []*topology.Queue
	routed []*batch

	flights  ring.FIFO[*flight]
	sent     uint64
	inFlight int
}

type flight struct {
	sender  *Sender
	batches []*batch // recycled together, since one may read records from another
	away    int
	bytes   int
}

// NewSender returns a sender for this core. landed is called from Run for each flight, with the
// publishes in it that queues refused, and with an error if it needed a sync that has failed.
func (s *Shard) NewSender(landed func([]queue.Refusal, error)) *Sender {
	return &Sender{home: s, landed: landed}
}

// Rehome gives a sender that has nothing gathered or in flight to another core.
func (s *Sender) Rehome(to *Shard) { s.home, s.Affinity = to, Affinity{} }

// Publish puts a message in some queues. Its record must stay as it is until the flight lands.
func (s *Sender) Publish(queues []*topology.Queue, m message.Message, token uint64) {
	if !slices.Equal(queues, s.route) {
		s.startRoute(queues)
	}
	if s.openBytes += (len(m.Record) + arrivalCost) * len(queues); m.Large != nil {
		s.openBytes += m.Record.BodySize()
	}
	for _, b := range s.routed {
		m.Large.Retain()
		// Field by field: copying a struct that has just been built stalls the processor.
		b.arrivals = append(b.arrivals, queue.Arrival{})
		a := &b.arrivals[len(b.arrivals)-1]
		a.Record, a.Large, a.Token = m.Record, m.Large, token
	}
}

// PublishParts is Publish for a message whose record is yet to be built. It borrows nothing.
// The body is in large if that is not nil.
func (s *Sender) PublishParts(queues []*topology.Queue, parts *message.Parts, body []byte, large *message.Body, token uint64) {
	b := s.batchFor(queues[0].Shard)
	start := len(b.copies)
	b.copies = parts.Append(b.copies, body, large)
	s.Publish(queues, message.Message{Record: b.copies[start:], Large: large}, token)
}

func (s *Sender) startRoute(queues []*topology.Queue) {
	s.route, s.routed = append(s.route[:0], queues...), s.routed[:0]
	for _, q := range queues {
		b := s.batchFor(q.Shard)
		if !slices.Contains(s.routed, b) {
			b.add(op{})
			s.routed = append(s.routed, b)
		}
		b.queues = append(b.queues, q)
	}
}

// Settle ends the delivery of a run from a shard to a consumer, or to a get if that is nil.
func (s *Sender) Settle(shard int, run queue.Run, consumer *queue.Consumer, outcome queue.Outcome) {
	b := s.batchFor(shard)
	if n := len(b.ops); n > 0 {
		if last := &b.ops[n-1]; last.consumer == consumer && last.outcome == outcome && last.run.Extend(run) {
			return
		}
	}
	s.route = s.route[:0]
	b.add(op{run: run, consumer: consumer, outcome: outcome})
}

// Call runs f on a shard. What f writes may be read once the flight has landed.
func (s *Sender) Call(shard int, f func(*Shard)) {
	s.route = s.route[:0]
	s.batchFor(shard).add(op{call: f})
}

// Sync has the flight land only once the definitions, and all that it does on any shard, have been synced.
func (s *Sender) Sync() {
	if len(s.open) == 0 {
		s.batchFor(s.home.Index)
	}
	for _, b := range s.open {
		b.sync = true
	}
}

func (s *Sender) batchFor(shard int) *batch {
	for _, b := range s.open {
		if b.to == shard {
			return b
		}
	}
	b := s.home.batches.Get()
	s.home.batchBytes -= b.size()
	b.home, b.to = s.home.Index, shard
	s.open = append(s.open, b)
	return b
}

// Send sends what has been gathered, if anything. Other cores see it after the shard's next Flush.
func (s *Sender) Send() {
	if len(s.open) == 0 {
		return
	}
	f := s.home.flights.Get()
	f.sender, f.away, f.bytes, f.batches = s, len(s.open), s.openBytes, append(f.batches, s.open...)
	for _, b := range s.open {
		b.flight = f
		s.Affinity.Vote(b.to)
		s.home.send(b.to, b)
	}
	s.flights.Push(f)
	s.sent++
	s.inFlight += s.openBytes
	s.home.inFlight += s.openBytes
	s.open, s.openBytes, s.route, s.routed = emptied(s.open), 0, emptied(s.route), emptied(s.routed)
}

// Flight returns the number of the flight with whose landing everything so far will have been applied.
func (s *Sender) Flight() uint64 {
	if len(s.open) > 0 {
		return s.sent + 1
	}
	return s.sent
}

// Landed returns the number of the last flight that has landed.
func (s *Sender) Landed() uint64 { return s.sent - uint64(s.flights.Len()) }

// Idle reports whether nothing is gathered or in flight.
func (s *Sender) Idle() bool { return s.Flight() == s.Landed() }

// Full reports whether the window is used up, so that the caller should wait for a landing.
func (s *Sender) Full() bool {
	return s.inFlight+s.openBytes >= window || s.inFlight > 0 && s.home.Crowded()
}

// Overfull reports whether the caller should not even finish with the input that it has.
// It takes a wide fanout to get there.
func (s *Sender) Overfull() bool { return s.openBytes >= window }

// Crowded reports whether this core's senders together have all that they should in flight.
func (s *Shard) Crowded() bool { return s.inFlight >= coreWindow }

// returned notes that one of a flight's batches is back.
func (s *Sender) returned(f *flight) {
	f.away--
	for s.flights.Len() > 0 && (*s.flights.At(0)).away == 0 {
		f := s.flights.Pop()
		s.inFlight -= f.bytes
		s.home.inFlight -= f.bytes
		first := f.batches[0]
		for _, b := range f.batches[1:] {
			first.refusals, first.err = append(first.refusals, b.refusals...), cmp.Or(first.err, b.err)
		}
		s.landed(first.refusals, first.err)
		for _, b := range f.batches {
			s.home.recycle(b)
		}
		*f = flight{batches: emptied(f.batches)}
		s.home.flights.Put(f)
	}
}
