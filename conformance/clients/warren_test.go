//go:build clients

package clients

import (
	"os"
	"testing"

	"github.com/warrenmq/warren"
)

// brokerURLs returns AMQP_URL and HTTP_URL, or else the URLs of a Warren that lasts as long as the test.
func brokerURLs(t *testing.T) (amqp, http string) {
	t.Helper()
	if url := os.Getenv("AMQP_URL"); url != "" {
		return url, os.Getenv("HTTP_URL")
	}
	broker, err := warren.Start(warren.Options{AMQP: "127.0.0.1:0", HTTP: "127.0.0.1:0", Shards: 4})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := broker.Close(); err != nil {
			t.Error(err)
		}
	})
	return broker.URL(), broker.HTTPURL()
}
