package topology

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

const (
	// maxUnindexed is the number of bindings up to which trying each is faster than looking up each header.
	maxUnindexed = 4
	// unindexed is the key of the bindings that ask for no particular value.
	unindexed = ""
)

// headersIndex finds the bindings that a message may match by the values of its headers,
// so that routing costs the same however many others there are.
type headersIndex struct {
	sets     hamt.Map[bindingSet]
	bindings int
}

func (x *headersIndex) add(b *Binding) {
	keys := b.headers.keys()
	if !b.headers.any { // any one field will do, and the rarest does best
		keys = []string{slices.MinFunc(keys, func(k, l string) int { return x.sets.Get(k).Len() - x.sets.Get(l).Len() })}
	}
	for _, key := range keys {
		x.sets = x.sets.With(key, x.sets.Get(key).With(b.id, b))
	}
	x.bindings++
}

func (x *headersIndex) remove(b *Binding) {
	for _, key := range b.headers.keys() {
		x.sets = putSet(x.sets, key, x.sets.Get(key).Without(b.id))
	}
	x.bindings--
}

// keys returns those of which a matching message has all or, if the rule is any, at least one.
func (r *headersRule) keys() (keys []string) {
	for _, f := range r.fields {
		if f.value.Kind != frame.KindVoid {
			keys = append(keys, string(appendFieldKey(nil, []byte(f.name), f.value)))
		}
	}
	if len(keys) == 0 || r.any && len(keys) < len(r.fields) {
		return []string{unindexed}
	}
	return keys
}

// appendFieldKey gives fields that are equal the same key.
func appendFieldKey(key, name []byte, v frame.Value) []byte {
	key = append(append(key, name...), 0)
	if n, ok := v.Int(); ok {
		return binary.BigEndian.AppendUint64(key, uint64(n))
	}
	if f, ok := v.Float(); ok {
		return binary.BigEndian.AppendUint64(key, math.Float64bits(math.Abs(f))) // since 0 equals -0
	}
	return append(key, v.Data...)
}
