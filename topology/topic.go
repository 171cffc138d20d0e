package topology

import (
	"bytes"
	"strings"

	"github.com/warrenmq/warren/topology/hamt"
)

// topicNode is an immutable trie of binding patterns, one word to an edge.
type topicNode struct {
	words      hamt.Map[*topicNode]
	star, hash *topicNode
	bindings   bindingSet // of the pattern that ends here
}

// topicWords splits a key. The empty key has no words, but empty words between dots count.
func topicWords(key string) []string {
	if key == "" {
		return nil
	}
	return strings.Split(key, ".")
}

// with returns a trie in which the pattern has the given bindings. An empty trie is nil.
func (n *topicNode) with(pattern []string, set bindingSet) *topicNode {
	var next topicNode
	if n != nil {
		next = *n
	}
	switch {
	case len(pattern) == 0:
		next.bindings = set
	case pattern[0] == "*":
		next.star = next.star.with(pattern[1:], set)
	case pattern[0] == "#":
		next.hash = next.hash.with(pattern[1:], set)
	default:
		if child := next.words.Get(pattern[0]).with(pattern[1:], set); child != nil {
			next.words = next.words.With(pattern[0], child)
		} else {
			next.words = next.words.Without(pattern[0])
		}
	}
	if next == (topicNode{}) {
		return nil
	}
	return &next
}

// topicMatcher follows every path through a trie at once, so a key costs at most
// its words times the trie's nodes, however many # the patterns have.
type topicMatcher struct {
	active, next []*topicNode
	// hashes are the nodes reached by #. That matches any further words, so they stay active.
	hashes set[*topicNode]
}

// match returns the nodes whose patterns match key. They are valid until the next call.
func (m *topicMatcher) match(root *topicNode, key []byte) []*topicNode {
	m.hashes.reset()
	m.next = m.next[:0]
	m.enter(root)
	for more := len(key) > 0; more; {
		var word []byte
		word, key, more = bytes.Cut(key, []byte{'.'})
		m.active, m.next = m.next, m.active[:0]
		m.active = append(m.active, m.hashes.items...)
		for _, n := range m.active {
			m.enter(n.words.GetBytes(word))
			m.enter(n.star)
		}
	}
	m.next = append(m.next, m.hashes.items...)
	return m.next
}

func (m *topicMatcher) enter(n *topicNode) {
	if n == nil {
		return
	}
	m.next = append(m.next, n)
	for n.hash != nil && m.hashes.add(n.hash) {
		n = n.hash
	}
}
