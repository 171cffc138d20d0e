package bench

import (
	"fmt"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// writeSize is how many bytes of messages a publisher writes at once, given enough window.
const writeSize = 256 << 10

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

// newScript encodes from's messages for batches of at most limit.
func newScript(t *topology, from *source, frameMax, limit int) *script {
	w := t.w
	s := &script{cycle: len(from.lanes) * w.keys(), batch: 1}
	body := make([]byte, w.Size)
	for i := range body {
		body[i] = byte(i)
	}
	for i := 0; i < s.cycle+s.batch-1; i++ {
		lane := from.lanes[i%len(from.lanes)]
		exchange, key := t.route(lane.target, i%s.cycle/len(from.lanes))
		s.encoded = frame.AppendMethod(s.encoded, wire.Channel, &frame.BasicPublish{Exchange: exchange, RoutingKey: key})
		s.encoded = frame.AppendHeader(s.encoded, wire.Channel, w.Size, properties(w, lane.priority))
		stamp := len(s.encoded) + frame.PrefixSize
		s.encoded = frame.AppendBody(s.encoded, wire.Channel, body, frameMax)
		s.messages = append(s.messages, scripted{lane.stream, uint32(stamp), uint32(len(s.encoded))})
		if i == 0 {
			s.batch = min(limit, 1+writeSize/len(s.encoded))
		}
	}
	return s
}

func properties(w *Workload, priority int) frame.Properties {
	props := frame.Properties(frame.NoProperties)
	if w.Headers > 0 {
		var headers frame.Table
		for i := range w.Headers {
			headers = headers.WithString(fmt.Sprint("header-", i), fmt.Sprint("value-", i))
		}
		props = props.AppendWith(nil, frame.Headers, headers)
	}
	if w.Persistent {
		props = props.AppendWith(nil, frame.DeliveryMode, []byte{frame.Persistent})
	}
	if w.Priorities > 0 {
		props = props.AppendWith(nil, frame.Priority, []byte{byte(priority)})
	}
	return props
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
