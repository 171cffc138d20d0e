package store

import (
	"bytes"
	"errors"
	"log/slog"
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
