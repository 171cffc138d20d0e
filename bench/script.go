package bench

import (
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// script is a publisher's messages, encoded once. They repeat in a cycle that visits every lane
// with every routing key, and the encoding runs on past the cycle's end, so that a batch
// is contiguous wherever it starts. Sending one changes only its stamps.
type script struct {
	encoded  []byte
	messages []scripted
	cycle    int // messages before the first repeat
	batch    int // the most that take may be asked for
	next     int
}

type scripted struct {
	stream     *stream
	stamp, end uint32 // offsets in encoded
}

// newScript encodes from's messages for batches of at most limit messages and about size bytes.
func newScript(t *topology, from *source, c *wire.Conn, limit, size int) *script {
	w := t.w
	s := &script{cycle: len(from.lanes) * w.keys(), batch: 1}
	body := filler(w.Size)
	for i := 0; i < s.cycle+s.batch-1; i++ {
		lane, n := from.lanes[i%len(from.lanes)], i%s.cycle/len(from.lanes)
		exchange, key := t.route(lane.target, n)
		s.encoded = frame.AppendMethod(s.encoded, lane.channel, &frame.BasicPublish{Exchange: exchange, RoutingKey: key})
		s.encoded = frame.AppendHeader(s.encoded, lane.channel, w.Size, lane.properties(w, t.matching(lane.target, n), c.User))
		stamp := len(s.encoded) + frame.PrefixSize
		s.encoded = frame.AppendBody(s.encoded, lane.channel, body, c.FrameMax)
		s.messages = append(s.messages, scripted{lane.stream, uint32(stamp), uint32(len(s.encoded))})
		if i == 0 {
			s.batch = min(limit, 1+size/len(s.encoded))
		}
	}
	return s
}

func filler(size int) []byte {
	body := make([]byte, size)
	for i := range body {
		body[i] = byte(i)
	}
	return body
}

// take returns the frames of the next n messages, valid until the next call.
// The first is stamped as sent at the given time, and each of the others gap nanoseconds later.
func (s *script) take(n int, at time.Duration, gap float64) []byte {
	var start uint32
	if s.next > 0 {
		start = s.messages[s.next-1].end
	}
	batch, encoded := s.messages[s.next:s.next+n], s.encoded
	for i, m := range batch {
		m.stream.stamp((*[MinSize]byte)(encoded[m.stamp:]), at+time.Duration(float64(i)*gap))
	}
	s.next = (s.next + n) % s.cycle
	return encoded[start:batch[n-1].end]
}
