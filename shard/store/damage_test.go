package store_test

import (
	"bytes"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/shard/store/storetest"
)

// injury is a directory in which one file is not as it was written.
type injury struct {
	what, name string
	files      map[string][]byte
	shortened  bool
}

func (i injury) String() string { return i.name + " " + i.what }

// injuries removes each file, and flips it and cuts it at every stride'th byte.
func injuries(files map[string][]byte, stride int) iter.Seq[injury] {
	var all []injury
	for _, name := range named(files, "") {
		add := func(what string, data []byte) {
			injured := maps.Clone(files)
			if injured[name] = data; data == nil {
				delete(injured, name)
			}
			all = append(all, injury{what, name, injured, data != nil && len(data) < len(files[name])})
		}
		add("removed", nil)
		for at := 0; at < len(files[name]); at += stride {
			flipped := bytes.Clone(files[name])
			flipped[at] ^= 0x40
			add(fmt.Sprint("flipped at byte ", at), flipped)
			add(fmt.Sprint("cut at byte ", at), files[name][:at])
		}
	}
	return slices.Values(all)
}

// isTail reports whether a file is a log's last that has been written to, which a crash may leave short.
func isTail(files map[string][]byte, name string) bool {
	if !strings.HasPrefix(name, "log-") {
		return false
	}
	log := named(files, name[:strings.LastIndexByte(name, '-')+1])
	return !slices.ContainsFunc(log, func(other string) bool { return other > name && len(files[other]) > 0 })
}

func TestDamageIsAnErrorThatNamesItsFile(t *testing.T) {
	for _, clean := range []bool{true, false} {
		files, want := sample(t, clean)
		for i := range injuries(files, 3) {
			tail := !clean && isTail(files, i.name)
			fs := storetest.Holding(i.files)
			got, err := served(t, fs)
			switch {
			case !isSubsequence(got, want):
				t.Fatalf("with %v, got %q", i, got)
			case err != nil && !strings.Contains(err.Error(), fs.Path(i.name)+" "):
				t.Fatalf("with %v, got the error %v", i, err)
			// A tail may be cut anywhere, and its last batch, which is empty, was never synced.
			case err == nil && (!tail || !i.shortened && len(got) < len(want)):
				t.Fatalf("with %v (clean: %t), got %d of %d messages and no error", i, clean, len(got), len(want))
			}
		}
	}
}

func isSubsequence(part, whole []string) bool {
	for _, s := range whole {
		if len(part) > 0 && part[0] == s {
			part = part[1:]
		}
	}
	return len(part) == 0
}

func check(tb testing.TB, fs store.FS, repair bool) *store.Report {
	tb.Helper()
	report, err := store.Check(fs, repair, restore)
	must(tb, err)
	return report
}

func checkUntouched(tb testing.TB, fs *storetest.FS, files map[string][]byte) {
	tb.Helper()
	if !maps.EqualFunc(fs.Files(), files, bytes.Equal) {
		tb.Fatalf("the directory has changed: it had %v, and has %v", named(files, ""), named(fs.Files(), ""))
	}
}

func TestCheckCountsAndLeavesASoundDirectory(t *testing.T) {
	files, bodies := sample(t, false)
	fs := storetest.Holding(files)
	report, each := check(t, fs, true), int64(len(bodies)/shardCount)
	if !maps.Equal(report.Intact, map[uint64]int64{0: each, 1: each}) || len(report.Lost)+len(report.Damage) > 0 {
		t.Errorf("got %+v, want %d intact messages in each queue", report, each)
	}
	checkUntouched(t, fs, files)
}

func TestRepairKeepsAllThatIsIntact(t *testing.T) {
	files, all := sample(t, true)
	for i := range injuries(files, 17) {
		fs := storetest.Holding(i.files)
		report := check(t, fs, false)
		checkUntouched(t, fs, i.files)
		if len(report.Damage) == 0 || report.Damage[0].Path != fs.Path(i.name) {
			t.Fatalf("with %v, the damage is %v", i, report.Damage)
		}
		check(t, fs, true)
		repaired := fs.Files()
		if !bytes.Equal(repaired["damaged-"+i.name], i.files[i.name]) {
			t.Fatalf("with %v, the file was not set aside", i)
		}
		if again := check(t, fs, true); len(again.Damage) > 0 {
			t.Fatalf("with %v, the repair left %v", i, again.Damage)
		}
		checkUntouched(t, fs, repaired)

		got, err := served(t, fs)
		var intact int64
		for _, n := range report.Intact {
			intact += n
		}
		if err != nil || !isSubsequence(got, all) || int64(len(got)) != intact {
			t.Fatalf("with %v, got %q and the error %v, want the %d that were reported intact", i, got, err, intact)
		}
		for _, name := range named(i.files, "segment-") {
			if left := fs.Files(); left[name] == nil && left["damaged-"+name] == nil {
				t.Fatalf("with %v, %s is gone after the next start", i, name)
			}
		}
		// A flip spoils one batch or one page, and no batch has more than two messages.
		if flipped := len(i.files[i.name]) == len(files[i.name]); flipped && report.Homeless == 0 && len(got) < len(all)-2 {
			t.Fatalf("with %v, only %q are left", i, got)
		}
	}
}

func TestRepairSurvivesACrashAtEachOperation(t *testing.T) {
	files, _ := sample(t, true)
	chosen := []string{"manifest", named(files, "segment-")[0], named(files, "log-")[2]}
	for i := range injuries(files, 1<<20) {
		if !slices.Contains(chosen, i.name) || i.shortened {
			continue
		}
		fs := storetest.Holding(i.files)
		check(t, fs, true)
		want, err := served(t, fs)
		must(t, err)
		atEachOperation(i.files, func(fs *storetest.FS) { _, _ = store.Check(fs, true, restore) }, func(fs *storetest.FS) {
			check(t, fs, true)
			checkServed(t, fs, want...)
			if data := i.files[i.name]; !bytes.Equal(fs.Files()["damaged-"+i.name], data) {
				t.Fatalf("with %v, the file was not set aside", i)
			}
		})
	}
}

func TestMessageWhoseAckWasDamagedComesBackAsSuspect(t *testing.T) {
	fs := storetest.New()
	r := mustOpen(t, fs)
	r.define(0)
	id := r.log(0, "a")
	r.sync(0)
	const recognizable = 0x5a5a5a5a
	r.disk(0).Records().Settled(id, 1, recognizable)
	must(t, r.Close())
	files := fs.Files()
	for name, data := range files {
		files[name] = bytes.Replace(data, []byte("ZZZZ"), []byte("----"), 1)
	}
	fs = storetest.Holding(files)
	check(t, fs, true)
	if pages := mustOpen(t, fs).pages[0]; len(pages) != 1 || !pages[0].Suspect {
		t.Errorf("got %d pages, want one that is suspect", len(pages))
	}
}

func TestLaterRepairKeepsWhatAnEarlierOneSetAside(t *testing.T) {
	fs := storetest.New()
	for round := range 2 {
		r := mustOpen(t, fs)
		r.define(0)
		r.page(0, "a")
		must(t, r.Close())
		files := fs.Files()
		files[named(files, "segment-")[0]][0]++
		fs = storetest.Holding(files)
		check(t, fs, true)
		if aside := named(fs.Files(), "damaged-segment-"); len(aside) != round+1 {
			t.Fatalf("%d repairs have set aside %v", round+1, aside)
		}
	}
}

func TestUnknownFormatIsRefusedUntouched(t *testing.T) {
	files, _ := sample(t, true)
	files["manifest"] = fmt.Appendf(nil, "warren data format %d\nand who knows what else\n", store.FormatVersion+1)
	fs := storetest.Holding(files)
	_, openErr := open(t, fs)
	_, repairErr := store.Check(fs, true, restore)
	for _, err := range []error{openErr, repairErr} {
		if want := fmt.Sprint("has data format ", store.FormatVersion+1); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want one with %q", err, want)
		}
	}
	checkUntouched(t, fs, files)
}
