package bench_test

import (
	"os"
	"testing"

	"github.com/warrenmq/warren"
)

// brokerURL returns AMQP_URL if it is set, and otherwise starts a Warren for the test.
func brokerURL(t *testing.T) string {
	t.Helper()
	if url := os.Getenv("AMQP_URL"); url != "" {
		return url
	}
	b, err := warren.Start(warren.Options{AMQP: "127.0.0.1:0", HTTP: "127.0.0.1:0", Shards: 2})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Error(err)
		}
	})
	return b.URL()
}
