package bench

// group is publishers and queues that exchange messages with nobody else, so that one thread
// can own all their state. Each of its publishers sends to each of its targets.
type group struct {
	sources []*source
	queues  []*queue
}

// source is what one publisher sends.
type source struct {
	index int // among all publishers
	lanes []lane
	// copies holds, for each copy of its messages, the ledgers that record it.
	copies [][]*ledger
}

// lane is a stream with its address.
type lane struct {
	stream *stream
	target int
	variant
}

// queue is a queue that consumers read.
type queue struct {
	index   int
	ledgers []ledger
	// refused holds, for each ledger, the messages that were refused once, twice and so on.
	refused []seqSet
}

// newGroups deals w's publishers and targets out to as many groups as it can.
func newGroups(w *Workload) []*group {
	groups := make([]*group, min(w.Publishers, w.targets()))
	for i := range groups {
		groups[i] = &group{}
	}
	for i := range w.Publishers {
		g := groups[i%len(groups)]
		g.sources = append(g.sources, &source{index: i, copies: make([][]*ledger, w.copies())})
	}
	var nextID uint64
	variants := w.variants()
	for target := range w.targets() {
		nextID = groups[target%len(groups)].addTarget(w, variants, target, nextID)
	}
	return groups
}

// addTarget adds the queues behind a target and the streams to it, numbered from id.
// It returns the next free id.
func (g *group) addTarget(w *Workload, variants []variant, target int, id uint64) uint64 {
	queues := make([]*queue, w.copies())
	for i := range queues {
		streams := len(g.sources) * len(variants)
		queues[i] = &queue{target + i, make([]ledger, streams), make([]seqSet, streams*w.Retries)}
	}
	for i := range queues[0].ledgers {
		from, v, s := g.sources[i/len(variants)], variants[i%len(variants)], &stream{id: id}
		if w.MixedTTL {
			s.delay = v.ttl
		}
		id++
		from.lanes = append(from.lanes, lane{s, target, v})
		for c, q := range queues {
			q.ledgers[i].stream = s
			from.copies[c] = append(from.copies[c], &q.ledgers[i])
		}
	}
	g.queues = append(g.queues, queues...)
	return id
}

// delivered returns how many of the source's messages its slowest queue has delivered.
func (s *source) delivered() uint64 {
	slowest := uint64(maxSequence)
	for _, ledgers := range s.copies {
		var n uint64
		for _, l := range ledgers {
			n += l.seen.len()
		}
		slowest = min(slowest, n)
	}
	return slowest
}

// undelivered returns how many messages the group's queues should still hold.
func (g *group) undelivered() (n uint64) {
	for _, q := range g.queues {
		for _, l := range q.ledgers {
			n += l.stream.sent - l.seen.len()
		}
	}
	return n
}
