//go:build clients

package clients

import (
	"os"
	"testing"

	"github.com/warrenmq/warren"
)

// brokerURL returns AMQP_URL, or else the URL of a Warren that lasts as long as the test.
func brokerURL(t *testing.T) string {
	t.Helper()
	if url := os.Getenv("AMQP_URL"); url != "" {
		return url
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
	return broker.URL()
}
