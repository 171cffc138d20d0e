package warren

import (
	"cmp"
	"io"
	"log/slog"
)

// TB is what StartTest needs of a *testing.T, *testing.B or *testing.F.
type TB interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
	Output() io.Writer
}

// StartTest starts a broker that is closed when the test ends, and fails the test if either goes
// wrong. Unless the options say otherwise, it logs to the test and has one shard, so that hundreds can run at once.
func StartTest(t TB, options Options) *Broker {
	t.Helper()
	options.Shards = cmp.Or(options.Shards, 1)
	if options.Logger == nil {
		options.Logger = slog.New(slog.NewTextHandler(t.Output(), nil))
	}
	b, err := Start(options)
	if err != nil {
		t.Fatalf("cannot start Warren: %v", err)
	}
	t.Cleanup(func() {
		if err := b.Close(); err != nil {
			t.Errorf("cannot close Warren: %v", err)
		}
	})
	return b
}
