package frame

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
)

// Sorter puts tables in order of their field names. It keeps its buffers between calls.
type Sorter struct {
	fields []span
	sorted Table
}

// span locates one field. The first eight bytes of its name settle most comparisons.
type span struct {
	prefix     uint64
	start, end uint32
}

// Sort returns t with its fields in order and only the first of each name. If that
// changes anything, the result is a copy that is valid until the next call.
func (s *Sorter) Sort(t Table) (_ Table, changed bool) {
	fields := s.fields[:0]
	for rest := t; len(rest) > 0; {
		name, _, after := rest.Cut()
		field := span{namePrefix(name), uint32(len(t) - len(rest)), uint32(len(t) - len(after))}
		changed = changed || len(fields) > 0 && t.compare(fields[len(fields)-1], field) >= 0
		fields, rest = append(fields, field), after
	}
	if s.fields = fields; !changed {
		return t, false
	}
	slices.SortStableFunc(fields, t.compare)
	sorted := s.sorted[:0]
	for i, field := range fields {
		if i == 0 || t.compare(fields[i-1], field) != 0 {
			sorted = append(sorted, t[field.start:field.end]...)
		}
	}
	s.sorted = sorted
	return sorted, true
}

func (t Table) compare(a, b span) int {
	if a.prefix != b.prefix {
		return cmp.Compare(a.prefix, b.prefix)
	}
	return bytes.Compare(t[a.start+1:][:t[a.start]], t[b.start+1:][:t[b.start]])
}

func namePrefix(name []byte) uint64 {
	if len(name) >= 8 {
		return binary.BigEndian.Uint64(name)
	}
	var prefix uint64
	for i, c := range name {
		prefix |= uint64(c) << (56 - 8*i)
	}
	return prefix
}
