package frame

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
)

// MaxNesting is how deep tables and arrays may lie inside each other.
const MaxNesting = 64

// Table is an encoded field table without its length: a sequence of
//
//	name:shortstr  kind:1  value
//
// A table from a peer must pass Check before it is read. Decoded methods and properties have.
type Table []byte

// Array is an encoded field array without its length: a sequence of kinds and values.
type Array []byte

// Cut returns the first field of t, which is not empty, and the fields after it.
func (t Table) Cut() (name []byte, v Value, rest Table) {
	end := 1 + int(t[0])
	v, tail := cutValue(t[end:])
	return t[1:end], v, tail
}

// All yields the fields in wire order.
func (t Table) All() iter.Seq2[[]byte, Value] {
	return func(yield func([]byte, Value) bool) {
		for rest := t; len(rest) > 0; {
			name, v, tail := rest.Cut()
			if !yield(name, v) {
				return
			}
			rest = tail
		}
	}
}

// Get returns the first field of that name, or the zero Value.
func (t Table) Get(name string) Value {
	for n, v := range t.All() {
		if string(n) == name {
			return v
		}
	}
	return Value{}
}

// With appends a field to t.
func (t Table) With(name string, v Value) Table {
	return appendValue(AppendShortString(t, name), v)
}

// WithString appends a long string field to t, without the allocation of String.
func (t Table) WithString(name, s string) Table {
	t = append(AppendShortString(t, name), byte(KindString))
	return append(binary.BigEndian.AppendUint32(t, uint32(len(s))), s...)
}

// WithUint64 appends a field of an 8-byte kind to t.
func (t Table) WithUint64(name string, kind Kind, n uint64) Table {
	return binary.BigEndian.AppendUint64(append(AppendShortString(t, name), byte(kind)), n)
}

// AppendWithout appends to b the fields of t that have another name.
func (t Table) AppendWithout(b Table, name string) Table {
	for len(t) > 0 {
		n, _, rest := t.Cut()
		if string(n) != name {
			b = append(b, t[:len(t)-len(rest)]...)
		}
		t = rest
	}
	return b
}

// AppendMerged appends to b the fields of two sorted tables, in order. Where both
// have a name, that of updates wins.
func (t Table) AppendMerged(b, updates Table) Table {
	for len(t) > 0 && len(updates) > 0 {
		name, _, rest := t.Cut()
		newName, _, newRest := updates.Cut()
		order := bytes.Compare(name, newName)
		if order < 0 {
			b = append(b, t[:len(t)-len(rest)]...)
		} else {
			b, updates = append(b, updates[:len(updates)-len(newRest)]...), newRest
		}
		if order <= 0 {
			t = rest
		}
	}
	return append(append(b, t...), updates...)
}

// Check reports whether t is well formed. It respells the kind 'L', which few clients
// can read, as 'l' in place.
func (t Table) Check() bool { return t.fault() == "" }

// fault is Check, but says what is wrong.
func (t Table) fault() string { return checkFields(t, true, MaxNesting) }

// All yields the elements in order.
func (a Array) All() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		for rest := []byte(a); len(rest) > 0; {
			v, tail := cutValue(rest)
			if !yield(v) {
				return
			}
			rest = tail
		}
	}
}

// With appends an element to a.
func (a Array) With(v Value) Array { return appendValue(a, v) }

// OpenLength appends a 4-byte length that CloseLength fills in once the bytes it covers follow.
func OpenLength(b []byte) (_ []byte, start int) {
	return append(b, 0, 0, 0, 0), len(b) + 4
}

// CloseLength completes the length that OpenLength left before start.
func CloseLength(b []byte, start int) {
	binary.BigEndian.PutUint32(b[start-4:], uint32(len(b)-start))
}

func checkFields(b []byte, named bool, depth int) (fault string) {
	const malformed = "field table is malformed"
	for at := 0; at < len(b); {
		if named {
			if at += 1 + int(b[at]); at >= len(b) {
				return malformed
			}
		}
		if b[at] == 'L' {
			b[at] = byte(KindInt64)
		}
		kind := Kind(b[at])
		at++
		size := kind.size()
		if size == sizePrefixed && at+4 <= len(b) {
			size = int(binary.BigEndian.Uint32(b[at:]))
			at += 4
		}
		if size < 0 || size > len(b)-at {
			return malformed
		}
		if kind == KindTable || kind == KindArray {
			if depth == 0 {
				return fmt.Sprintf("field tables and arrays are nested more than %d deep", MaxNesting)
			}
			if fault := checkFields(b[at:at+size], kind == KindTable, depth-1); fault != "" {
				return fault
			}
		}
		at += size
	}
	return ""
}

func cutValue(b []byte) (Value, []byte) {
	kind, start := Kind(b[0]), 1
	size := kind.size()
	if size == sizePrefixed {
		size, start = int(binary.BigEndian.Uint32(b[1:])), 5
	}
	return Value{kind, b[start : start+size]}, b[start+size:]
}

func appendValue(b []byte, v Value) []byte {
	b = append(b, byte(v.Kind))
	if v.Kind.size() == sizePrefixed {
		b = binary.BigEndian.AppendUint32(b, uint32(len(v.Data)))
	}
	return append(b, v.Data...)
}
