package session

import (
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

// closeTimeout is how long the peer has to take the last output and close its end.
const closeTimeout = 10 * time.Second

// closing is the state of a connection's end. However that comes, the frames received so far take
// effect, then the channels give back their messages, then the exclusive queues go, and only
// then is the peer told. So a client that reconnects at once finds everything released.
type closing struct {
	farewell []frame.Method // connection.close or close-ok, not yet sent
	released bool           // the exclusive queues are on their way out
	deaf     bool           // input is read only to be dropped
	mute     bool           // output can no longer reach the peer
	peerGone bool
	disowned bool // a sync has failed, so its channels must promise nothing more
	shutDown bool // the socket's writing end

	dismissed bool // by an operator, so publishes that lack disk space are dropped
}

// fail closes the connection with an error.
func (s *Session) fail(err *frame.Error, method frame.MethodID) {
	if s.phase >= ending {
		return
	}
	if err.Code != frame.ConnectionForced {
		s.host.config.Log.Warn("closing connection", "peer", s.transport.Peer, "user", clip(s.userName), "error", err.Error())
	}
	if s.phase == awaitingHeader {
		s.end(nil)
		return
	}
	farewell := frame.ConnectionClose(err.Close(method))
	s.end(&farewell)
}

// lose ends a connection whose peer has gone.
func (s *Session) lose(cause error) {
	if s.visible() {
		s.host.config.Log.Info("connection lost", "peer", s.transport.Peer, "user", s.userName, "cause", cause)
	}
	s.peerGone = true
	s.end(nil)
}

func (s *Session) end(farewell frame.Method) {
	if s.phase < ending {
		s.vacate()
		s.enrol(-1)
		_, answered := farewell.(*frame.ConnectionClose)
		s.phase, s.deaf = ending, !answered
		if farewell != nil {
			s.farewell = append(s.farewell, farewell)
		}
		s.host.wheel.Stop(&s.beat)
		s.restartCloseTimeout()
	}
	s.unstall()
}

func (s *Session) restartCloseTimeout() {
	s.host.wheel.Set(&s.deadline, s.host.now+s.host.closeTimeout)
}

// handleWhileClosing waits for the answer to the broker's connection.close.
func (s *Session) handleWhileClosing(f frame.Frame) {
	if f.Type != frame.TypeMethod || f.Channel != 0 {
		return
	}
	id := frame.PeekID(f.Payload)
	if id == frame.IDConnectionClose { // both sides closed at once
		s.farewell = append(s.farewell, &frame.ConnectionCloseOk{})
	}
	if id == frame.IDConnectionClose || id == frame.IDConnectionCloseOk {
		s.deaf = true
		s.host.advancing.add(s)
	}
}

// windDown takes the next step of the end, if the previous one is complete.
func (s *Session) windDown() {
	if s.phase == ending && s.busyChannels == len(s.stalled) {
		for _, ch := range s.sortedChannels() {
			if ch.state == channelOpen && !ch.busy {
				ch.release(func() {})
			}
		}
	}
	if s.phase == ending && s.busyChannels == 0 && !s.released {
		s.released = true
		for _, definition := range s.exclusive {
			s.discard(definition)
		}
		s.after(func() {
			s.phase = ended
			s.restartCloseTimeout()
		})
	}
	if s.phase == ended {
		s.hangUp()
	}
}

// hangUp lets the peer close first: closing a socket that has unread
// input resets it, and the peer might never see the farewell.
func (s *Session) hangUp() {
	for _, m := range s.farewell {
		s.reply(0, m)
	}
	s.farewell = nil
	switch {
	case s.out.size() > 0 && !s.mute:
	case s.peerGone:
		s.close()
	case s.deaf && !s.shutDown:
		s.shutDown = true
		s.socket.CloseWrite()
	}
}

func (s *Session) timeOut() {
	if s.phase < running {
		s.host.config.Log.Info("handshake timed out", "peer", s.transport.Peer)
	}
	// A session that is ending may be waiting for the disk, and then its peer is not to blame.
	if s.phase == ending && !s.backedUp() {
		s.restartCloseTimeout()
		return
	}
	s.abort()
}

// abort ends the connection without a word.
func (s *Session) abort() {
	s.mute, s.peerGone = true, true
	s.end(nil)
}

func (s *Session) close() {
	s.stopSipping()
	s.phase = closed
	s.host.wheel.Stop(&s.deadline)
	s.socket.Close()
	s.out.discard(s.out.size())
	s.dropCarry()
	s.host.forget(s)
}

// discard deletes one of the connection's exclusive queues, unless it has gone.
func (s *Session) discard(definition *topology.Queue) {
	s.sender.Call(definition.Shard, func(at *shard.Shard) {
		if q := at.Queue(definition); q != nil {
			at.Delete(q)
		}
	})
}

// own records an exclusive queue. Those that have gone by other means are forgotten whenever the list is full.
func (s *Session) own(q *topology.Queue) {
	if len(s.exclusive) == cap(s.exclusive) {
		s.exclusive = slices.DeleteFunc(s.exclusive, (*topology.Queue).Deleted)
		s.exclusive = slices.Grow(s.exclusive, len(s.exclusive))
	}
	s.exclusive = append(s.exclusive, q)
}
