package session

import (
	"container/list"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/netpoll"
)

// admission is a session's place among the broker's connections. The broker's own have none.
type admission struct {
	stranger *list.Element // in Host.strangers, until it has opened a vhost
	admitted bool          // counted in Config.open
}

// meet lists a new session. If there are too many strangers the oldest goes, so that silent
// peers cannot keep out a client that gets on with its handshake.
func (s *Session) meet() {
	h := s.host
	if s.transport.User != nil {
		return
	}
	if s.stranger = h.strangers.PushBack(s); h.config.MaxStrangers > 0 && h.strangers.Len() > h.config.MaxStrangers {
		oldest := h.strangers.Front().Value.(*Session)
		h.config.Log.Warn("dropping the oldest of too many connections that have not logged in", "peer", oldest.transport.Peer)
		oldest.leave()
		oldest.abort()
	}
}

// admit counts a connection that is about to open.
func (s *Session) admit() *frame.Error {
	config := s.host.config
	if s.stranger == nil {
		return nil
	}
	s.leave()
	s.admitted = true
	switch open, files := s.countAdmission(1); {
	case config.MaxConnections > 0 && open > config.MaxConnections:
		s.leave()
		return frame.Errorf(frame.NotAllowed, "connection refused: node connection limit (%d) is reached", config.MaxConnections)
	case config.MaxFiles > 0 && files > config.MaxFiles:
		s.leave()
		return frame.Errorf(frame.NotAllowed, "connection refused: the limit on open files leaves %d for connections, and all are in use", config.MaxFiles)
	}
	return nil
}

func (s *Session) countAdmission(n int) (open, files int) {
	config := s.host.config
	return int(config.open.Add(int64(n))), int(config.files.Add(int64(n * netpoll.Files(s.transport.TLS != nil))))
}

// leave gives up the session's place.
func (s *Session) leave() {
	if s.stranger != nil {
		s.host.strangers.Remove(s.stranger)
	} else if s.admitted {
		s.countAdmission(-1)
	}
	s.admission = admission{}
}
