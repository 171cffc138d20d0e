package session

import (
	"github.com/warrenmq/warren/frame"
)

// feed consumes what one read brought. Records are built in place, so it overwrites data.
func (s *Session) feed(data []byte) {
	if s.carry != nil || s.phase == awaitingHeader {
		data = s.completeCarry(data)
	}
	var whole frame.Published
	for len(data) > 0 && !s.deaf {
		if n := whole.Parse(data, s.frameMax); n > 0 {
			if ch := s.channel(whole.Channel); ch != nil && ch.takesPublish() && whole.BodySize <= s.host.config.MaxMessageSize {
				ch.publishWhole(&whole)
				data = data[n:]
				continue
			}
		}
		n := s.feedFrame(data)
		if n == 0 {
			s.keep(data)
			return
		}
		data = data[n:]
	}
}

// feedFrame handles the frame that starts data and returns its size, or 0 if it is not whole.
func (s *Session) feedFrame(data []byte) int {
	f, n, err := frame.Next(data, s.frameMax)
	if err != nil {
		// There is no telling where the next frame starts.
		s.fail(err, 0)
		s.deaf = true
		return len(data)
	}
	if n > 0 {
		s.handle(f)
	}
	return n
}

func (s *Session) keep(data []byte) { s.carry = s.host.shard.Buffers.Append(s.carry, data) }

// completeCarry takes from data the rest of what an earlier read began, and returns what follows.
func (s *Session) completeCarry(data []byte) []byte {
	for len(data) > 0 {
		want := frame.PrefixSize
		if s.phase == awaitingHeader {
			want = len(frame.ProtocolHeader)
		} else if len(s.carry) >= want {
			want = frame.Size(s.carry)
		}
		n := min(want-len(s.carry), len(data))
		s.keep(data[:n])
		data = data[n:]
		if len(s.carry) < want {
			break
		}
		if s.phase == awaitingHeader {
			s.greet(string(s.carry))
		} else if !s.deaf && s.feedFrame(s.carry) == 0 {
			continue
		}
		s.dropCarry()
		break
	}
	return data
}

func (s *Session) dropCarry() {
	s.host.shard.Buffers.Put(s.carry)
	s.carry = nil
}

func (s *Session) channel(id uint16) *channel {
	if s.latest == nil || s.latest.id != id {
		s.latest = s.channels[id]
	}
	return s.latest
}

func (s *Session) handle(f frame.Frame) {
	switch {
	case s.phase >= ending:
		s.handleWhileClosing(f)
	case f.Type == frame.TypeHeartbeat && f.Channel == 0:
	case f.Type == frame.TypeHeartbeat, f.Type != frame.TypeMethod && f.Channel == 0:
		s.fail(frame.Errorf(frame.UnexpectedFrame, "type %d, on channel %d", f.Type, f.Channel), 0)
	case f.Channel == 0:
		s.handleConnection(f.Payload)
	default:
		s.handleOnChannel(f)
	}
}

func (s *Session) handleOnChannel(f frame.Frame) {
	if ch := s.channel(f.Channel); ch != nil {
		ch.receive(f)
		return
	}
	switch id := frame.PeekID(f.Payload); {
	case s.phase < running:
		s.fail(frame.Errorf(frame.ChannelError, "expected 'connection.open' before a frame on channel %d", f.Channel), 0)
	case f.Type != frame.TypeMethod:
		s.fail(errExpectedMethod(), 0)
	case id == frame.IDChannelCloseOk: // both sides closed at once
	case id != frame.IDChannelOpen:
		s.fail(frame.Errorf(frame.ChannelError, "expected 'channel.open'"), id)
	case len(s.channels) >= s.channelMax:
		s.fail(frame.Errorf(frame.NotAllowed,
			"number of channels opened (%d) has reached the negotiated channel_max (%d)", len(s.channels), s.channelMax), 0)
	default:
		if err := s.checkParts(); err != nil {
			s.fail(err, id)
		} else {
			s.openChannel(f.Channel)
		}
	}
}

func errExpectedMethod() *frame.Error {
	return frame.Errorf(frame.UnexpectedFrame, "expected method frame, got non method frame instead")
}
