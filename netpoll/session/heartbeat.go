package session

import (
	"errors"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
)

// maxSilentBeats is how many half intervals in a row may pass with nothing from the peer.
const maxSilentBeats = 5

// heartbeat looks at the connection every half interval. Traffic only sets its flags.
type heartbeat struct {
	beat         timerwheel.Timer
	halfInterval time.Duration
	heard, spoke bool
	silentBeats  int
}

func (s *Session) startHeartbeat(interval time.Duration) {
	if interval > 0 {
		s.halfInterval, s.beat.Fire = interval/2, s.checkHeartbeat
		s.host.wheel.Set(&s.beat, s.host.now+s.halfInterval)
	}
}

func (s *Session) checkHeartbeat() {
	if s.silentBeats++; s.heard || s.throttled() {
		s.silentBeats = 0
	}
	if s.silentBeats >= maxSilentBeats {
		s.mute = true
		s.lose(errors.New("missed heartbeats"))
		return
	}
	if !s.spoke && s.out.size() == 0 {
		s.out.buf = frame.Append(s.out.reserve(frame.Overhead), frame.Frame{Type: frame.TypeHeartbeat})
		s.write()
	}
	s.heard, s.spoke = false, false
	s.host.wheel.Set(&s.beat, s.host.now+s.halfInterval)
}
