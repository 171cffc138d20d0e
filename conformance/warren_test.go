package conformance

import (
	"testing"

	"github.com/warrenmq/warren"
)

// startWarren returns the URL of a broker that lasts until t and its subtests end.
func startWarren(t *testing.T, shards int, limits timeouts) string {
	t.Helper()
	b, err := warren.Start(warren.Options{
		AMQP:             "127.0.0.1:0",
		HTTP:             "127.0.0.1:0",
		Shards:           shards,
		AckTimeout:       limits.ack,
		HandshakeTimeout: limits.handshake,
	})
	if err != nil {
		t.Fatalf("start Warren: %v", err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Errorf("close Warren: %v", err)
		}
	})
	return b.URL()
}
