package store

import (
	"bytes"
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"math/bits"
	"slices"
	"strings"
)

// recovery reads the last run's logs and starts a new run from them.
type recovery struct {
	store *Store
	fs    FS
	log   *slog.Logger

	manifest manifest
	found    bool // whether there was a last run
	files    map[string]int64
	logs     map[logID]int64

	// If tolerant, damage is collected and read past.
	tolerant bool
	damage   []*DamageError

	pages    []*Page
	segments map[uint64]*segment
	unpaged  map[uint64]int64 // by queue: messages that are only in the log, when no segments are written
	writer   SegmentWriter
	made     []string // the new run's files, until it may have become the current one
}

func newRecovery(fs FS, log *slog.Logger, tolerant bool) (*recovery, error) {
	r := &recovery{
		store: &Store{fs: fs, log: log, Definitions: &Definitions{records: logBuffer(), live: make(map[string][]byte)}},
		fs:    fs, log: log, tolerant: tolerant,
		logs: make(map[logID]int64), segments: make(map[uint64]*segment), unpaged: make(map[uint64]int64),
	}
	var err error
	if r.files, err = fs.List(); err != nil {
		return nil, err
	}
	hasData := false
	for name, size := range r.files {
		if id, ok := parseLogName(name); ok {
			r.logs[id], hasData = size, hasData || size > 0
		} else if number, ok := parseSegmentName(name); ok {
			r.reserve(number)
			hasData = true
		} else if number, ok := parseSegmentName(strings.TrimPrefix(name, asidePrefix)); ok {
			r.reserve(number)
		}
	}
	var size int64
	if size, r.found = r.files[manifestName]; r.found {
		r.manifest, err = readManifest(fs, size)
	} else if hasData { // a first start that was cut short leaves only empty logs
		err = damage(fs, manifestName, "it is missing")
	}
	if d, ok := errors.AsType[*DamageError](err); ok && tolerant && r.inferManifest() {
		err = r.damaged(d)
	}
	return r, err
}

// reserve keeps new segments from taking a number.
func (r *recovery) reserve(segment uint64) {
	r.store.lastSegment.Store(max(segment, r.store.lastSegment.Load()))
}

// inferManifest makes up for a lost manifest, if the logs leave no doubt about the run.
func (r *recovery) inferManifest() bool {
	r.manifest = manifest{}
	runs := make(map[uint64]bool)
	for id := range r.logs {
		r.manifest.run, r.manifest.shards, runs[id.run] = id.run, max(r.manifest.shards, id.log), true
	}
	r.found = len(runs) == 1
	return r.found
}

// damaged returns the error, unless the recovery is tolerant.
func (r *recovery) damaged(d *DamageError) error {
	if !r.tolerant {
		return d
	}
	r.damage = append(r.damage, d)
	return nil
}

// replayLog passes each batch of a log to apply, which reports whether it was well formed.
func (r *recovery) replayLog(log int, apply func(payload []byte) bool) error {
	if !r.found {
		return nil
	}
	files, err := r.readLog(log)
	for _, f := range files {
		for _, payload := range f.payloads {
			if err == nil && !apply(payload) {
				err = r.damaged(damage(r.fs, f.name, "a batch has a record that makes no sense"))
			}
		}
	}
	return err
}

func (r *recovery) readDefinitions() error {
	return r.replayLog(0, func(payload []byte) bool {
		d := newDecoder(payload)
		for d.more() {
			k := kind(d.uint8())
			c := Change{Key: string(d.sized())}
			if k == kindDefined {
				c.Value = bytes.Clone(d.sized())
			}
			if d.require(k == kindDefined || k == kindUndefined) {
				r.store.Definitions.apply(c)
			}
		}
		return !d.bad
	})
}

// placement gives the shard of a queue that still exists.
type placement func(queue uint64) (shard int, exists bool)

// readMessages finds the pages of the queues that exist. If write is set, it makes pages of what is
// only in the logs, so that a new run starts with nothing else. It holds one log in memory at a time.
func (r *recovery) readMessages(place placement, write bool) error {
	for log := 1; log <= r.manifest.shards; log++ {
		state := replay{lanes: make(map[laneID]*lane), segments: r.segment}
		if err := r.replayLog(log, state.apply); err != nil {
			return err
		}
		for _, id := range slices.SortedFunc(maps.Keys(state.lanes), laneID.compare) {
			if _, exists := place(id.queue); !exists {
				continue
			}
			if err := r.collect(id, state.lanes[id], write); err != nil {
				return err
			}
		}
		if err := r.flushSegment(); err != nil {
			return err
		}
	}
	return nil
}

func (r *recovery) segment(number uint64) *segment {
	if r.segments[number] == nil {
		r.segments[number] = &segment{file: &segmentFile{number: number, durable: true}}
	}
	return r.segments[number]
}

func (r *recovery) collect(id laneID, l *lane, write bool) error {
	start := len(r.pages)
	for _, p := range l.pages {
		if p.Length <= 0 {
			continue
		}
		// Reading the backlog would make a start slow, so only its presence is checked. Check reads it all.
		if err := r.checkPresent(p); err != nil && !r.tolerant {
			return err
		}
		r.pages = append(r.pages, p)
	}
	if write {
		if err := r.pageOut(id, l); err != nil {
			return err
		}
	} else {
		for _, c := range l.chunks {
			r.unpaged[id.queue] += int64(bits.OnesCount64(c.live))
		}
	}
	slices.SortFunc(r.pages[start:], func(a, b *Page) int { return cmp.Compare(a.First.Number, b.First.Number) })
	for _, p := range r.pages[start:] {
		p.Suspect = p.Suspect || !r.manifest.clean || len(r.damage) > 0
	}
	return nil
}

// checkPresent goes by the files that were found, since a new segment may have the number of a missing one.
func (r *recovery) checkPresent(p *Page) error {
	number := p.segment.file.number
	name := segmentName(number)
	switch size, found := r.files[name]; {
	case p.segment != r.segments[number]: // a new page
	case !found:
		return damage(r.fs, name, "it is missing")
	case size < p.offset+p.size:
		return damage(r.fs, name, "it is cut short at byte %d", size)
	}
	return nil
}

// pageOut makes pages of a lane's logged chunks. Segments may have been finished out of order,
// so such chunks can lie between pages, and a new page must not span an old one.
func (r *recovery) pageOut(id laneID, l *lane) error {
	var p *Page
	end := func() error {
		r.writer.EndPage(p)
		r.pages, p = append(r.pages, p), nil
		if r.writer.Size() < SegmentSize {
			return nil
		}
		return r.flushSegment()
	}
	for _, c := range l.chunks {
		if c.live == 0 {
			continue
		}
		if p != nil && (r.writer.PageSize() >= PageSize || l.findPage(c.number) != l.findPage(p.Last)) {
			if err := end(); err != nil {
				return err
			}
		}
		chunk := ChunkID{id.queue, id.level, c.number}
		if p == nil {
			if p = (&Page{First: chunk}); r.writer.segment == nil {
				r.store.beginSegment(&r.writer)
			}
		}
		p.Last = c.number
		for i := range c.entries {
			if e := &c.entries[i]; c.live&(1<<e.Index) != 0 {
				r.writer.Message(chunk, e, nil)
				p.Count(e.Record.BodySize(), e.Note.Deadline)
			}
		}
	}
	if p != nil {
		return end()
	}
	return nil
}

func (r *recovery) flushSegment() error {
	if r.writer.segment == nil {
		return nil
	}
	defer r.writer.reset()
	r.made = append(r.made, segmentName(r.writer.segment.file.number))
	return r.writer.write(r.fs)
}
