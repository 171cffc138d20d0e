// Package store keeps definitions and messages in a directory. docs/storage.md has the formats.
//
// Each shard has a write-ahead log for all its queues, and one more log has the definitions.
// Messages that stay, or that do not fit in memory, are written once more as pages in segment
// files, and from then on the log only says where they are. So a log is short however long the
// backlog, and recovery reads nothing else.
package store

import (
	"cmp"
	"errors"
	"log/slog"
	"sync/atomic"
)

const (
	defaultLogFileSize = 16 << 20
	defaultMinFree     = 256 << 20
	maxResumeMargin    = 64 << 20
	// spaceCheckBytes is how much is written between looks at the free space.
	spaceCheckBytes = 1 << 20
)

// Restorer is given the stored definitions in order of their keys, and returns
// the shard of each queue. The messages of any other queue are dropped.
type Restorer func(definitions [][]byte) (shards map[uint64]int, err error)

// Options configure Open.
type Options struct {
	Shards int
	// MinFree is the free space below which Low holds. The default is 256 MiB, or a quarter of a small disk.
	MinFree int64
	// LogFileSize is the size at which a log goes on in a new file. The default is 16 MiB.
	LogFileSize int64
	Log         *slog.Logger
	Restore     Restorer
	// Failed is called once, from any goroutine, if a log cannot be written or synced.
	Failed func(error)
	// AwaitSpace is called off the cores when a log has met a full disk. It
	// waits a little, and reports whether to try again. If nil, the log fails.
	AwaitSpace func() bool
}

// Store is an open data directory.
type Store struct {
	Definitions *Definitions

	fs       FS
	log      *slog.Logger
	manifest manifest
	disks    []*Disk
	pages    [][]*Page // recovered, by shard

	logFileSize int64
	lastSegment atomic.Uint64

	minFree    int64
	unchecked  atomic.Int64
	low        atomic.Bool
	stuck      atomic.Int32 // logs that wait for space
	awaitSpace func() bool

	failed  func(error)
	failure atomic.Pointer[error]
}

// Open recovers what a directory holds and starts a new run in it. The
// earlier run's logs stay whole until the new run has everything, under the new placement.
func Open(fs FS, options Options) (*Store, error) {
	r, err := newRecovery(fs, options.Log, false)
	if err != nil {
		return nil, err
	}
	s := r.store
	s.logFileSize, s.minFree, s.failed = cmp.Or(options.LogFileSize, defaultLogFileSize), options.MinFree, options.Failed
	if err := r.readDefinitions(); err != nil {
		return nil, err
	}
	shards, err := options.Restore(s.Definitions.values())
	if err != nil {
		return nil, err
	}
	place := func(queue uint64) (int, bool) {
		shard, ok := shards[queue]
		return shard, ok
	}
	if err = r.readMessages(place, true); err == nil {
		err = r.commit(options.Shards, place)
	}
	if err != nil {
		return nil, errors.Join(err, r.undo())
	}
	s.awaitSpace = options.AwaitSpace // a start does not wait
	s.checkSpace()
	return s, nil
}

// Attach returns a shard's disk, and the pages of its queues: in order within each queue and level.
// They count as recorded in the disk's current generation.
func (s *Store) Attach(shard int, run Runner) (*Disk, []*Page) {
	d, pages := s.disks[shard], s.pages[shard]
	d.run, s.pages[shard] = run, nil
	return d, pages
}

func (s *Store) addDisk(log *logWriter) *Disk {
	d := &Disk{store: s, log: log, next: &flush{records: logBuffer()}, current: &flush{records: logBuffer()}, generation: 1, oldest: 1}
	d.write, d.written = d.writeLog, d.logWritten
	s.disks = append(s.disks, d)
	return d
}

// Low reports whether disk space is so short that publishers must wait. What is left
// is the reserve for acknowledgements, dead letters and paging.
func (s *Store) Low() bool { return s.low.Load() || s.stuck.Load() > 0 }

func (s *Store) wrote(bytes int64) {
	if s.unchecked.Add(bytes) >= spaceCheckBytes {
		s.checkSpace()
	}
}

// Space returns the free bytes on the disk, and the limit below which Low holds. It may block.
func (s *Store) Space() (free, limit int64, err error) {
	free, total, err := s.fs.Space()
	return free, cmp.Or(s.minFree, min(defaultMinFree, total/4)), err
}

func (s *Store) checkSpace() {
	s.unchecked.Store(0)
	free, limit, err := s.Space()
	if err != nil {
		s.log.Warn("cannot read the free disk space", "error", err)
		return
	}
	// With no margin, publishers would be blocked again by the first that they wrote.
	resume := limit + min(limit/8, maxResumeMargin)
	switch low := free < limit || s.low.Load() && free < resume; {
	case s.low.Swap(low) == low:
	case low:
		s.log.Warn("disk space is low: publishers are blocked until there is more", "dir", s.fs.Path(""),
			"free", free, "limit", limit, "until", resume)
	default:
		s.log.Info("disk space is back: publishers are unblocked", "free", free)
	}
}

func (s *Store) fail(err error) {
	if s.failure.CompareAndSwap(nil, &err) {
		s.log.Error("cannot write to the data directory; nothing more will be confirmed", "error", err)
		s.failed(err)
	}
}

// Close ends the run, once no Disk is in use or has a job under way. If the store has not
// failed, it syncs everything and notes that the stop was clean.
func (s *Store) Close() error {
	if failure := s.failure.Load(); failure != nil {
		return errors.Join(*failure, s.abandon())
	}
	err := s.Definitions.sync()
	for _, d := range s.disks {
		if err == nil {
			err = d.log.write(d.Records())
		}
	}
	for _, w := range s.writers() {
		if err == nil {
			err = errors.Join(w.finish(closed), w.dropSpare())
		}
	}
	if err == nil { // a spare file that came back would look like a damaged one
		err = s.fs.Sync()
	}
	if err != nil {
		return errors.Join(err, s.abandon())
	}
	s.manifest.clean = true
	return s.manifest.write(s.fs)
}

func (s *Store) writers() (writers []*logWriter) {
	if s.Definitions.log != nil {
		writers = append(writers, s.Definitions.log)
	}
	for _, d := range s.disks {
		writers = append(writers, d.log)
	}
	return writers
}

func (s *Store) abandon() error {
	var errs []error
	for _, w := range s.writers() {
		errs = append(errs, w.abandon())
	}
	return errors.Join(errs...)
}
