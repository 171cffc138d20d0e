package admin_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

func TestSortingByCountsThatSkipTheViews(t *testing.T) {
	b := start(t, warren.Options{})
	for name, count := range map[string]int{"a": 2, "b": 3, "c": 1} {
		b.expect(http.StatusCreated, "PUT queues/%2F/"+name, "")
		for range count {
			b.expect(http.StatusOK, "POST exchanges/%2F/amq.default/publish", strings.Replace(message("x", "{}"), `"q"`, `"`+name+`"`, 1))
		}
	}
	b.expect(http.StatusNoContent, "DELETE queues/%2F/b/contents", "")
	b.shows("queues?columns=name&sort=messages", `[{"name":"b"},{"name":"c"},{"name":"a"}]`)
	b.shows("queues?columns=name&sort=memory&page=1&page_size=1", `{"filtered_count":3,"item_count":1,"page":1,`+
		`"page_count":3,"page_size":1,"total_count":3,"items":[{"name":"b"}]}`)
	b.shows("queues?columns=name&sort=message_stats.publish", `[{"name":"c"},{"name":"a"},{"name":"b"}]`)
}

func TestListsOfQueuesFollowChangesAndNotEachOther(t *testing.T) {
	b := start(t, warren.Options{})
	b.expect(http.StatusCreated, "PUT vhosts/v", "")
	b.expect(http.StatusCreated, "PUT queues/v/a", "")
	b.shows("queues/v?columns=name", `[{"name":"a"}]`)
	b.expect(http.StatusCreated, "PUT queues/v/b", "")
	for _, name := range []string{"a", "b"} {
		b.expect(http.StatusOK, "GET queues/v?page=1&name="+name, "")
		b.shows("queues/v?columns=name", `[{"name":"a"},{"name":"b"}]`)
	}
	b.shows("queues/%2F", "[]")
}
