package frame

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"strconv"
)

// Kind is a field's type, in RabbitMQ's letters, which clients use instead of the specification's.
type Kind byte

// The field kinds.
const (
	KindBool      Kind = 't'
	KindInt8      Kind = 'b'
	KindUint8     Kind = 'B'
	KindInt16     Kind = 's'
	KindUint16    Kind = 'u'
	KindInt32     Kind = 'I'
	KindUint32    Kind = 'i'
	KindInt64     Kind = 'l'
	KindFloat     Kind = 'f'
	KindDouble    Kind = 'd'
	KindDecimal   Kind = 'D'
	KindString    Kind = 'S'
	KindBytes     Kind = 'x'
	KindTimestamp Kind = 'T'
	KindVoid      Kind = 'V'
	KindArray     Kind = 'A'
	KindTable     Kind = 'F'
)

const (
	sizePrefixed = -1
	sizeUnknown  = -2
)

func (k Kind) size() int {
	switch k {
	case KindString, KindBytes, KindArray, KindTable:
		return sizePrefixed
	case KindVoid:
		return 0
	case KindBool, KindInt8, KindUint8:
		return 1
	case KindInt16, KindUint16:
		return 2
	case KindInt32, KindUint32, KindFloat:
		return 4
	case KindDecimal:
		return 5
	case KindInt64, KindDouble, KindTimestamp:
		return 8
	}
	return sizeUnknown
}

// String returns the name that RabbitMQ's error texts give the kind.
func (k Kind) String() string {
	return map[Kind]string{
		KindBool: "bool", KindInt8: "byte", KindUint8: "unsignedbyte", KindInt16: "short",
		KindUint16: "unsignedshort", KindInt32: "signedint", KindUint32: "unsignedint",
		KindInt64: "long", KindFloat: "float", KindDouble: "double", KindDecimal: "decimal",
		KindString: "longstr", KindBytes: "binary", KindTimestamp: "timestamp",
		KindVoid: "void", KindArray: "array", KindTable: "table",
	}[k]
}

// Value is a view of one field value: its bytes, without any length. The zero Value is an absent field.
type Value struct {
	Kind Kind
	Data []byte
}

// String returns a long string value.
func String(s string) Value { return Value{KindString, []byte(s)} }

// Int returns a signed 64-bit value.
func Int(n int64) Value { return Value{KindInt64, binary.BigEndian.AppendUint64(nil, uint64(n))} }

// Bool returns a boolean value.
func Bool(b bool) Value {
	if b {
		return Value{KindBool, []byte{1}}
	}
	return Value{KindBool, []byte{0}}
}

// Value returns t as a field value.
func (t Table) Value() Value { return Value{KindTable, t} }

// Value returns a as a field value.
func (a Array) Value() Value { return Value{KindArray, a} }

// Present reports whether there is a field at all.
func (v Value) Present() bool { return v.Kind != 0 }

// True reports whether v is the boolean true.
func (v Value) True() bool { return v.Kind == KindBool && v.Data[0] != 0 }

// Table returns v's fields, or none if it is not a table.
func (v Value) Table() Table {
	if v.Kind != KindTable {
		return nil
	}
	return v.Data
}

// Array returns v's elements, or none if it is not an array.
func (v Value) Array() Array {
	if v.Kind != KindArray {
		return nil
	}
	return v.Data
}

// Int returns the value of an integer of any width.
func (v Value) Int() (n int64, ok bool) {
	switch v.Kind {
	case KindInt8:
		return int64(int8(v.Data[0])), true
	case KindUint8:
		return int64(v.Data[0]), true
	case KindInt16:
		return int64(int16(binary.BigEndian.Uint16(v.Data))), true
	case KindUint16:
		return int64(binary.BigEndian.Uint16(v.Data)), true
	case KindInt32:
		return int64(int32(binary.BigEndian.Uint32(v.Data))), true
	case KindUint32:
		return int64(binary.BigEndian.Uint32(v.Data)), true
	case KindInt64:
		return int64(binary.BigEndian.Uint64(v.Data)), true
	}
	return 0, false
}

// Float returns the value of a float or a double.
func (v Value) Float() (f float64, ok bool) {
	switch v.Kind {
	case KindFloat:
		return float64(math.Float32frombits(binary.BigEndian.Uint32(v.Data))), true
	case KindDouble:
		return math.Float64frombits(binary.BigEndian.Uint64(v.Data)), true
	}
	return 0, false
}

// Equal reports whether v and w are the same value. Numbers compare across widths.
func (v Value) Equal(w Value) bool {
	if v.Kind == w.Kind {
		return bytes.Equal(v.Data, w.Data)
	}
	if a, ok := v.Int(); ok {
		b, ok := w.Int()
		return ok && a == b
	}
	a, aOK := v.Float()
	b, bOK := w.Float()
	return aOK && bOK && a == b
}

// String returns v as error texts show it.
func (v Value) String() string {
	if n, ok := v.Int(); ok {
		return strconv.FormatInt(n, 10)
	}
	if f, ok := v.Float(); ok {
		return strconv.FormatFloat(f, 'g', -1, 64)
	}
	switch v.Kind {
	case KindString, KindBytes:
		return string(v.Data)
	case KindBool:
		return strconv.FormatBool(v.True())
	case KindVoid:
		return "undefined"
	}
	return fmt.Sprintf("%x", v.Data)
}
