package store

import (
	"errors"
	"time"

	"github.com/warrenmq/warren/shard/pool"
)

// Runner calls work where it may block, and then done on the shard's goroutine.
type Runner func(work, done func())

// Disk is one shard's way to the store. It belongs to the shard's goroutine, and never blocks it.
type Disk struct {
	store *Store
	run   Runner
	jobs  int // that have been started and are not done

	// The log has one flush under way at a time. All that comes meanwhile shares the next.
	log              *logWriter
	next, current    *flush
	started, flushed uint64
	generation       uint32
	size             int64 // of the current generation
	oldest           uint32
	write, written   func()
	err              error
	syncs            uint64
	syncTime         time.Duration

	writers            pool.Of[SegmentWriter]
	buffers            pool.Bytes
	doomed             []*segmentFile
	checking, removing bool
}

// flush is one turn of the log's writer.
type flush struct {
	records  Buffer
	sync     bool
	roll     bool
	oldest   uint32
	released []*segmentFile
	syncTime time.Duration
	err      error
}

// Records returns the buffer of the log's next flush.
func (d *Disk) Records() *Buffer { return &d.next.records }

// Sync asks for all records and definitions so far to be synced. They are once Flushed reaches the ticket.
func (d *Disk) Sync() (ticket uint64) {
	d.next.sync = true
	return d.started + 1
}

// Flushed returns the ticket of the last flush that succeeded.
func (d *Disk) Flushed() uint64 { return d.flushed }

// Syncs returns how often the log has been synced, and how long that took in all.
func (d *Disk) Syncs() (uint64, time.Duration) { return d.syncs, d.syncTime }

// Err returns why the log has failed, or nil. A failure is final.
func (d *Disk) Err() error { return d.err }

// Idle reports whether the disk has nothing left to do.
func (d *Disk) Idle() bool { return d.jobs == 0 && !d.Pending() }

// Pending reports whether Flush has work.
func (d *Disk) Pending() bool {
	return d.started == d.flushed && (d.next.sync || d.next.records.isOpen)
}

// Generation returns the number of the log file that new records go to.
func (d *Disk) Generation() uint32 { return d.generation }

// Retire says that recovery no longer needs the log files before a generation, given the records so far.
func (d *Disk) Retire(before uint32) {
	d.oldest = before
	d.Sync()
}

// Flush starts to write the log's records, unless a flush is under way.
func (d *Disk) Flush() {
	if d.err != nil {
		d.next.records.reset()
	}
	if !d.Pending() {
		return
	}
	f := d.next
	d.current, d.next = f, d.current
	d.started++
	// A checkpoint must not fill the file by itself, or each would call for the next.
	if news := f.records.Size() - f.records.pageBytes; news > 0 {
		d.size += batchHeaderSize + news
	}
	// When space is short, small files give it back sooner.
	f.roll = d.size >= d.store.logFileSize || d.store.Low() && d.size > d.store.logFileSize/16
	f.oldest = d.oldest
	d.jobs++
	d.run(d.write, d.written)
}

// writeLog runs off the core.
func (d *Disk) writeLog() {
	f, s := d.current, d.store
	size := f.records.Size()
	f.err = d.log.write(&f.records)
	if f.err == nil && f.sync {
		start := time.Now()
		// A confirm must not rest on a queue or a binding that a crash would take away.
		if f.err = s.Definitions.sync(); f.err == nil {
			f.err = d.log.sync()
		}
		f.syncTime = time.Since(start)
	}
	if f.err == nil && f.oldest > d.log.oldest {
		f.err = d.log.retire(f.oldest, !s.Low())
	}
	if f.err == nil && f.roll {
		if f.err = d.log.roll(); errors.Is(f.err, errNoNextFile) {
			f.roll, f.err = false, nil
		}
	}
	s.wrote(size)
}

func (d *Disk) logWritten() {
	f := d.current
	d.jobs--
	if d.err = f.err; d.err != nil {
		d.store.fail(d.err)
		return
	}
	if d.flushed++; f.sync {
		d.syncs, d.syncTime = d.syncs+1, d.syncTime+f.syncTime
	}
	if f.roll {
		d.generation++
		d.size = 0
	}
	if len(f.released) > 0 {
		d.remove(f.released)
	}
	f.sync, f.released = false, nil
}

func (d *Disk) start(work, done func()) {
	d.jobs++
	d.run(work, func() {
		d.jobs--
		done()
	})
}

// NewSegment starts a segment, which must be passed to WriteSegment until that succeeds.
func (d *Disk) NewSegment() *SegmentWriter {
	w := d.writers.Get()
	d.store.beginSegment(w)
	return w
}

// WriteSegment writes a segment. Its pages must not be read, logged or freed before done has reported success.
func (d *Disk) WriteSegment(w *SegmentWriter, done func(error)) {
	var err error
	d.start(func() {
		if err = w.write(d.store.fs); err == nil && w.segment.file.durable {
			// Not tried again, since the failure could be that of any file's name.
			if err = d.store.fs.Sync(); err != nil {
				d.store.fail(err)
			}
		}
		d.store.wrote(w.Size())
	}, func() {
		if err == nil {
			w.reset()
			d.writers.Put(w)
		}
		done(err)
	})
}

// Read reads a page. The contents are valid during the call of done.
func (d *Disk) Read(p *Page, done func(Contents, error)) {
	buf := d.buffers.Get(int(p.size))
	var contents Contents
	var err error
	d.start(func() { contents, err = p.read(d.store.fs, buf) }, func() {
		done(contents, err)
		d.buffers.Put(buf)
	})
}

// Free says that all of a page's messages have gone, and that the log has the records that say so.
func (d *Disk) Free(p *Page) {
	if p.segment.pages--; p.segment.pages > 0 {
		return
	}
	if file := p.segment.file; file.durable {
		d.next.released = append(d.next.released, file)
		d.Sync()
	} else {
		d.remove([]*segmentFile{file})
	}
}

// remove has one job at a time, since a purge would otherwise crowd the core with threads.
func (d *Disk) remove(files []*segmentFile) {
	if d.doomed = append(d.doomed, files...); d.removing || len(d.doomed) == 0 {
		return
	}
	files, d.doomed, d.removing = d.doomed, nil, true
	d.start(func() {
		for _, file := range files {
			if file.shards.Add(-1) > 0 {
				continue
			}
			if err := d.store.fs.Remove(segmentName(file.number)); err != nil {
				d.store.log.Warn("cannot remove a segment; the next start will", "error", err)
			}
		}
	}, func() {
		d.removing = false
		d.remove(nil)
	})
}

// Low reports whether disk space is so short that publishers must wait.
func (d *Disk) Low() bool { return d.store.Low() }

// CheckSpace has the free space looked at again. Only writing does that otherwise.
func (d *Disk) CheckSpace() {
	if !d.checking {
		d.checking = true
		d.start(d.store.checkSpace, func() { d.checking = false })
	}
}

// Unsynced reports whether definitions have changed since their last sync.
func (d *Disk) Unsynced() bool { return d.store.Definitions.unsynced() }
