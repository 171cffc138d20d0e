package storetest

import (
	"errors"
	"io"
	"io/fs"
)

// sectorSize is what a disk writes whole or not at all.
const sectorSize = 512

// inode is a file's contents.
type inode struct {
	number         int
	cached, stored []byte
	// dirty has each sector as it was after each write, since the disk may have taken it at any time.
	dirty    []version
	versions []byte
}

func (f *FS) newInode() *inode {
	f.inodes++
	return &inode{number: f.inodes}
}

// version is the sectors that one write touched. Their bytes are in its inode's versions.
type version struct{ offset, start, end int }

func overwrite(contents, data []byte, offset int) []byte {
	if end := offset + len(data); end > cap(contents) { // doubling, since append would copy a large file many times
		contents = append(make([]byte, 0, max(end, 2*cap(contents))), contents...)
	}
	if gap := offset - len(contents); gap > 0 {
		contents = append(contents, make([]byte, gap)...)
	}
	n := copy(contents[offset:], data)
	return append(contents, data[n:]...)
}

func (n *inode) write(data []byte, offset int) {
	n.cached = overwrite(n.cached, data, offset)
	first, end := offset-offset%sectorSize, (offset+len(data)+sectorSize-1)/sectorSize*sectorSize
	start := len(n.versions)
	n.versions = overwrite(n.versions, n.cached[first:min(end, len(n.cached))], start)
	n.dirty = append(n.dirty, version{first, start, len(n.versions)})
}

// writeBack stores the dirty sectors that keep chooses, and forgets that the others were dirty.
func (n *inode) writeBack(keep func() bool) {
	for _, v := range n.dirty {
		for at := v.start; at < v.end; at += sectorSize {
			if keep() {
				n.stored = overwrite(n.stored, n.versions[at:min(at+sectorSize, v.end)], v.offset+at-v.start)
			}
		}
	}
	n.dirty, n.versions = n.dirty[:0], n.versions[:0]
}

// handle is an open file.
type handle struct {
	fs      *FS
	process *process
	name    string
	file    *inode // nil once closed
}

func (f *FS) newHandle(name string) *handle {
	f.process.open++
	return &handle{f, f.process, name, f.names[name]}
}

func (h *handle) attempt(op Op) error {
	if h.file == nil {
		panic("storetest: " + h.name + " used after Close")
	}
	return h.fs.attempt(h.process, op, h.name)
}

func (h *handle) ReadAt(b []byte, offset int64) (int, error) {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	if err := h.attempt(Read); err != nil {
		return 0, err
	}
	n := copy(b, h.file.cached[min(int(offset), len(h.file.cached)):])
	if n < len(b) {
		return n, io.EOF
	}
	return n, nil
}

// WriteAt gets half way if it fails, or if it is where the process stops.
func (h *handle) WriteAt(b []byte, offset int64) (int, error) {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	stopped := h.process.stopped
	err := h.attempt(Write)
	if stopped {
		return 0, err
	} else if err != nil {
		b = b[:len(b)/2]
	}
	h.file.write(b, int(offset))
	return len(b), err
}

// Sync fails as it does on Linux: the data can still be read, but no later sync will store it.
func (h *handle) Sync() error {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	err := h.attempt(Sync)
	if !errors.Is(err, ErrStopped) {
		h.file.writeBack(func() bool { return err == nil })
	}
	return err
}

func (h *handle) Close() error {
	h.fs.mu.Lock()
	defer h.fs.mu.Unlock()
	if h.file == nil {
		return h.fs.pathError("close", h.name, fs.ErrClosed)
	}
	h.file = nil
	h.process.open--
	return nil
}
