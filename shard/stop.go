package shard

// A clean stop takes every shard through these steps, each finished on all before the next begins,
// with the connections closed after the first. Then all that was acknowledged is in the logs, and
// no dead letter is in two places.

// StopDelivering also keeps queues from being deleted for the loss of their consumers.
func (s *Shard) StopDelivering(done func()) {
	s.host.Stopping, s.diskNews = true, true
	done()
}

// DrainDeadLetters calls done once the shard has sent all that it can, including those that it
// must read first. Nothing expires from now on.
func (s *Shard) DrainDeadLetters(done func()) {
	s.frozen = true
	s.when(func() bool { return !s.host.HasDeaths() && !s.host.Reading() && s.deadLetters.away.Len() == 0 }, done)
}

// StopDeadLetters calls done once none is under way. Any that die later stay in their queues.
func (s *Shard) StopDeadLetters(done func()) {
	s.deadLetters.stopped = true
	s.when(func() bool { return s.deadLetters.away.Len() == 0 }, func() {
		for _, q := range s.queues {
			q.FlagRejected()
		}
		done()
	})
}

// AwaitDisk calls done once the disk has no job left.
func (s *Shard) AwaitDisk(done func()) { s.when(s.Disk.Idle, done) }

func (s *Shard) when(condition func() bool, done func()) {
	s.awaited = func() {
		if condition() {
			s.awaited = nil
			done()
		}
	}
}
