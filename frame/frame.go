// Package frame is the AMQP 0-9-1 codec, for both ends of a connection.
//
// Decoding returns views of the caller's buffer and encoding appends to one, so the
// frames that carry messages cost no allocation. A frame is
//
//	type:1  channel:2  size:4  payload:size  0xCE
//
// with every integer big-endian.
package frame

import "encoding/binary"

// ProtocolHeader opens every connection.
const ProtocolHeader = "AMQP\x00\x00\x09\x01"

// Type says what a frame's payload is.
type Type uint8

// The frame types.
const (
	TypeMethod    Type = 1
	TypeHeader    Type = 2
	TypeBody      Type = 3
	TypeHeartbeat Type = 8
)

const (
	// PrefixSize is the number of bytes before a frame's payload.
	PrefixSize = 7
	// Overhead is a frame's size less its payload's.
	Overhead = PrefixSize + 1
	// End is the last byte of every frame.
	End = 0xCE
	// MinSize is the lowest frame_max that peers may agree on.
	MinSize = 4096
)

// Frame is a view of one frame. Payload is valid as long as the buffer it came from.
type Frame struct {
	Type    Type
	Channel uint16
	Payload []byte
}

// Size returns the whole size of the frame that starts b, which holds at least PrefixSize bytes.
func Size(b []byte) int {
	return int(binary.BigEndian.Uint32(b[3:])) + Overhead
}

// Next decodes the frame that starts b and returns its size, or 0 if b holds only part of it.
// A bad type or size is reported as soon as the prefix is there.
func Next(b []byte, maxPayload int) (Frame, int, *Error) {
	if len(b) < PrefixSize {
		return Frame{}, 0, nil
	}
	kind, size := Type(b[0]), Size(b)
	switch {
	case (kind < TypeMethod || kind > TypeBody) && kind != TypeHeartbeat:
		return Frame{}, 0, Errorf(FrameError, "type %d: unknown_frame", kind)
	case size-Overhead > maxPayload:
		return Frame{}, 0, Errorf(FrameError, "type %d, all octets = <<>>: {frame_too_large,%d,%d}",
			kind, size-Overhead, maxPayload)
	case len(b) < size:
		return Frame{}, 0, nil
	case b[size-1] != End:
		return Frame{}, 0, Errorf(FrameError, "type %d: {invalid_frame_end_marker,%d}", kind, b[size-1])
	}
	return Frame{kind, binary.BigEndian.Uint16(b[1:]), b[PrefixSize : size-1]}, size, nil
}

// Append appends f to b.
func Append(b []byte, f Frame) []byte {
	b = AppendPrefix(b, f.Type, f.Channel, len(f.Payload))
	return append(append(b, f.Payload...), End)
}

// AppendPrefix starts a frame. The caller appends size bytes of payload, then End.
func AppendPrefix(b []byte, kind Type, channel uint16, size int) []byte {
	// One store instead of seven; the byte too many is the payload's or End's place.
	word := uint64(kind)<<56 | uint64(channel)<<40 | uint64(uint32(size))<<8
	return binary.BigEndian.AppendUint64(b, word)[:len(b)+PrefixSize]
}

// AppendShortString appends s, of at most 255 bytes, behind its length.
func AppendShortString[S ~string | ~[]byte](b []byte, s S) []byte {
	return append(append(b, byte(len(s))), s...)
}
