package session

// A session gets three kinds of turn from its host's round: to read, to advance and to write.

// Ready puts the session on the lists for whatever it can do with its socket now.
func (s *Session) Ready() {
	if s.wantsInput() && s.socket.Readable() {
		if s.floods {
			s.host.flooding.add(s)
		} else {
			s.host.reading.add(s)
		}
	}
	if s.phase != closed && s.out.size() > 0 && s.socket.Writable() {
		s.host.writing.add(s)
	}
}

func (s *Session) wantsInput() bool {
	return s.phase != closed && !s.peerGone && !s.throttled() && !s.backedUp()
}

// throttled reports whether the broker, and not the peer, is why the socket is not read.
func (s *Session) throttled() bool {
	r := &s.host.room
	return s.sender.Full() || s.parkedBytes >= maxParked || s.paused || s.move != nil || s.listed&r.line.bit != 0 ||
		s.parkedBytes > harmless && r.crowded()
}

// read handles one read's worth of input and returns its size.
func (s *Session) read() int {
	if !s.wantsInput() || s.awaitTurn() {
		return 0
	}
	free := s.host.free()
	free = free[:min(len(free), s.host.readLimit)]
	if s.host.shard.Crowded() || s.host.lowOnSpace && s.host.room.crowded() {
		free = free[:crowdedRead]
	}
	n, err := s.socket.Read(free)
	s.floods = n == len(free)
	if err != nil {
		s.lose(err)
	} else if n > 0 {
		s.heard = true
		s.received.Add(n, s.host.now)
		slab := s.host.claim(n)
		s.feed(free[:n])
		s.marks.Push(mark{flight: s.sender.Flight(), slab: slab})
	}
	s.watchTrickle(n)
	s.send()
	return n
}

// advance acts on deliveries and landed flights.
func (s *Session) advance() {
	if s.move != nil && s.move.fenced {
		s.cross()
		return
	}
	s.deliver()
	for s.markDue() {
		switch m := s.marks.Pop(); {
		case m.slab != nil:
			s.host.release(m.slab)
		case m.confirms != nil:
			m.confirms.confirm(m.upTo)
		default:
			m.then()
		}
	}
	s.windDown()
	if s.send(); s.move != nil {
		s.fence()
	} else if s.reviewed != s.host.load.start {
		s.review()
	}
}

// send ends a turn: it sends what the turn has gathered, and books the next.
func (s *Session) send() {
	if s.host.publishes > 0 {
		s.endTurn() // in the room's line
	}
	s.weigh()
	s.host.makeRoom()
	s.host.published.Add(s.host.publishes, s.host.now)
	s.host.publishes = 0
	s.markConfirms()
	s.sender.Send()
	if s.markDue() {
		s.host.advancing.add(s)
	}
	s.Ready()
}

// write writes once.
func (s *Session) write() {
	if s.phase == closed {
		return
	}
	s.host.vectors = s.out.pending(s.host.vectors[:0])
	n, err := s.socket.Write(s.host.vectors)
	if s.sent.Add(n, s.host.now); err != nil {
		// What the peer sent before it went still counts, so the end is left to the reads.
		s.mute, n = true, s.out.size()
	}
	wasBackedUp := s.out.size() >= maxBacklog
	if s.out.discard(n); n > 0 {
		s.wrote = s.host.now
	}
	s.weigh()
	if s.spoke = true; wasBackedUp && !s.backedUp() {
		s.unstall()
	}
	if s.canDeliver() || s.phase == ended {
		s.host.advancing.add(s)
	}
	s.Ready()
}
