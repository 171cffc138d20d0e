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

// Published is a basic.publish and its content, as views.
type Published struct {
	Channel    uint16
	Flags      PublishFlags
	Route      Route
	Properties Properties // not yet checked
	BodySize   int
	// Frames runs from the start of the method to the end of the body.
	Frames []byte
}

// Parse reads the usual form of a publish in one go: its method, its header and at most one body
// frame, adjacent, complete and well formed. It returns their size, or 0 if b starts with
// anything else, which the caller then takes frame by frame.
func (p *Published) Parse(b []byte, maxPayload int) int {
	if len(b) < PrefixSize+4 || Type(b[0]) != TypeMethod || PeekID(b[PrefixSize:]) != IDBasicPublish {
		return 0
	}
	// The type and channel of each frame, as the first three bytes of a word.
	const typeShift = 24
	channel := binary.BigEndian.Uint32(b) &^ (0xFF<<typeShift | 0xFF)

	headerAt := Size(b)
	if headerAt+HeaderOverhead+len(NoProperties) > len(b) || b[headerAt-1] != End {
		return 0
	}
	header := b[headerAt:]
	end := Size(header)
	if binary.BigEndian.Uint32(header)&^0xFF != uint32(TypeHeader)<<typeShift|channel ||
		binary.BigEndian.Uint32(header[PrefixSize:]) != ClassBasic<<16 ||
		end < HeaderOverhead+len(NoProperties) || end > min(len(header), maxPayload+Overhead) || header[end-1] != End {
		return 0
	}
	p.Properties = header[PrefixSize+headerFixedSize : end-1]
	bodySize := binary.BigEndian.Uint64(header[PrefixSize+4:])
	if bodySize > 0 {
		body := header[end:]
		size := int(bodySize) + Overhead
		if bodySize > uint64(maxPayload) || size > len(body) || Size(body) != size || body[size-1] != End ||
			binary.BigEndian.Uint32(body)&^0xFF != uint32(TypeBody)<<typeShift|channel {
			return 0
		}
		end += size
	}
	var ok bool
	if p.Route, p.Flags, ok = ParsePublish(b[PrefixSize : headerAt-1]); !ok {
		return 0
	}
	p.Channel, p.BodySize, p.Frames = uint16(channel>>8), int(bodySize), b[:headerAt+end-1]
	return headerAt + end
}
