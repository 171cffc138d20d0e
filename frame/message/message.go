// Package message defines a message as the broker holds it: one flat Record that is copied as
// bytes from socket to queue to socket, and for a large message a shared Body beside it.
package message

import (
	"encoding/binary"

	"github.com/warrenmq/warren/frame"
)

// MaxBodySize is the largest body that a broker can be set to accept.
const MaxBodySize = 512 << 20

// Message is a Record and, if the record has the flag Large, its body.
type Message struct {
	Record Record
	Large  *Body
}

// Body returns the body, wherever it is.
func (m Message) Body() []byte {
	if m.Large != nil {
		return m.Large.Bytes()
	}
	return m.Inline()
}

// Inline returns the body if it is in the record.
func (m Message) Inline() []byte {
	if m.Large != nil {
		return nil
	}
	return m.Record[len(m.Record)-m.Record.BodySize():]
}

// Record is a message in bytes. It never changes once built, and holds nothing that
// differs between queues. Its own integers are little-endian:
//
//	body size:4  properties size:4  route size:2  flags:1  priority:1
//	route        as on the wire
//	properties   as on the wire, with the headers sorted and without BCC
//	BCC keys     a field array, usually empty
//	body         absent if Large
type Record []byte

// HeadSize is the size of a Record's fixed part.
const HeadSize = 12

// Flags are the facts about a message that a queue needs without reading its properties.
type Flags uint8

// The flags.
const (
	// Large says that the body is outside the record.
	Large Flags = 1 << iota
	// Persistent says that the delivery mode is 2.
	Persistent
	// Expires says that the expiration property is present.
	Expires
	// Copied says that CC or BCC add routing keys.
	Copied
	// Dead says that the broker wrote the x-death header, so it is history and not a publisher's claim.
	Dead
)

// Traits are the part of a record's head that follows from its properties.
type Traits struct {
	Flags    Flags
	Priority uint8
}

// Parts are the pieces of a Record.
type Parts struct {
	Traits
	Route      frame.Route
	Properties frame.Properties
	BCC        frame.Array
	BodySize   int
}

// Append appends a record to b. It holds the body unless that is in large.
func (p *Parts) Append(b, body []byte, large *Body) Record {
	start := len(b)
	b = append(b, make([]byte, HeadSize)...)
	if p.Flags &^= Large; large != nil {
		p.Flags, body = p.Flags|Large, nil
	}
	p.putHead(b[start:])
	return append(append(append(append(b, p.Route...), p.Properties...), p.BCC...), body...)
}

// Wrap builds a record around a body that ends buf, without moving it. The bytes before the body
// are overwritten. They may hold the route and the properties, in that order, but no BCC keys.
func (p *Parts) Wrap(buf []byte) Record {
	props := len(buf) - p.BodySize - len(p.Properties)
	route := props - len(p.Route)
	copy(buf[props:], p.Properties)
	copy(buf[route:], p.Route)
	record := buf[route-HeadSize:]
	p.putHead(record)
	return record
}

func (p *Parts) putHead(b []byte) {
	_ = b[HeadSize-1]
	binary.LittleEndian.PutUint32(b, uint32(p.BodySize))
	binary.LittleEndian.PutUint32(b[4:], uint32(len(p.Properties)))
	binary.LittleEndian.PutUint16(b[8:], uint16(len(p.Route)))
	b[10], b[11] = byte(p.Flags), p.Priority
}

// Whole reports whether bytes from a disk have the shape of a record, so that its accessors are safe.
func (r Record) Whole() bool {
	if len(r) < HeadSize || r.BodySize() > MaxBodySize || r.Flags()&Large != 0 && r.BodySize() == 0 {
		return false
	}
	if r.Flags()&Large != 0 {
		return r.propertiesEnd() <= len(r)
	}
	return r.propertiesEnd()+r.BodySize() <= len(r)
}

// Envelope returns the record up to its body.
func (r Record) Envelope() []byte {
	if r.Flags()&Large != 0 {
		return r
	}
	return r[:len(r)-r.BodySize()]
}

// Parts returns views of the record's pieces.
func (r Record) Parts() Parts {
	return Parts{
		r.Traits(), r.Route(), r.Properties(), r.Envelope()[r.propertiesEnd():], r.BodySize(),
	}
}

func (r Record) routeEnd() int      { return HeadSize + int(binary.LittleEndian.Uint16(r[8:])) }
func (r Record) propertiesEnd() int { return r.routeEnd() + int(binary.LittleEndian.Uint32(r[4:])) }

// BodySize returns the size of the body.
func (r Record) BodySize() int { return int(binary.LittleEndian.Uint32(r)) }

// Flags returns the flags.
func (r Record) Flags() Flags { return Flags(r[10]) }

// Traits returns the flags and the priority.
func (r Record) Traits() Traits { return Traits{r.Flags(), r.Priority()} }

// Priority returns the priority property, or 0.
func (r Record) Priority() uint8 { return r[11] }

// Route returns the exchange and the routing key.
func (r Record) Route() frame.Route { return frame.Route(r[HeadSize:r.routeEnd()]) }

// Properties returns the properties as they are delivered.
func (r Record) Properties() frame.Properties {
	return frame.Properties(r[r.routeEnd():r.propertiesEnd()])
}
