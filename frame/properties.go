package frame

import (
	"encoding/binary"
	"math/bits"
)

// Properties is an encoded property list: two bytes of flags, the highest for the first
// Property, then the value of each that is present. One from a peer must pass Check before it is read.
type Properties []byte

// NoProperties is the list in which all are absent.
const NoProperties = "\x00\x00"

// Property names one property of the basic class.
type Property uint8

// The properties, in wire order.
const (
	ContentType Property = iota
	ContentEncoding
	Headers
	DeliveryMode
	Priority
	CorrelationID
	ReplyTo
	Expiration
	MessageID
	Timestamp
	MessageType
	UserID
	AppID
	ClusterID
	propertyCount
)

// Persistent is the DeliveryMode of a message that is to survive a restart.
const Persistent = 2

func (p Property) flag() uint16 { return 0x8000 >> p }

// lengthSize returns how many bytes of length precede the property's value, or else its fixed size.
func (p Property) lengthSize() (length, fixed int) {
	switch p {
	case Headers:
		return 4, 0
	case DeliveryMode, Priority:
		return 0, 1
	case Timestamp:
		return 0, 8
	}
	return 1, 0
}

func (ps Properties) flags() uint16 { return binary.BigEndian.Uint16(ps) }

// Has reports whether p is present.
func (ps Properties) Has(p Property) bool { return ps.flags()&p.flag() != 0 }

// skip returns where the value of p ends, given where it starts: past len(ps) if it is cut short.
func (ps Properties) skip(p Property, at int) int {
	length, fixed := p.lengthSize()
	switch {
	case length == 0 || at+length > len(ps):
		return at + length + fixed
	case length == 1:
		return at + 1 + int(ps[at])
	}
	return at + 4 + int(binary.BigEndian.Uint32(ps[at:]))
}

// offset returns where p is, or would be.
func (ps Properties) offset(p Property) int {
	at := len(NoProperties)
	for before := ps.flags() &^ (0xFFFF >> p); before != 0; {
		next := Property(bits.LeadingZeros16(before))
		at = ps.skip(next, at)
		before &^= next.flag()
	}
	return at
}

// Check reports whether the list is well formed, its headers included (see Table.Check).
func (ps Properties) Check() bool { return ps.Fault() == "" }

// Fault is Check, but says what is wrong.
func (ps Properties) Fault() string {
	if ps.flags()&(0xFFFF>>propertyCount) != 0 || ps.offset(propertyCount) != len(ps) {
		return "the values do not match the flags"
	}
	return ps.Headers().fault()
}

// Get returns the value of p without its length, or nil if it is absent.
func (ps Properties) Get(p Property) []byte {
	if !ps.Has(p) {
		return nil
	}
	at := ps.offset(p)
	length, _ := p.lengthSize()
	return ps[at+length : ps.skip(p, at)]
}

// Octet returns DeliveryMode or Priority, or 0 if it is absent.
func (ps Properties) Octet(p Property) uint8 {
	if !ps.Has(p) {
		return 0
	}
	return ps[ps.offset(p)]
}

// Headers returns the headers table, which is empty if it is absent.
func (ps Properties) Headers() Table { return ps.Get(Headers) }

// AppendWith appends to b a copy of the list in which p has the given value, as Get would return it.
func (ps Properties) AppendWith(b []byte, p Property, value []byte) Properties {
	before, after := ps.around(p)
	b = append(binary.BigEndian.AppendUint16(b, ps.flags()|p.flag()), before...)
	switch length, _ := p.lengthSize(); length {
	case 1:
		b = append(b, byte(len(value)))
	case 4:
		b = binary.BigEndian.AppendUint32(b, uint32(len(value)))
	}
	return append(append(b, value...), after...)
}

// AppendWithout appends to b a copy of the list that lacks p.
func (ps Properties) AppendWithout(b []byte, p Property) Properties {
	before, after := ps.around(p)
	return append(append(binary.BigEndian.AppendUint16(b, ps.flags()&^p.flag()), before...), after...)
}

// around returns the values before and after that of p.
func (ps Properties) around(p Property) (before, after []byte) {
	start := ps.offset(p)
	end := start
	if ps.Has(p) {
		end = ps.skip(p, start)
	}
	return ps[len(NoProperties):start], ps[end:]
}
