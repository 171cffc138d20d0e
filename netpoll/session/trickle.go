package session

import (
	"time"

	"github.com/warrenmq/warren/timerwheel"
)

const (
	// A peer trickles if trickleReads reads take less than trickleTime, and have a few small messages each.
	trickleReads, trickleTime    = 64, 6 * time.Millisecond
	trickleMessages, trickleSize = 6, 8 << 10
	// sipInterval is the time between its reads from then on.
	sipInterval = 2 * timerwheel.Tick
	// The rate is checked after each sipsPerCheck reads, and measured afresh after maxChecks.
	sipsPerCheck, maxChecks = 8, 256
	// maxSilent is how many checks in a row may find nothing.
	maxSilent         = 8
	maxTrickleBackoff = 1024
)

// trickle saves system calls on a peer that writes each message or frame by itself and does not wait
// for answers. Once reading each as it comes takes most of the core, its socket leaves the poller and
// is read by a timer. That is given up if the peer then sends less, as one that waits for answers
// does, and is tried less and less often.
type trickle struct {
	sample
	sipping        bool
	sip            timerwheel.Timer
	rate           float64 // before the sipping
	checks, silent int
	skip, backoff  int // in samples
}

// sample is some reads in a row.
type sample struct {
	start, busyAtStart            time.Duration
	reads, empty, bytes, messages int
}

// watchTrickle follows each read.
func (s *Session) watchTrickle(n int) {
	h, t := s.host, &s.trickle
	if t.reads, t.bytes, t.messages = t.reads+1, t.bytes+n, t.messages+h.publishes; n == 0 {
		t.empty++
	}
	if t.reads < trickleReads && (!t.sipping || t.reads < sipsPerCheck) {
		return
	}
	last := t.sample
	t.sample = sample{start: h.now, busyAtStart: h.load.busy}
	elapsed, busy := h.now-last.start, h.load.busy-last.busyAtStart
	rate := float64(last.bytes) / float64(elapsed)
	switch t.checks++; {
	case t.sipping && t.checks == maxChecks:
		s.stopSipping()
	case t.sipping && last.empty > 0: // a pause, which a peer that waits only for answers would not make
		if t.silent++; last.bytes > 0 {
			t.silent = 0
		} else if t.silent >= maxSilent {
			s.stopSipping()
		}
	case t.sipping && rate < 0.75*t.rate:
		t.skip, t.backoff = t.backoff, min(2*t.backoff+1, maxTrickleBackoff)
		s.stopSipping()
	case t.sipping:
		t.backoff /= 2
	case t.skip > 0:
		t.skip--
	case elapsed <= 0 || elapsed > trickleTime || last.messages > trickleReads*trickleMessages || last.bytes > trickleReads*trickleSize:
	case s.phase == running && (100*busy > busyShare*elapsed || h.sipping > 0):
		t.sipping, t.rate, t.checks, t.silent = true, rate, 0, 0
		h.sipping++
		s.socket.Leave()
		s.awaitSip()
	}
}

// awaitSip keeps a core's sessions in step, so that they share a wake-up.
func (s *Session) awaitSip() {
	s.host.wheel.Set(&s.trickle.sip, s.host.now.Truncate(sipInterval)+sipInterval)
}

func (s *Session) takeSip() {
	if s.phase != running || !s.wantsInput() {
		s.stopSipping()
		return
	}
	s.awaitSip()
	s.socket.Retry()
	s.Ready()
}

func (s *Session) stopSipping() {
	if t := &s.trickle; t.sipping {
		t.sipping = false
		s.host.sipping--
		s.host.wheel.Stop(&t.sip)
		s.join()
	}
}

// join has the socket's events come on the session's core.
func (s *Session) join() {
	if err := s.socket.Join(s.host.shard.Index); err != nil {
		s.mute = true
		s.lose(err)
	}
	s.Ready()
}
