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
	stream           *stream
	target, priority int
}

// queue is a queue that consumers read.
type queue struct {
	index   int
	ledgers []ledger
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
	for target := range w.targets() {
		nextID = groups[target%len(groups)].addTarget(w, target, nextID)
	}
	return groups
}

// addTarget adds the queues behind a target and the streams to it, numbered from id.
// It returns the next free id.
func (g *group) addTarget(w *Workload, target int, id uint64) uint64 {
	queues := make([]*queue, w.copies())
	for i := range queues {
		queues[i] = &queue{target + i, make([]ledger, len(g.sources)*w.levels())}
	}
	for i := range queues[0].ledgers {
		from, s := g.sources[i/w.levels()], &stream{id: id}
		id++
		from.lanes = append(from.lanes, lane{s, target, i % w.levels()})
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
