package storetest

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
)

// Holding returns a directory with the given files, all synced.
func Holding(files map[string][]byte) *FS {
	f := New()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := f.newInode()
		f.names[name], file.cached, file.stored = file, bytes.Clone(files[name]), bytes.Clone(files[name])
	}
	f.synced = maps.Clone(f.names)
	return f
}

// Files returns a copy of each file as the process sees it.
func (f *FS) Files() map[string][]byte {
	f.mu.Lock()
	defer f.mu.Unlock()
	files := make(map[string][]byte, len(f.names))
	for name, file := range f.names {
		files[name] = bytes.Clone(file.cached)
	}
	return files
}

// Resize sets the size of the disk, from which the free space follows. It makes no write fail.
func (f *FS) Resize(bytes int64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.size = bytes
}

// Inject has each operation fail with what fault returns for it, until the next crash.
// fault may be nil, and must not use the FS.
func (f *FS) Inject(fault func(op Op, name string) error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.process.fault = fault
}

// StopAfter lets the process do only n more operations, or any number if n is negative.
func (f *FS) StopAfter(n int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.process.remaining = n
}

// Stopped reports whether an operation has failed with ErrStopped since the last crash.
func (f *FS) Stopped() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.process.stopped
}

// Count returns how many operations of a kind there have been since the last crash.
func (f *FS) Count(op Op) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.process.counts[op]
}

// OpenFiles returns the number of files that have yet to be closed.
func (f *FS) OpenFiles() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.process.open
}

// Kill ends the process. All that it wrote stays, but a later power cut can still take what it did not sync.
func (f *FS) Kill() {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.process.stopped, f.process = true, newProcess()
}

// PowerCut ends the process, and keeps none, some or all of the sectors and the names that were not synced.
func (f *FS) PowerCut(r *rand.Rand) {
	f.Kill()
	f.mu.Lock()
	defer f.mu.Unlock()
	keep := randomShare(r)
	for _, c := range f.changes {
		if keep() {
			c.apply(f.synced)
		}
	}
	f.names, f.changes = maps.Clone(f.synced), nil
	// Not by name: those of logs are random, and a seed must repeat its run.
	for _, file := range slices.SortedFunc(maps.Values(f.names), func(a, b *inode) int { return a.number - b.number }) {
		if file.writeBack(randomShare(r)); r.IntN(2) == 0 { // the size may get there without the data
			file.stored = overwrite(file.stored, nil, len(file.cached))
		}
		file.cached = bytes.Clone(file.stored)
	}
}

func randomShare(r *rand.Rand) (keep func() bool) {
	shares := []float64{0, 0, 0.5, 0.9, 1}
	share := shares[r.IntN(len(shares))]
	return func() bool { return r.Float64() < share }
}
