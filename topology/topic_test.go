package topology

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// wordsMatch is the rule as the specification gives it. It takes exponential time.
func wordsMatch(pattern, key []string) bool {
	switch {
	case len(pattern) == 0:
		return len(key) == 0
	case pattern[0] == "#":
		return wordsMatch(pattern[1:], key) || len(key) > 0 && wordsMatch(pattern, key[1:])
	}
	return len(key) > 0 && (pattern[0] == "*" || pattern[0] == key[0]) && wordsMatch(pattern[1:], key[1:])
}

var topicKeys = rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "b", "#", "*", ""}), 0, 5),
	func(words []string) string { return strings.Join(words, ".") })

func withPattern(root *topicNode, pattern string) *topicNode {
	return root.with(topicWords(pattern), bindingSet{}.With(pattern, &Binding{Key: pattern}))
}

func matchingPatterns(m *topicMatcher, root *topicNode, key string) (patterns []string) {
	for _, node := range m.match(root, []byte(key)) {
		for b := range node.bindings.Values() {
			patterns = append(patterns, b.Key)
		}
	}
	slices.Sort(patterns)
	return patterns
}

func TestTopicMatcherAgainstRecursion(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var root *topicNode
		var matcher topicMatcher
		patterns := rapid.SliceOfNDistinct(topicKeys, 0, 40, rapid.ID).Draw(t, "patterns")
		for _, pattern := range patterns {
			root = withPattern(root, pattern)
		}
		for ; len(patterns) > 0; patterns = patterns[1:] {
			key := topicKeys.Draw(t, "key")
			want := slices.DeleteFunc(slices.Sorted(slices.Values(patterns)), func(pattern string) bool {
				return !wordsMatch(topicWords(pattern), topicWords(key))
			})
			if got := matchingPatterns(&matcher, root, key); !slices.Equal(got, want) {
				t.Fatalf("%q matches %q, want %q", key, got, want)
			}
			root = root.with(topicWords(patterns[0]), bindingSet{})
		}
		if root != nil {
			t.Fatal("the trie has nodes but no patterns")
		}
	})
}

// Backtracking would try each of the 10^33 ways to lay this pattern over the key.
func TestManyHashesAreNotExponential(t *testing.T) {
	const pairs = 50
	root := withPattern(nil, strings.Repeat("#.a.", pairs)+"b")
	for last, want := range map[string]int{"b": 1, "c": 0} {
		var m topicMatcher
		if got := matchingPatterns(&m, root, strings.Repeat("a.", 120)+last); len(got) != want {
			t.Errorf("a key that ends in %s matches %d patterns", last, len(got))
		}
		if nodes := 2*pairs + 2; len(m.active) > nodes {
			t.Errorf("%d paths were followed through %d nodes", len(m.active), nodes)
		}
	}
}
