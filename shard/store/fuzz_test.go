package store_test

import (
	"errors"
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
		if _, err := served(t, storetest.Holding(run)); err != nil {
			if _, damaged := errors.AsType[*store.DamageError](err); !damaged {
				t.Fatalf("got the error %v, want damage", err)
			}
		}
		fs := storetest.Holding(run)
		check(t, fs, true)
		_, err := served(t, fs)
		must(t, err)
	})
}
