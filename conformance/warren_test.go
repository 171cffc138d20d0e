package conformance

import (
	"log/slog"
	"testing"

	"github.com/warrenmq/warren"
)

// startWarren returns a broker that lasts until t and its subtests end.
func startWarren(t *testing.T, name string, options warren.Options) broker {
	t.Helper()
	if options.Clock == nil { // it is shared, so its log would bury the case that failed
		options.Logger = slog.New(slog.DiscardHandler)
	}
	return broker{name: name, url: warren.StartTest(t, options).URL(), embedded: &options}
}
