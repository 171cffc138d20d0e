// Package storetest has a store.FS in memory that fails as real ones do. It keeps only what
// store.FS promises: a crash may do anything to the writes and the names that were not synced.
package storetest

import (
	"errors"
	"io/fs"
	"maps"
	"path"
	"sync"

	"github.com/warrenmq/warren/shard/store"
)

// Op is a kind of operation.
type Op string

// The operations that are counted, and that can fail.
const (
	Create  Op = "create"
	Open    Op = "open"
	Read    Op = "read"
	Write   Op = "write"
	Sync    Op = "sync"
	Rename  Op = "rename"
	Remove  Op = "remove"
	List    Op = "list"
	SyncDir Op = "sync directory"
)

// ErrStopped is the result of every operation between the point that StopAfter chose and the next crash.
var ErrStopped = errors.New("the process has stopped")

// FS is a directory in memory. It is safe for concurrent use.
type FS struct {
	mu      sync.Mutex
	names   map[string]*inode // as the process sees them
	synced  map[string]*inode
	changes []change // lead from synced to names
	size    int64
	inodes  int

	process *process
}

// process is all that a crash ends.
type process struct {
	counts    map[Op]int
	open      int
	fault     func(op Op, name string) error
	remaining int // operations until it stops, or negative for no limit
	stopped   bool
}

func newProcess() *process { return &process{counts: make(map[Op]int), remaining: -1} }

// change takes one name from a file and gives it another, atomically. Either may be empty.
type change struct {
	from, to string
	file     *inode
}

func (c change) apply(names map[string]*inode) {
	if names[c.from] == c.file {
		delete(names, c.from)
	}
	if c.to != "" {
		names[c.to] = c.file
	}
}

// New returns an empty directory on a disk of a terabyte.
func New() *FS {
	return &FS{names: make(map[string]*inode), synced: make(map[string]*inode), size: 1 << 40, process: newProcess()}
}

// attempt counts an operation of a process, and returns the error if it is to fail.
func (f *FS) attempt(p *process, op Op, name string) (err error) {
	if p.stopped = p.stopped || p.remaining == 0; p.stopped {
		return f.pathError(op, name, ErrStopped)
	}
	p.remaining--
	if p.counts[op]++; p.fault != nil {
		err = p.fault(op, name)
	}
	return f.pathError(op, name, err)
}

func (f *FS) pathError(op Op, name string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: string(op), Path: f.Path(name), Err: err}
}

// find attempts an operation on a file that must exist.
func (f *FS) find(op Op, name string) (*inode, error) {
	err := f.attempt(f.process, op, name)
	if err == nil && f.names[name] == nil {
		err = f.pathError(op, name, fs.ErrNotExist)
	}
	return f.names[name], err
}

func (f *FS) change(c change) {
	c.apply(f.names)
	f.changes = append(f.changes, c)
}

// Path implements store.FS.
func (f *FS) Path(name string) string { return path.Join("/data", name) }

// Create implements store.FS.
func (f *FS) Create(name string) (store.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.attempt(f.process, Create, name); err != nil {
		return nil, err
	}
	if f.names[name] == nil {
		f.change(change{to: name, file: f.newInode()})
	}
	return f.newHandle(name), nil
}

// Open implements store.FS.
func (f *FS) Open(name string) (store.File, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if _, err := f.find(Open, name); err != nil {
		return nil, err
	}
	return f.newHandle(name), nil
}

// Rename implements store.FS.
func (f *FS) Rename(from, to string) error { return f.move(Rename, from, to) }

// Remove implements store.FS.
func (f *FS) Remove(name string) error { return f.move(Remove, name, "") }

func (f *FS) move(op Op, from, to string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	file, err := f.find(op, from)
	if err == nil {
		f.change(change{from, to, file})
	}
	return err
}

// List implements store.FS.
func (f *FS) List() (map[string]int64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.attempt(f.process, List, ""); err != nil {
		return nil, err
	}
	sizes := make(map[string]int64, len(f.names))
	for name, file := range f.names {
		sizes[name] = int64(len(file.cached))
	}
	return sizes, nil
}

// Sync implements store.FS.
func (f *FS) Sync() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	err := f.attempt(f.process, SyncDir, "")
	if err == nil {
		f.synced, f.changes = maps.Clone(f.names), nil
	}
	return err
}

// Space implements store.FS.
func (f *FS) Space() (free, total int64, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	free = f.size
	for _, file := range f.names {
		free -= int64(len(file.cached))
	}
	return max(free, 0), f.size, nil
}
