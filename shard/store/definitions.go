package store

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// minDefinitionsLog keeps a small set of definitions from being rewritten all the time.
const minDefinitionsLog = 1 << 20

// definitionOverhead is what a definition takes in a batch of its own, beside its key and value.
const definitionOverhead = batchHeaderSize + payloadHeadSize + 9

// Definitions is a durable map from keys to values, in a log of its own. It has no goroutine:
// a change is only noted, and whichever shard next syncs its log writes it. It is safe for concurrent use.
type Definitions struct {
	noting          sync.Mutex // never held across a system call
	pending         []Change
	noted, recorded atomic.Uint64

	writing sync.Mutex // guards the rest
	log     *logWriter
	live    map[string][]byte
	size    int64 // of live
	records Buffer
	err     error
}

// Change sets a key, or removes it if the value is nil.
type Change = struct {
	Key   string
	Value []byte
}

// Record notes changes, which a crash keeps or loses together.
func (d *Definitions) Record(changes []Change) {
	d.noting.Lock()
	defer d.noting.Unlock()
	d.pending = append(d.pending, changes...)
	d.noted.Add(1)
}

func (d *Definitions) unsynced() bool { return d.recorded.Load() != d.noted.Load() }

func (d *Definitions) sync() error {
	if !d.unsynced() {
		return nil
	}
	d.writing.Lock()
	defer d.writing.Unlock()
	if d.err != nil {
		return d.err
	}
	d.noting.Lock()
	changes, noted := d.pending, d.noted.Load()
	d.pending = nil
	d.noting.Unlock()

	for _, c := range changes {
		if d.apply(c); c.Value == nil {
			d.records.undefined(c.Key)
		} else {
			d.records.defined(c.Key, c.Value)
		}
	}
	if d.err = d.flush(); d.err == nil && d.log.size > max(minDefinitionsLog, 3*(d.size+int64(len(d.live))*definitionOverhead)) {
		d.err = d.compact()
	}
	if d.err == nil {
		d.recorded.Store(noted)
	}
	return d.err
}

func (d *Definitions) apply(c Change) {
	if old, ok := d.live[c.Key]; ok {
		d.size -= int64(len(c.Key) + len(old))
		delete(d.live, c.Key)
	}
	if c.Value != nil {
		d.size += int64(len(c.Key) + len(c.Value))
		d.live[c.Key] = c.Value
	}
}

func (d *Definitions) flush() error {
	if err := d.log.write(&d.records); err != nil {
		return err
	}
	return d.log.sync()
}

// writeAll adds every definition to the log, each in a batch of its own so that damage costs little.
func (d *Definitions) writeAll() error {
	for _, key := range slices.Sorted(maps.Keys(d.live)) {
		d.records.defined(key, d.live[key])
		d.records.cut()
	}
	return d.flush()
}

// compact starts a new generation with a copy of every definition.
func (d *Definitions) compact() error {
	if err := d.log.roll(); errors.Is(err, errNoNextFile) {
		return nil
	} else if err != nil {
		return err
	}
	if err := d.writeAll(); err != nil {
		return err
	}
	return d.log.retire(d.log.id.generation, false)
}

// values returns the definitions in order of their keys.
func (d *Definitions) values() [][]byte {
	values := make([][]byte, 0, len(d.live))
	for _, key := range slices.Sorted(maps.Keys(d.live)) {
		values = append(values, d.live[key])
	}
	return values
}
