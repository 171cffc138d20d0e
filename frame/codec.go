package frame

import (
	"bytes"
	"encoding/binary"
	"unicode/utf8"
)

// codec walks a method's fields in either direction, so that each method lists them once.
// Decoding consumes buf and copies what it keeps; encoding appends to buf.
type codec struct {
	buf      []byte
	decoding bool
	fault    string // why decoding failed
}

// take returns the next n bytes, or nil once the payload has run out.
func (c *codec) take(n int) []byte {
	if c.fault == "" && n > len(c.buf) {
		c.fault = "payload is cut short"
	}
	if c.fault != "" {
		return nil
	}
	b := c.buf[:n]
	c.buf = c.buf[n:]
	return b
}

func integer[T ~uint8 | ~uint16 | ~uint32 | ~uint64](c *codec, p *T, size int) {
	if c.decoding {
		var n uint64
		for _, b := range c.take(size) {
			n = n<<8 | uint64(b)
		}
		*p = T(n)
		return
	}
	for shift := 8 * (size - 1); shift >= 0; shift -= 8 {
		c.buf = append(c.buf, byte(uint64(*p)>>shift))
	}
}

func (c *codec) octet(p *uint8)     { integer(c, p, 1) }
func (c *codec) short(p *uint16)    { integer(c, p, 2) }
func (c *codec) long(p *uint32)     { integer(c, p, 4) }
func (c *codec) longlong(p *uint64) { integer(c, p, 8) }

// ticket is the reserved short that starts many methods.
func (c *codec) ticket() { c.short(new(uint16)) }

func (c *codec) bits(flags ...*bool) {
	var packed uint8
	for i, p := range flags {
		if *p {
			packed |= 1 << i
		}
	}
	c.octet(&packed)
	if c.decoding {
		for i, p := range flags {
			*p = packed&(1<<i) != 0
		}
	}
}

func (c *codec) shortstr(p *string) {
	if !c.decoding {
		c.buf = AppendShortString(c.buf, *p)
		return
	}
	var size uint8
	c.octet(&size)
	*p = string(c.take(int(size)))
}

// name is a short string that must be UTF-8.
func (c *codec) name(p *string) {
	c.shortstr(p)
	if c.decoding && !utf8.ValidString(*p) {
		c.fault = "Malformed UTF-8 in shortstr"
	}
}

func (c *codec) longstr(p *[]byte) {
	if !c.decoding {
		c.buf = append(binary.BigEndian.AppendUint32(c.buf, uint32(len(*p))), *p...)
		return
	}
	var size uint32
	c.long(&size)
	if *p = nil; size > 0 {
		*p = bytes.Clone(c.take(int(size)))
	}
}

func (c *codec) table(p *Table) {
	c.longstr((*[]byte)(p))
	if c.decoding && c.fault == "" {
		c.fault = p.fault()
	}
}
