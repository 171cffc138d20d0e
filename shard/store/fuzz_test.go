package store_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/shard/store/storetest"
)

// FuzzReaders takes its input as a batch of each kind of log, as the end of a log file and as a page.
// Whatever it is, a start either works or reports damage, and works after a repair.
func FuzzReaders(f *testing.F) {
	files, _ := sample(f, true)
	logs, segments := named(files, "log-"), named(files, "segment-")
	definitions := store.Payloads(logs[0], files[logs[0]])[0]
	for _, name := range logs {
		for _, payload := range store.Payloads(name, files[name]) {
			f.Add(definitions, payload, files[name])
		}
	}
	f.Fuzz(func(t *testing.T, definitions, messages, tail []byte) {
		store.ContentsOf(messages).Chunks(func(_ uint64, entries []store.Entry) {
			for _, e := range entries {
				parts := e.Record.Parts()
				if e.Body == nil {
					e.Body = message.Message{Record: e.Record}.Inline()
				}
				if len(e.Body) != parts.BodySize {
					t.Fatalf("a body of %d bytes has the size %d", len(e.Body), parts.BodySize)
				}
			}
		})

		run := store.RunOf(definitions, messages)
		last := named(run, "log-")[1]
		run[last] = append(run[last], tail...)
		for _, name := range segments {
			run[name] = files[name]
		}
		startAndRepair(t, run)
	})
}

// FuzzDirectory overwrites a part of any file in a real directory, and may cut it there.
// What is served, before and after a repair, must have been stored, and be in order.
func FuzzDirectory(f *testing.F) {
	crashed, bodies := sample(f, false)
	stopped, _ := sample(f, true)
	for file := range len(crashed) {
		f.Add(file%2 == 0, uint8(file), uint16(40*file), []byte("\x00\xff"), file%3 == 0)
	}
	f.Fuzz(func(t *testing.T, clean bool, file uint8, offset uint16, patch []byte, cut bool) {
		files := maps.Clone(crashed)
		if clean {
			files = maps.Clone(stopped)
		}
		name := named(files, "")[int(file)%len(files)]
		old := files[name]
		at := int(offset) % (len(old) + 1)
		if files[name] = slices.Concat(old[:at], patch); !cut {
			files[name] = append(files[name], old[min(at+len(patch), len(old)):]...)
		}
		for _, got := range startAndRepair(t, files) {
			if !isSubsequence(got, bodies) {
				t.Fatalf("got %q", got)
			}
		}
	})
}

// FuzzManifest gives any text the right checksum.
func FuzzManifest(f *testing.F) {
	const text = "warren data format 1\nrun 0000000000000001\nshards 1\nclean false\n"
	f.Add(text)
	f.Add(strings.NewReplacer("shards 1", "shards 12", "false", "true").Replace(text))
	f.Fuzz(func(t *testing.T, text string) {
		run := store.RunOf(nil, nil)
		run["manifest"] = fmt.Appendf(nil, "%schecksum %08x\n", text, crc32.ChecksumIEEE([]byte(text)))
		startAndRepair(t, run)
	})
}

// startAndRepair returns what is served without a repair and with one. Neither can help with another format.
func startAndRepair(t *testing.T, files map[string][]byte) [2][]string {
	before, err := served(t, storetest.Holding(files))
	if _, damaged := errors.AsType[*store.DamageError](err); err != nil && !damaged {
		if !strings.Contains(err.Error(), "has data format") {
			t.Fatalf("got the error %v, want damage", err)
		}
		return [2][]string{}
	}
	fs := storetest.Holding(files)
	check(t, fs, true)
	after, err := served(t, fs)
	must(t, err)
	return [2][]string{before, after}
}
