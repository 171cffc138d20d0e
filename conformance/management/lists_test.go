package management

import (
	"net/url"
	"strings"
	"testing"
)

// named is the pattern for a list of objects with these names, in order.
func named(names string) string {
	return `[{"name":"` + strings.Join(strings.Fields(names), `"},{"name":"`) + `"}]`
}

func newSceneWithQueues(t *testing.T) scene {
	s := newScene(t)
	c := s.connect()
	c.queue("eu-b", nil, "1", "2", "3")
	c.queue("us-a", nil, "1")
	c.queue("eu-a", nil, "1", "2")
	c.queue("us-b", nil, strings.Fields("1 2 3 4 5 6 7 8 9 10")...)
	c.queue("eu-c", nil)
	return s
}

func TestPaging(t *testing.T) {
	s := newSceneWithQueues(t)
	s.get("queues/{v}").has(named("eu-a eu-b eu-c us-a us-b"))
	s.get("queues/{v}?page=1").has(`{"page":1,"page_size":100,"page_count":1,"item_count":5,"filtered_count":5,"total_count":5}`)
	s.get("queues/{v}?page=2&page_size=2").has(`{"page":2,"page_size":2,"page_count":3,"item_count":2,"items":` + named("eu-c us-a") + `}`)
	s.get("queues/{v}?page=3&page_size=2").has(`{"item_count":1,"items":` + named("us-b") + `}`)
	s.get("queues/{v}?page=4&page_size=2").fails(400, "page_out_of_range", "…")
	s.get("queues/{v}?page=1&page_size=500").is(200)
	for _, query := range []string{"page=0", "page=-1", "page=x", "page=1&page_size=0", "page=1&page_size=501"} {
		s.get("queues/{v}?" + query).is(400)
	}
	s.holds(must(s.hole().PagedListQueuesWithParametersIn(s.vhost, url.Values{"page": {"1"}, "page_size": {"1"}}))(t), `{"page_count":5}`)
	s.get("exchanges/{v}?page=1&name=amq.t").has(`{"items":` + named("amq.topic") + `}`)
}

func TestFiltering(t *testing.T) {
	s := newSceneWithQueues(t)
	s.get("queues/{v}?page=1&name=-a").has(`{"filtered_count":2,"total_count":5,"items":` + named("eu-a us-a") + `}`)
	s.get("queues/{v}?page=1&name=US").has(`{"items":` + named("us-a us-b") + `}`)
	s.get("queues/{v}?page=1&name=%5Eeu").has(`{"items":[],"filtered_count":0,"item_count":0,"page_count":0}`)
	s.get("queues/{v}?page=1&name=%5Eeu.%5Bbc%5D&use_regex=true").has(`{"items":` + named("eu-b eu-c") + `}`)
	s.get("queues/{v}?page=1&use_regex=true&name=" + url.QueryEscape("^(?!eu)")).has(`{"items":` + named("us-a us-b") + `}`)
	s.get("queues/{v}?page=2&page_size=2&name=eu").has(`{"page_count":2,"items":` + named("eu-c") + `}`)
	s.get("queues/{v}?page=1&name=(&use_regex=true").isBad()
}

func TestSorting(t *testing.T) {
	s := newSceneWithQueues(t)
	s.get("queues/{v}?sort=name&sort_reverse=true").has(named("us-b us-a eu-c eu-b eu-a"))
	s.await("queues/{v}?sort=messages", `[{"messages":0},{"messages":1},{"messages":2},{"messages":3},{"messages":10}]`)
	s.get("queues/{v}?sort=messages_ready&sort_reverse=true&page=1&page_size=2").has(`{"items":` + named("us-b eu-b") + `}`)
	s.get("queues/{v}?sort=messages&page=1&name=eu&columns=name").has(`{"items":` + named("eu-c eu-a eu-b") + `}`)
}

func TestColumns(t *testing.T) {
	s := newScene(t)
	s.put("queues/{v}/q", `{"durable":true,"arguments":{"x-max-length":5}}`).is(201)
	const queue = `{"name":"q","arguments":{"x-max-length":5},"vhost":"<null>","durable":"<null>","unknown":"<null>"}`
	const columns = "columns=name,arguments,unknown"
	s.get("queues/{v}?" + columns).has(`[` + queue + `]`)
	s.get("queues/{v}/q?" + columns).has(queue)
	s.get("queues/{v}?page=1&" + columns).has(`{"total_count":1,"items":[` + queue + `]}`)
	s.get("vhosts/{v}?columns=name").has(`{"name":"{v}","tracing":"<null>"}`)
	s.get("overview?columns=object_totals.queues").has(`{"object_totals":{"queues":"<number>"},"node":"<null>"}`)
}
