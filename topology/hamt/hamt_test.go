package hamt

import (
	"maps"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"
)

func TestEveryVersionMatchesItsModel(t *testing.T) {
	const keyCount = 100
	keys := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, keyCount-1), strconv.Itoa), 1, 20)
	rapid.Check(t, func(t *rapid.T) {
		var m Map[int]
		model := map[string]int{}
		history := map[Map[int]]map[string]int{}
		t.Repeat(map[string]func(*rapid.T){
			"with": func(t *rapid.T) {
				for _, key := range keys.Draw(t, "keys") {
					model[key] = rapid.IntMin(1).Draw(t, "value")
					m = m.With(key, model[key])
				}
			},
			"without": func(t *rapid.T) {
				for _, key := range keys.Draw(t, "keys") {
					delete(model, key)
					m = m.Without(key)
				}
			},
			"": func(*rapid.T) { history[m] = maps.Clone(model) },
		})
		for m, model := range history {
			var rebuilt Map[int]
			for i := range keyCount {
				key := strconv.Itoa(i)
				if m.Get(key) != model[key] || m.GetBytes([]byte(key)) != model[key] {
					t.Fatalf("key %s has %d, want %d", key, m.Get(key), model[key])
				}
				if model[key] != 0 {
					rebuilt = rebuilt.With(key, model[key])
				}
			}
			// Equal order, whatever the history.
			got, want := slices.Collect(m.Values()), slices.Collect(rebuilt.Values())
			if m.Len() != len(model) || len(got) != len(model) || !slices.Equal(got, want) {
				t.Fatalf("Len %d and values %v, want %v", m.Len(), got, want)
			}
		}
	})
}

// Real collisions are hard to come by, so this gives the nodes hashes of its own.
func TestCollidingHashes(t *testing.T) {
	hashes := map[string]uint64{"a": 7, "b": 7, "c": 7, "d": 7 | 1<<63, "e": 7 | 1<<63, "f": 8}
	keys := rapid.SampledFrom(slices.Sorted(maps.Keys(hashes)))
	rapid.Check(t, func(t *rapid.T) {
		var root *node[int]
		model := map[string]int{}
		t.Repeat(map[string]func(*rapid.T){
			"with": func(t *rapid.T) {
				key, value := keys.Draw(t, "key"), rapid.IntMin(1).Draw(t, "value")
				var added bool
				if root, added = root.with(&node[int]{hash: hashes[key], key: key, value: value}, 0); added != (model[key] == 0) {
					t.Fatalf("added = %t", added)
				}
				model[key] = value
			},
			"without": func(t *rapid.T) {
				key := keys.Draw(t, "key")
				root = root.without(hashes[key], key, 0)
				delete(model, key)
			},
			"": func(t *rapid.T) {
				for key, hash := range hashes {
					if got := lookup(root, hash, key); got != model[key] {
						t.Fatalf("key %s has %d, want %d", key, got, model[key])
					}
				}
				if len(model) == 0 && root != nil {
					t.Fatal("an empty map has nodes")
				}
			},
		})
	})
}
