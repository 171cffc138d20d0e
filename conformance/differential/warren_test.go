package differential

import (
	"testing"

	"github.com/warrenmq/warren"
)

// startWarren returns the URL of a Warren that lasts as long as the test.
func startWarren(t *testing.T, shards int) string {
	t.Helper()
	broker, err := warren.Start(warren.Options{AMQP: "127.0.0.1:0", HTTP: "127.0.0.1:0", Shards: shards})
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
