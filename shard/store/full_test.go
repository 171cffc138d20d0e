package store_test

import (
	"errors"
	"log/slog"
	"syscall"
	"testing"

	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/shard/store/storetest"
)

func openWith(t *testing.T, fs store.FS, options store.Options) (*store.Store, *store.Disk) {
	t.Helper()
	options.Shards, options.Log, options.Restore, options.Failed = 1, slog.New(slog.DiscardHandler), restore, func(error) {}
	s, err := store.Open(fs, options)
	must(t, err)
	d, _ := s.Attach(0, func(work, done func()) { work(); done() })
	return s, d
}

func TestLowSpaceEndsOnlyWithAMargin(t *testing.T) {
	const limit = 8 << 20
	fs := storetest.New()
	s, d := openWith(t, fs, store.Options{MinFree: limit})
	for _, step := range []struct {
		size int64
		low  bool
	}{{limit + 4096, false}, {limit - 1, true}, {limit + 4096, true}, {limit + limit/4, false}, {limit + 4096, false}} {
		fs.Resize(step.size)
		if d.CheckSpace(); s.Low() != step.low {
			t.Fatalf("with a disk of %d bytes, low is %t", step.size, s.Low())
		}
	}
}

func TestLogWaitsOutAFullDisk(t *testing.T) {
	for _, freed := range []bool{true, false} {
		fs, waits := storetest.New(), 0
		var s *store.Store
		s, d := openWith(t, fs, store.Options{AwaitSpace: func() bool {
			if !s.Low() {
				t.Error("publishers are not blocked")
			}
			if waits++; waits == 3 && freed {
				fs.Inject(nil)
			}
			return waits <= 3
		}})
		fs.Inject(func(op storetest.Op, _ string) error {
			if op == storetest.Write {
				return syscall.ENOSPC
			}
			return nil
		})
		s.Definitions.Record([]store.Change{{Key: "1", Value: []byte("1")}})
		ticket := d.Sync()
		d.Flush()
		if synced := d.Flushed() >= ticket; synced != freed || errors.Is(s.Close(), syscall.ENOSPC) == freed || s.Low() {
			t.Errorf("space came back: %t, but synced: %t, low: %t, error: %v", freed, synced, s.Low(), d.Err())
		}
	}
}
