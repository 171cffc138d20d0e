package message

import (
	"encoding/binary"
	"math"
	"strconv"
	"time"

	"github.com/warrenmq/warren/frame"
)

const headerDelay = "x-delay"

// Delay returns how long a delayed exchange is to hold a message: whole milliseconds up to MaxTTL,
// or 0. As in RabbitMQ's plugin, the header may be an integer, a float or a string of digits.
func Delay(props frame.Properties) time.Duration {
	header := props.Headers().Get(headerDelay)
	ms, _ := header.Int()
	if f, ok := header.Float(); ok && f >= 1 {
		ms = int64(min(f, float64(MaxTTL.Milliseconds())))
	} else if header.Kind == frame.KindString && len(header.Data) > 0 && header.Data[0] != '-' {
		ms, _ = strconv.ParseInt(string(header.Data), 10, 64) // 0 if it is no number
	}
	return time.Duration(min(max(ms, 0), MaxTTL.Milliseconds())) * time.Millisecond
}

// Undelayer rewrites messages whose delay is over. It keeps its buffers between calls.
type Undelayer struct {
	from, to       frame.Properties
	field, headers frame.Table
}

// Undelay returns properties in which the delay is negative, which tells a consumer how long it was
// and keeps any exchange from applying it again. They are valid until the next call.
func (u *Undelayer) Undelay(props frame.Properties) frame.Properties {
	if string(props) == string(u.from) {
		return u.to
	}
	if ms := -Delay(props).Milliseconds(); ms >= math.MinInt32 {
		u.field = append(frame.AppendShortString(u.field[:0], headerDelay), byte(frame.KindInt32))
		u.field = binary.BigEndian.AppendUint32(u.field, uint32(ms))
	} else {
		u.field = u.field[:0].WithUint64(headerDelay, frame.KindInt64, uint64(ms))
	}
	u.headers = props.Headers().AppendMerged(u.headers[:0], u.field)
	u.from, u.to = append(u.from[:0], props...), props.AppendWith(u.to[:0], frame.Headers, u.headers)
	return u.to
}
