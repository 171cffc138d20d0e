package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

// manyQueues returns the definitions of n durable queues with a binding each.
func manyQueues(n int) string {
	queues, bindings := make([]string, n), make([]string, n)
	for i := range n {
		queues[i] = fmt.Sprintf(`{"name":"orders.%d","durable":true,"arguments":{"x-message-ttl":60000}}`, i)
		bindings[i] = fmt.Sprintf(`{"source":"amq.topic","destination":"orders.%d","destination_type":"queue","routing_key":"eu.%d.#"}`, i, i)
	}
	return `{"queues":[` + strings.Join(queues, ",") + `],"bindings":[` + strings.Join(bindings, ",") + `]}`
}

func BenchmarkPageOf100000Queues(b *testing.B) {
	api := start(b, warren.Options{})
	api.expect(http.StatusNoContent, "POST definitions/%2F", manyQueues(100_000))
	for _, c := range []struct{ name, query string }{
		{"first", "page=1"},
		{"middle", "page=500"},
		{"filtered", "page=1&name=77"},
		{"pattern", "page=1&use_regex=true&name=%5Eorders.%2A7%24"},
		{"deepest", "page=1&sort=messages&sort_reverse=true"},
		{"busiest", "page=1&sort=message_stats.publish_details.rate&sort_reverse=true"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				broker{TB: b, url: api.url}.expect(http.StatusOK, "GET queues?"+c.query, "")
			}
		})
	}
	b.Run("changing", func(b *testing.B) {
		api := broker{TB: b, url: api.url}
		for i := 0; b.Loop(); i++ {
			api.expect(http.StatusCreated, fmt.Sprint("PUT queues/%2F/", i), "")
			api.expect(http.StatusOK, "GET queues?page=1", "")
		}
	})
}

func BenchmarkImport10000Queues(b *testing.B) {
	api, file := start(b, warren.Options{DataDir: b.TempDir()}), manyQueues(10_000)
	for b.Loop() {
		api.expect(http.StatusCreated, "PUT vhosts/v", "")
		api.expect(http.StatusNoContent, "POST definitions/v", file)
		b.StopTimer()
		api.expect(http.StatusNoContent, "DELETE vhosts/v", "")
		b.StartTimer()
	}
}

func BenchmarkScrapeWith100000Queues(b *testing.B) {
	api := start(b, warren.Options{})
	api.expect(http.StatusNoContent, "POST definitions/%2F", manyQueues(100_000))
	for b.Loop() {
		api.scrape()
	}
}
