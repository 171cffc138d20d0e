package session

import (
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
)

const (
	capabilityBlocked = "connection.blocked"
	// spaceCheckInterval is how often the disk is looked at while a publisher waits for space.
	spaceCheckInterval = 200 * time.Millisecond
)

// stall parks the channel, with no flight to wait for, until unstall. It then calls then.
// The connection's other channels go on, so their consumers can still drain queues.
func (ch *channel) stall(then func(*channel)) {
	s := ch.session
	ch.busy, ch.then = true, func() { then(ch) }
	s.busyChannels++
	s.stalled = append(s.stalled, ch)
}

// unstall lets each stalled channel look again at what it waits for.
func (s *Session) unstall() {
	for _, ch := range s.stalled {
		s.after(ch.resume)
	}
	s.stalled = nil
	s.host.advancing.add(s)
}

// abandonStall is for a channel that is about to be released, which takes care of its parked frames.
func (ch *channel) abandonStall() {
	s := ch.session
	if i := slices.Index(s.stalled, ch); i >= 0 {
		s.stalled, ch.busy = slices.Delete(s.stalled, i, i+1), false
		s.busyChannels--
	}
}

// backedUp reports whether the peer must read before the session may make more output.
func (s *Session) backedUp() bool { return s.out.size() >= maxBacklog && !s.mute }

func (ch *channel) awaitOutput() {
	if ch.session.evicted && ch.state == channelOpen { // its parked frames could ask for more
		ch.release(func() {})
	} else if ch.session.backedUp() {
		ch.stall((*channel).awaitOutput)
	}
}

// awaitSpace holds back a publish while disk space is low.
func (ch *channel) awaitSpace() {
	s, h := ch.session, ch.session.host
	if !h.lowOnSpace {
		return
	}
	if s.dismissed {
		ch.release(func() {})
		return
	}
	if ch.stall((*channel).awaitSpace); !s.blocked {
		s.setBlocked(true, &frame.ConnectionBlocked{Reason: "low on disk"})
		if h.blocked = append(h.blocked, s); len(h.blocked) == 1 {
			h.wheel.Set(&h.spaceCheck, h.now+spaceCheckInterval)
		}
	}
}

func (s *Session) setBlocked(blocked bool, notice frame.Method) {
	if s.blocked = blocked; s.phase == running && s.can(capabilityBlocked) {
		s.reply(0, notice)
	}
}

func (h *Host) checkSpace() {
	if h.lowOnSpace {
		h.shard.Disk.CheckSpace()
		for _, s := range h.blocked {
			s.Ready() // nothing else tells one with parked frames that the core is no longer crowded
		}
		h.wheel.Set(&h.spaceCheck, h.now+spaceCheckInterval)
		return
	}
	for _, s := range h.blocked {
		s.setBlocked(false, &frame.ConnectionUnblocked{})
		s.unstall()
	}
	h.blocked = nil
}
