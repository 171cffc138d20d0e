// Package hamt is a persistent map from names to values: a hash array mapped trie. A change copies
// one path and leaves the old map intact, so readers need no lock, and a lookup by bytes from a
// frame allocates nothing.
package hamt

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"
)

const (
	branchBits = 5
	hashBits   = 64
)

// Map is immutable. The zero value is empty.
type Map[V any] struct {
	root *node[V]
	size int
}

// node is a leaf if it has no children. Below the last bit of the hash, a branch
// has no bitmap and its children are the leaves whose hashes collide.
type node[V any] struct {
	bitmap   uint32
	children []*node[V]
	hash     uint64
	key      string
	value    V
}

// Len returns the number of keys.
func (m Map[V]) Len() int { return m.size }

// Get returns the value of key, or the zero value.
func (m Map[V]) Get(key string) V { return lookup(m.root, xxhash.Sum64String(key), key) }

// GetBytes is Get for a key in bytes.
func (m Map[V]) GetBytes(key []byte) V {
	if m.root == nil {
		var zero V
		return zero
	}
	return lookup(m.root, xxhash.Sum64(key), key)
}

// With returns a map in which key has the value.
func (m Map[V]) With(key string, value V) Map[V] {
	root, added := m.root.with(&node[V]{hash: xxhash.Sum64String(key), key: key, value: value}, 0)
	if added {
		m.size++
	}
	return Map[V]{root, m.size}
}

// Without returns a map that lacks key.
func (m Map[V]) Without(key string) Map[V] {
	if root := m.root.without(xxhash.Sum64String(key), key, 0); root != m.root {
		return Map[V]{root, m.size - 1}
	}
	return m
}

// Values yields the values, in an order that depends only on the keys.
func (m Map[V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) { m.root.walk(yield) }
}

// All yields the keys with their values, in no order. Unlike Values it allocates, but it is faster on a large map.
func (m Map[V]) All() iter.Seq2[string, V] {
	// Breadth first: a level's nodes do not depend on each other, so their cache misses overlap.
	return func(yield func(string, V) bool) {
		if m.root == nil {
			return
		}
		nodes := append(make([]*node[V], 0, m.size+m.size/2), m.root)
		for i := 0; i < len(nodes); i++ {
			nodes = append(nodes, nodes[i].children...)
		}
		for _, n := range nodes {
			if n.children == nil && !yield(n.key, n.value) {
				return
			}
		}
	}
}

func lookup[V any, K string | []byte](n *node[V], hash uint64, key K) (value V) {
	for shift := 0; n != nil && n.children != nil; shift += branchBits {
		i, _, found := locate(n, hash, key, shift)
		if !found {
			return value
		}
		n = n.children[i]
	}
	if n != nil && n.key == string(key) {
		return n.value
	}
	return value
}

// locate returns the place of a key among a branch's children, and its bit in the bitmap.
func locate[V any, K string | []byte](n *node[V], hash uint64, key K, shift int) (i int, bit uint32, found bool) {
	if shift < hashBits {
		bit = 1 << (hash >> shift % (1 << branchBits))
		return bits.OnesCount32(n.bitmap & (bit - 1)), bit, n.bitmap&bit != 0
	}
	for i, leaf := range n.children {
		if leaf.key == string(key) {
			return i, 0, true
		}
	}
	return len(n.children), 0, false
}

func (n *node[V]) with(leaf *node[V], shift int) (_ *node[V], added bool) {
	if n == nil {
		return leaf, true
	}
	if n.children == nil {
		if n.key == leaf.key {
			return leaf, false
		}
		_, bit, _ := locate(&node[V]{}, n.hash, n.key, shift)
		n = &node[V]{bitmap: bit, children: []*node[V]{n}}
	}
	i, bit, found := locate(n, leaf.hash, leaf.key, shift)
	if !found {
		children := slices.Concat(n.children[:i], []*node[V]{leaf}, n.children[i:])
		return &node[V]{bitmap: n.bitmap | bit, children: children}, true
	}
	child, added := n.children[i].with(leaf, shift+branchBits)
	return n.replace(i, child), added
}

// without returns n itself if the key is not below it.
func (n *node[V]) without(hash uint64, key string, shift int) *node[V] {
	if n == nil || n.children == nil {
		if n != nil && n.key == key {
			return nil
		}
		return n
	}
	i, bit, found := locate(n, hash, key, shift)
	if !found {
		return n
	}
	switch child := n.children[i].without(hash, key, shift+branchBits); child {
	case n.children[i]:
		return n
	case nil:
		n = &node[V]{bitmap: n.bitmap &^ bit, children: slices.Concat(n.children[:i], n.children[i+1:])}
	default:
		n = n.replace(i, child)
	}
	if len(n.children) == 1 && n.children[0].children == nil {
		return n.children[0]
	}
	return n
}

func (n *node[V]) replace(i int, child *node[V]) *node[V] {
	children := slices.Clone(n.children)
	children[i] = child
	return &node[V]{bitmap: n.bitmap, children: children}
}

func (n *node[V]) walk(yield func(V) bool) bool {
	if n == nil {
		return true
	}
	if n.children == nil {
		return yield(n.value)
	}
	for _, child := range n.children {
		if !child.walk(yield) {
			return false
		}
	}
	return true
}
