package bench

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// maxTTLs is the most different times that MixedTTL uses.
const maxTTLs = 50

// variant is what sets apart the messages of one publisher and target that may overtake each other.
type variant struct {
	channel  uint16
	priority int
	ttl      time.Duration
}

func (w Workload) ttls() int {
	if !w.MixedTTL {
		return 1
	}
	return int(min(w.TTL.Milliseconds(), maxTTLs))
}

// variants returns those that a publisher sends in turn. The channel changes with every message.
func (w Workload) variants() (all []variant) {
	for _, step := range shuffled(w.ttls()) {
		ttl := w.TTL
		if w.ttls() > 1 {
			ttl = time.Millisecond + (w.TTL-time.Millisecond)*time.Duration(step)/time.Duration(w.ttls()-1)
		}
		for priority := range w.levels() {
			for channel := range w.channels() {
				all = append(all, variant{uint16(wire.Channel + channel), priority, ttl.Truncate(time.Millisecond)})
			}
		}
	}
	return all
}

// shuffled returns the numbers below n, out of order but alike in every run.
func shuffled(n int) []int {
	order := rand.New(rand.NewPCG(1, 1)).Perm(n)
	if n > 1 && order[0] == 0 {
		order[0], order[1] = order[1], order[0]
	}
	return order
}

// properties returns those of a message that starts with the given headers, from a publisher logged in as user.
func (v variant) properties(w *Workload, headers frame.Table, user string) frame.Properties {
	props := frame.Properties(frame.NoProperties)
	set := func(p frame.Property, value []byte) { props = props.AppendWith(nil, p, value) }
	if w.Properties {
		for p, text := range map[frame.Property]string{
			frame.ContentType: "application/json", frame.ContentEncoding: "identity", frame.DeliveryMode: "\x01", frame.Priority: "\x00",
			frame.CorrelationID: "7d444840-9dc0-11d1-b245-5ffdce74fad2", frame.ReplyTo: "replies", frame.Expiration: "86400000",
			frame.MessageID: "e902893a-9d22-3c7e-a7b8-d6e313b71d9f", frame.MessageType: "order.created", frame.UserID: user, frame.AppID: "warren bench",
		} {
			set(p, []byte(text))
		}
		set(frame.Timestamp, binary.BigEndian.AppendUint64(nil, uint64(time.Now().Unix())))
	}
	for i := range w.Headers {
		headers = headers.WithString(fmt.Sprint("header-", i), fmt.Sprint("value-", i))
	}
	if w.Exchange == Delayed {
		headers = headers.With("x-delay", frame.Int(v.ttl.Milliseconds()))
	} else if w.MixedTTL {
		set(frame.Expiration, strconv.AppendInt(nil, v.ttl.Milliseconds(), 10))
	}
	if len(headers) > 0 {
		set(frame.Headers, headers)
	}
	if w.Persistent {
		set(frame.DeliveryMode, []byte{frame.Persistent})
	}
	if w.Priorities > 0 {
		set(frame.Priority, []byte{byte(v.priority)})
	}
	return props
}
