package listing

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// sortKey orders JSON values: absent ones first, then numbers, then the rest by their text.
type sortKey struct {
	rank   int
	number float64
	text   string
}

const (
	rankAbsent = iota
	rankNumber
	rankText
)

func keyAt(encoded []byte, path string) sortKey {
	for name := range strings.SplitSeq(path, ".") {
		encoded = field(encoded, name)
	}
	text := string(encoded)
	if text == "" || text == "null" {
		return sortKey{rank: rankAbsent}
	}
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return sortKey{rank: rankNumber, number: number}
	}
	return sortKey{rank: rankText, text: strings.Trim(text, `"`)}
}

func (k sortKey) compare(other sortKey) int {
	return cmp.Or(k.rank-other.rank, cmp.Compare(k.number, other.number), strings.Compare(k.text, other.text))
}

// sortRange makes s[from:to] what it would be if s were sorted. It is a quicksort that skips the
// parts outside that range, so a page of a long list costs about three comparisons per item.
func sortRange[T any](s []T, from, to int, compare func(a, b T) int) {
	const short = 16
	switch {
	case to <= 0 || from >= len(s):
		return
	case len(s) <= short || from <= 0 && to >= len(s):
		slices.SortFunc(s, compare)
		return
	}
	pivot, low, high := s[rand.IntN(len(s))], 0, len(s)-1
	for low <= high {
		for compare(s[low], pivot) < 0 {
			low++
		}
		for compare(s[high], pivot) > 0 {
			high--
		}
		if low <= high {
			s[low], s[high] = s[high], s[low]
			low, high = low+1, high-1
		}
	}
	sortRange(s[:high+1], from, to, compare)
	sortRange(s[low:], from-low, to-low, compare)
}
