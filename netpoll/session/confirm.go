package session

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

// confirms numbers a channel's publishes. All of a flight's are confirmed together when it lands.
type confirms struct {
	selected  bool
	published uint64
	marked    uint64   // the last that a mark covers
	confirmed uint64   // the last that the publisher has been told about
	refused   []uint64 // in any order, and once for each queue that refused
}

// A publish's token is its channel and its number.
const tokenChannelShift = 48

func (ch *channel) token(number uint64) uint64 { return uint64(ch.id)<<tokenChannelShift | number }

func splitToken(token uint64) (channel uint16, number uint64) {
	return uint16(token >> tokenChannelShift), token & (1<<tokenChannelShift - 1)
}

func (ch *channel) confirmSelect(m *frame.ConfirmSelect) *frame.Error {
	if ch.tx != nil {
		return frame.Errorf(frame.PreconditionFailed, "cannot switch from tx to confirm mode")
	}
	ch.selected = true
	ch.replyUnless(m.NoWait, &frame.ConfirmSelectOk{})
	return nil
}

// nextToken numbers a publish, if the channel confirms.
func (ch *channel) nextToken() uint64 {
	if !ch.selected {
		return 0
	}
	if ch.published == ch.marked {
		ch.session.confirming = append(ch.session.confirming, ch)
	}
	ch.published++
	return ch.token(ch.published)
}

func (s *Session) markConfirms() {
	for i, ch := range s.confirming {
		s.host.totals.ToConfirm += int64(ch.published - ch.marked)
		ch.marked, s.confirming[i] = ch.published, nil
		s.marks.Push(mark{flight: s.sender.Flight(), confirms: ch, upTo: ch.published})
	}
	s.confirming = s.confirming[:0]
}

// confirm gives the verdicts up to a number, in as few frames as the nacks among them allow.
func (ch *channel) confirm(upTo uint64) {
	slices.Sort(ch.refused)
	refused := slices.Compact(ch.refused)
	n := 0
	for n < len(refused) && refused[n] <= upTo {
		ch.giveVerdict(frame.IDBasicAck, refused[n]-1)
		n++
		for n < len(refused) && refused[n] == refused[n-1]+1 && refused[n] <= upTo {
			n++
		}
		ch.giveVerdict(frame.IDBasicNack, refused[n-1])
	}
	ch.giveVerdict(frame.IDBasicAck, upTo)
	ch.refused = slices.Delete(refused, 0, n)
}

func (ch *channel) giveVerdict(verdict frame.MethodID, upTo uint64) {
	if upTo > ch.confirmed && !ch.session.disowned {
		out := &ch.session.out
		out.buf = frame.AppendAck(out.reserve(frame.AckSize), ch.id, verdict, upTo, upTo > ch.confirmed+1)
		ch.session.host.confirmed.Add(int(upTo-ch.confirmed), ch.session.host.now)
		ch.confirmed = upTo
	}
}
