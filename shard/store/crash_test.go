package store_test

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/warrenmq/warren/shard/store/storetest"
)

func TestTornTailIsCut(t *testing.T) {
	// Long enough for a power cut to keep some of its sectors and not others.
	unsynced, outcomes := strings.Repeat("u", 2000), make(map[int]bool)
	for seed := range uint64(100) {
		fs := storetest.New()
		r := mustOpen(t, fs)
		r.define(0)
		r.log(0, "synced")
		r.sync(0)
		r.log(0, unsynced)
		fs.Inject(func(op storetest.Op, _ string) error { return errorIf(op == storetest.Create) }) // a new file would sync this one
		r.disk(0).Flush()
		fs.PowerCut(rand.New(rand.NewPCG(seed, 0)))

		got, err := served(t, fs)
		if err != nil || len(got) == 0 || !slices.Equal(got, []string{"synced", unsynced}[:len(got)]) {
			t.Fatalf("seed %d: got %.10q and the error %v", seed, got, err)
		}
		outcomes[len(got)] = true
	}
	if len(outcomes) != 2 {
		t.Errorf("the tail was always kept or always cut: %v", outcomes)
	}
}

func errorIf(fail bool) error {
	if fail {
		return syscall.EIO
	}
	return nil
}

func TestFailedWriteOrSyncIsFinal(t *testing.T) {
	for _, failing := range []storetest.Op{storetest.Write, storetest.Sync} {
		fs := storetest.New()
		r := mustOpen(t, fs)
		r.define(0)
		r.sync(0)
		fs.Inject(func(op storetest.Op, _ string) error { return errorIf(op == failing) })
		r.log(0, "a")
		first := r.sync(0)
		fs.Inject(nil)
		r.log(0, "b")
		if second := r.sync(0); first || second {
			t.Errorf("after a failed %s, syncs were reported: %t, %t", failing, first, second)
		}
		if err := r.Close(); !errors.Is(r.failed, syscall.EIO) || !errors.Is(err, syscall.EIO) {
			t.Errorf("a failed %s was reported as %v, and by Close as %v", failing, r.failed, err)
		}
	}
}

func TestCleanStopAfterARecycledFileCouldNotBeOpened(t *testing.T) {
	long := strings.Repeat("x", logFileSize)
	for seed := range uint64(20) {
		fs := storetest.New()
		r := mustOpen(t, fs)
		r.define(0)
		r.disk(0).Records().Settled(r.log(0, long), 1, logFileSize)
		r.sync(0)
		r.disk(0).Retire(r.disk(0).Generation())
		fs.Inject(func(op storetest.Op, _ string) error { return errorIf(op == storetest.Create) })
		r.log(0, long)
		if !r.sync(0) {
			t.Fatalf("the log did not go on in its old file: %v", r.failed)
		}
		must(t, fs.Sync())
		fs.Inject(nil)
		fs.StopAfter(rand.New(rand.NewPCG(seed, 1)).IntN(30))
		_ = r.Close() // whether or not it gets to its end
		fs.PowerCut(rand.New(rand.NewPCG(seed, 0)))
		checkServed(t, fs, long)
	}
}

func TestStartSurvivesACrashAtEachOperation(t *testing.T) {
	files, want := sample(t, false)
	atEachOperation(files, func(fs *storetest.FS) { _, _ = open(t, fs) }, func(fs *storetest.FS) { checkServed(t, fs, want...) })
}

// atEachOperation interrupts work at each of its operations, by a kill and by some power cuts, and then checks.
func atEachOperation(files map[string][]byte, work, check func(*storetest.FS)) {
	for n, stopped := 0, true; stopped; n++ {
		for seed := range uint64(3) {
			fs := storetest.Holding(files)
			fs.StopAfter(n)
			work(fs)
			if stopped = fs.Stopped(); seed == 0 {
				fs.Kill()
			} else {
				fs.PowerCut(rand.New(rand.NewPCG(seed, uint64(n))))
			}
			check(fs)
		}
	}
}

// A supervisor may try again every second, and must not fill the disk by that.
func TestFailedStartLeavesNothingBehind(t *testing.T) {
	files, want := sample(t, false)
	for n := 1; ; n++ {
		fs, remaining, switched := storetest.Holding(files), n, false
		fs.Inject(func(op storetest.Op, _ string) error {
			remaining--
			switched = switched || op == storetest.Rename
			return errorIf(remaining == 0)
		})
		_, err := open(t, fs)
		if remaining > 0 {
			return
		}
		if !errors.Is(err, syscall.EIO) || fs.OpenFiles() > 0 {
			t.Fatalf("a failure of operation %d gave the error %v, and left %d files open", n, err, fs.OpenFiles())
		}
		after := fs.Files()
		if delete(after, "manifest.new"); !switched && !maps.EqualFunc(after, files, slices.Equal) {
			t.Fatalf("a failure of operation %d left %v", n, named(after, ""))
		}
		fs.Kill()
		checkServed(t, fs, want...)
	}
}
