package listing

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestSortRangeAgreesWithSort(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 300).Draw(t, "size")
		got := rapid.SliceOfN(rapid.IntRange(0, 200), size, size).Draw(t, "items")
		from := rapid.IntRange(0, size).Draw(t, "from")
		to := rapid.IntRange(from, size).Draw(t, "to")
		want := slices.Sorted(slices.Values(got))
		if sortRange(got, from, to, cmp.Compare); !slices.Equal(got[from:to], want[from:to]) {
			t.Fatalf("got %v, want %v", got[from:to], want[from:to])
		}
	})
}

func answer(parameters string) (string, error) {
	type item struct {
		Vhost string         `json:"vhost"`
		Name  string         `json:"name"`
		Stats map[string]int `json:"stats,omitempty"`
	}
	list := List[item]{
		Items: []item{{"v2", "a", map[string]int{"in": 10, "out": 1}}, {"v1", "c", map[string]int{"in": 9}}, {"v1", "b", nil}},
		Name:  func(i item) (string, string) { return i.Vhost, i.Name },
		View:  func(items []item) []any { return Views(items, func(i item) item { return i }) },
	}
	values, _ := url.ParseQuery(parameters)
	query, err := ParseQuery(values)
	if err != nil {
		return "", err
	}
	write, err := list.Answer(query)
	if err != nil {
		return "", err
	}
	var out strings.Builder
	err = write(&out)
	return out.String(), err
}

func TestQueries(t *testing.T) {
	for parameters, want := range map[string]string{
		"columns=name":           `[{"name":"b"},{"name":"c"},{"name":"a"}]`,
		"columns=name&sort=name": `[{"name":"a"},{"name":"b"},{"name":"c"}]`,
		"columns=name&sort=stats.in&sort_reverse=true": `[{"name":"a"},{"name":"c"},{"name":"b"}]`,
		"columns=stats.out,nothing,name.x":             `[{"name":"b"},{"stats":{},"name":"c"},{"stats":{"out":1},"name":"a"}]`,
		"columns=stats.out,stats":                      `[{},{"stats":{"in":9}},{"stats":{"in":10,"out":1}}]`,
		"columns=name&page=2&page_size=1&use_regex=true&name=^(?!B)": `{"filtered_count":2,"item_count":1,"page":2,` +
			`"page_count":2,"page_size":1,"total_count":3,"items":[{"name":"a"}]}`,
		"page=1&name=z":                `{"filtered_count":0,"item_count":0,"page":1,"page_count":0,"page_size":100,"total_count":3,"items":[]}`,
		"page=9223372036854775807":     "Page out of range, page: 9223372036854775807 page size: 100, len: 3",
		"page=1&use_regex=true&name=(": "Pagination parameters are invalid",
	} {
		got, err := answer(parameters)
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", parameters, got, want)
		}
	}
}
