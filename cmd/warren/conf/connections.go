package conf

import (
	"cmp"
	"math"
	"strings"
	"time"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

func (r *reader) connections(o *warren.Options) {
	if seconds, set := r.integer("heartbeat", 0, math.MaxUint16); set {
		o.Heartbeat = cmp.Or(time.Duration(seconds)*time.Second, -1)
	}
	if n, set := r.integer("channel_max", 0, math.MaxUint16); set {
		o.ChannelMax = int(cmp.Or(n, math.MaxUint16))
	}
	if s, _ := r.peek("connection_max"); s.value == "infinity" {
		r.take(s.key)
	}
	connections, _ := r.integer("connection_max", 1, math.MaxInt32)
	o.MaxConnections, o.FrameMax = int(connections), r.frameMax()
	size, _ := r.size("max_message_size", 1, message.MaxBodySize)
	o.MaxMessageSize = int(size)
	o.HandshakeTimeout = r.milliseconds("handshake_timeout")
	o.TLSHandshakeTimeout = r.milliseconds("ssl_handshake_timeout")
	o.AckTimeout = r.milliseconds("consumer_timeout")
}

func (r *reader) frameMax() int {
	s, set := r.take("frame_max")
	if s.value == "0" {
		return 0
	}
	// Here, unlike in the thresholds, RabbitMQ's KB and MB are powers of two.
	s.value = strings.NewReplacer("kb", "kib", "mb", "mib").Replace(strings.ToLower(s.value))
	return int(r.parseSize(s, set, frame.MinSize, warren.MaxFrameMax))
}
