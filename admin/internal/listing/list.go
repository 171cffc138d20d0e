package listing

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/warrenmq/warren/admin/internal/jsonform"
)

// batchSize is how many items are viewed at a time, which bounds the memory that a long list takes.
const batchSize = 2048

// List is a list whose items are cheap to gather and whose views, which a client sees, may not be.
type List[T any] struct {
	Items []T
	// Name gives an item's place in the default order, and the name that filters match.
	Name func(T) (vhost, name string)
	// Alias, if set, gives a second name that filters match, or "".
	Alias func(T) string
	// View returns what is to be encoded for each of the items.
	View func([]T) []any
	// Numbers, if set, returns one numeric field of every item faster than View can, or else nil.
	Numbers func(items []T, field string) []float64
}

// Views returns the view of each of the items, for List.View.
func Views[T, V any](items []T, view func(T) V) []any {
	views := make([]any, len(items))
	for i, item := range items {
		views[i] = view(item)
	}
	return views
}

// Answer returns a function that writes, as JSON, the part of the list that q asks for.
func (l List[T]) Answer(q *Query) (func(io.Writer) error, error) {
	total := len(l.Items)
	if err := l.filter(q); err != nil {
		return nil, err
	}
	filtered := len(l.Items)
	from, to, prefix, suffix := 0, filtered, "[", "]"
	if q.page > 0 {
		pages := (filtered + q.pageSize - 1) / q.pageSize
		if q.page > max(1, pages) {
			return nil, invalid("page_out_of_range", "Page out of range, page: %d page size: %d, len: %d", q.page, q.pageSize, filtered)
		}
		from, to = (q.page-1)*q.pageSize, min(filtered, q.page*q.pageSize)
		prefix = fmt.Sprintf(`{"filtered_count":%d,"item_count":%d,"page":%d,"page_count":%d,"page_size":%d,"total_count":%d,"items":[`,
			filtered, to-from, q.page, pages, q.pageSize, total)
		suffix = "]}"
	}
	chosen, err := l.sorted(q, from, to)
	return func(w io.Writer) error { return l.write(w, prefix, chosen, suffix, q.columns) }, err
}

func (l *List[T]) filter(q *Query) error {
	if q.matches == nil {
		return nil
	}
	var kept []T
	for _, item := range l.Items {
		_, name := l.Name(item)
		matches, err := q.matches(name)
		if err == nil && !matches && l.Alias != nil {
			if alias := l.Alias(item); alias != "" {
				matches, err = q.matches(alias)
			}
		}
		if err != nil {
			return invalid("bad_request", "the pattern in 'name' takes too long to match")
		}
		if matches {
			kept = append(kept, item)
		}
	}
	l.Items = kept
	return nil
}

// sorted returns the items that take those places in q's order.
func (l *List[T]) sorted(q *Query, from, to int) ([]T, error) {
	compareField, err := l.comparer(q.sort)
	if err != nil {
		return nil, err
	}
	order := make([]int, len(l.Items))
	for i := range order {
		order[i] = i
	}
	byName := q.sort == "name"
	sortRange(order, from, to, func(i, j int) int {
		if q.reverse {
			i, j = j, i
		}
		if c := compareField(i, j); c != 0 {
			return c
		}
		vhost, name := l.Name(l.Items[i])
		otherVhost, otherName := l.Name(l.Items[j])
		if vhost != otherVhost && (!byName || name == otherName) {
			return strings.Compare(vhost, otherVhost)
		}
		return cmp.Or(strings.Compare(name, otherName), i-j)
	})
	chosen := make([]T, to-from)
	for i := range chosen {
		chosen[i] = l.Items[order[from+i]]
	}
	return chosen, nil
}

// comparer returns the order of two items, given their indexes, in a field that Name does not cover.
func (l *List[T]) comparer(field string) (func(i, j int) int, error) {
	if field == "" || field == "name" || field == "vhost" {
		return func(int, int) int { return 0 }, nil
	}
	if l.Numbers != nil {
		if numbers := l.Numbers(l.Items, field); numbers != nil {
			return func(i, j int) int { return cmp.Compare(numbers[i], numbers[j]) }, nil
		}
	}
	keys := make([]sortKey, 0, len(l.Items))
	for batch := range slices.Chunk(l.Items, batchSize) {
		for _, view := range l.View(batch) {
			encoded, err := jsonform.Encode(view)
			if err != nil {
				return nil, err
			}
			keys = append(keys, keyAt(encoded, field))
		}
	}
	return func(i, j int) int { return keys[i].compare(keys[j]) }, nil
}

func (l *List[T]) write(w io.Writer, prefix string, items []T, suffix string, columns Columns) error {
	out, separator := []byte(prefix), ""
	for batch := range slices.Chunk(items, batchSize) {
		for _, view := range l.View(batch) {
			encoded, err := columns.Encode(view)
			if err != nil {
				return err
			}
			out, separator = append(append(out, separator...), encoded...), ","
		}
		if _, err := w.Write(out); err != nil {
			return err
		}
		out = out[:0]
	}
	_, err := w.Write(append(out, suffix...))
	return err
}
