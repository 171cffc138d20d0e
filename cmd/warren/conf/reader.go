package conf

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// reader hands out each setting once, so that what is left at the end is what nothing has used.
// It keeps the first error, and its methods return zero values for keys that are not set.
type reader struct {
	settings []setting // in order, without those that a later line replaces
	getenv   func(string) string
	variable *regexp.Regexp
	ignored  []string
	err      error
}

func newReader(settings []setting, getenv func(string) string) *reader {
	r := &reader{getenv: getenv, variable: regexp.MustCompile(`\$\(\w+\)`)}
	for _, s := range settings {
		r.settings = append(slices.DeleteFunc(r.settings, func(old setting) bool { return old.key == s.key }), s)
	}
	return r
}

func (r *reader) fail(s setting, format string, args ...any) {
	r.err = cmp.Or(r.err, s.errorf(format, args...))
}

// under lists the keys that start with a prefix and a dot.
func (r *reader) under(prefix string) (keys []string) {
	for _, s := range r.settings {
		if strings.HasPrefix(s.key, prefix+".") {
			keys = append(keys, s.key)
		}
	}
	return keys
}

// peek returns a setting as written, and leaves it to be taken.
func (r *reader) peek(key string) (setting, bool) {
	if i := slices.IndexFunc(r.settings, func(s setting) bool { return s.key == key }); i >= 0 {
		return r.settings[i], true
	}
	return setting{}, false
}

// take returns a setting, with $(NAME) replaced from the environment.
func (r *reader) take(key string) (setting, bool) {
	s, ok := r.peek(key)
	r.settings = slices.DeleteFunc(r.settings, func(s setting) bool { return s.key == key })
	s.value = r.variable.ReplaceAllStringFunc(s.value, func(reference string) string {
		value := r.getenv(strings.Trim(reference, "$()"))
		if value == "" {
			r.fail(s, "the environment variable in $(...) is not set")
		}
		return value
	})
	return s, ok
}

func (r *reader) text(key string) string {
	s, ok := r.take(key)
	if ok && s.value == "" {
		r.fail(s, "the value is empty")
	}
	return s.value
}

// list reads words with commas between, from a key and from the numbered keys under it.
func (r *reader) list(key string) (words []string) {
	for _, key := range append(r.under(key), key) {
		words = append(words, strings.Fields(strings.ReplaceAll(r.text(key), ",", " "))...)
	}
	return words
}

// choice returns what a setting's word stands for.
func choice[T any](r *reader, key string, words map[string]T) (_ T, set bool) {
	s, set := r.take(key)
	meaning, known := words[strings.ToLower(s.value)]
	if set && !known {
		r.fail(s, "expected %s", strings.Join(slices.Sorted(maps.Keys(words)), " or "))
	}
	return meaning, set
}

func (r *reader) boolean(key string) (value, set bool) {
	return choice(r, key, map[string]bool{"true": true, "false": false})
}

// none reports whether a list is switched off, as in `listeners.tcp = none`.
func (r *reader) none(key string) bool {
	none, _ := choice(r, key, map[string]bool{"none": true})
	return none
}

func (r *reader) integer(key string, least, most int64) (_ int64, set bool) {
	s, set := r.take(key)
	n, err := strconv.ParseInt(s.value, 10, 64)
	if set && (err != nil || n < least || n > most) {
		r.fail(s, "expected a whole number from %d to %d", least, most)
	}
	return n, set
}

func (r *reader) milliseconds(key string) time.Duration {
	n, _ := r.integer(key, 1, math.MaxInt64/int64(time.Millisecond))
	return time.Duration(n) * time.Millisecond
}

func (r *reader) ratio(key string, least, most float64) (_ float64, set bool) {
	s, set := r.take(key)
	x, err := strconv.ParseFloat(s.value, 64)
	if inRange := x >= least && x <= most; set && (err != nil || !inRange) {
		r.fail(s, "expected a number from %g to %g", least, most)
	}
	return x, set
}

// size reads bytes, where GB is a power of ten and GiB one of two.
func (r *reader) size(key string, least, most int64) (_ int64, set bool) {
	s, set := r.take(key)
	return r.parseSize(s, set, least, most), set
}

func (r *reader) parseSize(s setting, set bool, least, most int64) int64 {
	n, err := humanize.ParseBytes(s.value)
	// The library drops commas, and would read 1,5GB as 15GB.
	if set && (err != nil || strings.Contains(s.value, ",") || n < uint64(least) || n > uint64(most)) {
		r.fail(s, "expected a size from %s to %s, in bytes or with a unit", humanize.IBytes(uint64(least)), humanize.IBytes(uint64(most)))
	}
	return int64(n)
}
