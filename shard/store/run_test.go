package store_test

import (
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/shard/store/storetest"
)

const (
	shardCount  = 2
	logFileSize = 300
)

// run is an open store whose jobs are done at once. A queue's definition is its number.
type run struct {
	*store.Store
	testing.TB
	disks  []*store.Disk
	pages  [][]*store.Page
	chunks uint64
	failed error
}

func open(tb testing.TB, fs store.FS) (_ *run, err error) {
	r := &run{TB: tb}
	r.Store, err = store.Open(fs, store.Options{
		Shards: shardCount, LogFileSize: logFileSize, Log: slog.New(slog.DiscardHandler),
		Failed:  func(err error) { r.failed = err },
		Restore: restore,
	})
	if err != nil {
		return nil, err
	}
	for shard := range shardCount {
		d, pages := r.Attach(shard, func(work, done func()) { work(); done() })
		r.disks, r.pages = append(r.disks, d), append(r.pages, pages)
	}
	return r, nil
}

func mustOpen(tb testing.TB, fs store.FS) *run {
	tb.Helper()
	r, err := open(tb, fs)
	must(tb, err)
	return r
}

func must(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func (r *run) disk(queue uint64) *store.Disk { return r.disks[queue%shardCount] }

func (r *run) define(queue uint64) {
	name := fmt.Sprint(queue)
	r.Definitions.Record([]store.Change{{Key: name, Value: []byte(name)}})
}

// sync reports whether a broker would now confirm what the queue's shard has logged.
func (r *run) sync(queue uint64) bool {
	d := r.disk(queue)
	ticket := d.Sync()
	d.Flush()
	return d.Flushed() >= ticket
}

// add puts a message in a buffer, as a chunk of its own.
func (r *run) add(b *store.Buffer, queue uint64, body string) store.ChunkID {
	r.chunks++
	id := store.ChunkID{Queue: queue, Number: r.chunks}
	parts := message.Parts{Route: frame.Route("\x00\x00"), Properties: frame.Properties(frame.NoProperties), BodySize: len(body)}
	parts.Flags = message.Persistent
	b.Message(id, &store.Entry{Record: parts.Append(nil, []byte(body), nil)}, nil)
	return id
}

func (r *run) log(queue uint64, body string) store.ChunkID {
	return r.add(r.disk(queue).Records(), queue, body)
}

// page writes a segment with a page for each body.
func (r *run) page(queue uint64, bodies ...string) {
	d := r.disk(queue)
	w, pages := d.NewSegment(), make([]store.Page, len(bodies))
	for i, body := range bodies {
		p := &pages[i]
		p.First = r.add(&w.Buffer, queue, body)
		p.Last = p.First.Number
		p.Count(len(body), 0)
		w.EndPage(p)
	}
	d.WriteSegment(w, func(err error) { must(r, err) })
	for i := range pages {
		d.Records().Page(&pages[i])
	}
}

// bodies reads the messages that the run recovered, shard by shard.
func (r *run) bodies() (bodies []string, err error) {
	for shard, pages := range r.pages {
		for _, p := range pages {
			r.disks[shard].Read(p, func(contents store.Contents, readErr error) {
				if err = errors.Join(err, readErr); readErr != nil {
					return
				}
				contents.Chunks(func(_ uint64, entries []store.Entry) {
					for _, e := range entries {
						bodies = append(bodies, string(message.Message{Record: e.Record}.Inline()))
					}
				})
			})
		}
	}
	return bodies, err
}

// served returns all that a broker that started on a directory would serve.
func served(tb testing.TB, fs store.FS) ([]string, error) {
	r, err := open(tb, fs)
	if err != nil {
		return nil, err
	}
	bodies, err := r.bodies()
	return bodies, errors.Join(err, r.Close())
}

func checkServed(tb testing.TB, fs store.FS, want ...string) {
	tb.Helper()
	if got, err := served(tb, fs); err != nil || !slices.Equal(got, want) {
		tb.Fatalf("got %q and the error %v, want %q", got, err, want)
	}
}

// sample returns a directory with some of everything, and its messages. Each log has several files.
func sample(tb testing.TB, clean bool) (files map[string][]byte, bodies []string) {
	fs := storetest.New()
	r := mustOpen(tb, fs)
	for queue := range uint64(shardCount) {
		r.define(queue)
		for i := range 9 {
			body := fmt.Sprintf("<%d.%d>", queue, i)
			if bodies = append(bodies, body); i%4 == 1 {
				bodies = append(bodies, body+"'")
				r.page(queue, body, body+"'")
			} else {
				r.log(queue, body)
			}
			r.sync(queue)
		}
	}
	if clean {
		must(tb, r.Close())
	}
	return fs.Files(), bodies
}

// named returns the names that have a prefix, in order.
func named(files map[string][]byte, prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(files)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

func restore(definitions [][]byte) (map[uint64]int, error) {
	shards := make(map[uint64]int)
	for _, d := range definitions {
		queue, _ := strconv.ParseUint(string(d), 10, 64)
		shards[queue] = int(queue % shardCount)
	}
	return shards, nil
}
