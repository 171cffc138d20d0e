package frame

import "encoding/binary"

// Method is a pointer to one of this package's method structs. Short strings in one that is
// to be encoded hold at most 255 bytes.
type Method interface {
	id() MethodID
	fields(c *codec)
}

// ID returns the id of m.
func ID(m Method) MethodID { return m.id() }

// PeekID returns the id that starts a method frame's payload, or 0 if it is too short for one.
func PeekID(payload []byte) MethodID {
	if len(payload) < 4 {
		return 0
	}
	return MethodID(binary.BigEndian.Uint32(payload))
}

// ParseMethod decodes a method frame's payload. The result does not refer to it.
func ParseMethod(payload []byte) (Method, *Error) {
	id := PeekID(payload)
	m := newMethod(id)
	if m == nil {
		return nil, Errorf(FrameError, "unknown method %d of class %d", uint16(id), id.Class())
	}
	c := codec{buf: payload[4:], decoding: true}
	m.fields(&c)
	if c.fault == "" && len(c.buf) > 0 {
		c.fault = "payload is longer than its method"
	}
	if c.fault != "" {
		return nil, &Error{FrameError, c.fault}
	}
	return m, nil
}

// AppendMethod appends m as a whole frame.
func AppendMethod(b []byte, channel uint16, m Method) []byte {
	b, start := OpenLength(append(b, byte(TypeMethod), byte(channel>>8), byte(channel)))
	c := codec{buf: binary.BigEndian.AppendUint32(b, uint32(m.id()))}
	m.fields(&c)
	CloseLength(c.buf, start)
	return append(c.buf, End)
}

// Close is what ConnectionClose and ChannelClose both carry.
type Close struct {
	Code   ReplyCode
	Text   string
	Failed MethodID
}

func (m *Close) fields(c *codec) {
	integer(c, &m.Code, 2)
	c.shortstr(&m.Text)
	integer(c, &m.Failed, 4)
}
