package frame

import "encoding/binary"

// A content header's payload is
//
//	class:2  weight:2  body size:8  properties
const headerFixedSize = 12

// HeaderOverhead is a content header frame's size less its properties'.
const HeaderOverhead = Overhead + headerFixedSize

// ParseHeader reads a content header's payload. The properties are not yet checked.
func ParseHeader(payload []byte) (class uint16, bodySize uint64, _ Properties, ok bool) {
	if len(payload) < headerFixedSize+len(NoProperties) {
		return 0, 0, nil, false
	}
	return binary.BigEndian.Uint16(payload), binary.BigEndian.Uint64(payload[4:]), payload[headerFixedSize:], true
}

// AppendHeader appends a whole content header frame.
func AppendHeader(b []byte, channel uint16, bodySize int, props Properties) []byte {
	b = AppendPrefix(b, TypeHeader, channel, headerFixedSize+len(props))
	b = binary.BigEndian.AppendUint32(b, ClassBasic<<16)
	b = binary.BigEndian.AppendUint64(b, uint64(bodySize))
	return append(append(b, props...), End)
}

// AppendBody appends body in frames of at most frameMax bytes. An empty body takes none.
func AppendBody(b []byte, channel uint16, body []byte, frameMax int) []byte {
	for len(body) > 0 {
		n := min(len(body), frameMax-Overhead)
		b = append(append(AppendPrefix(b, TypeBody, channel, n), body[:n]...), End)
		body = body[n:]
	}
	return b
}

// MaxBodySize bounds what AppendBody appends for a body of n bytes, at any frame_max.
func MaxBodySize(n int) int { return n + Overhead*(1+n/(MinSize/2)) }
