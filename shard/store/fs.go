package store

import (
	"errors"
	"io"
	"os"
	"slices"
)

// FS is one flat directory. It is safe for concurrent use. Its errors name their files.
// A file's contents last after its Sync, and its name, or the loss of it, after the directory's.
type FS interface {
	// Create opens a file for writing, with whatever contents it has, and makes it if need be.
	Create(name string) (File, error)
	Open(name string) (File, error)
	Rename(from, to string) error
	Remove(name string) error
	// List returns the size of each file.
	List() (map[string]int64, error)
	Sync() error
	// Space returns the bytes that are free, and the size of the disk.
	Space() (free, total int64, err error)
	// Path returns a file's name as a user should see it.
	Path(name string) string
}

// File is an open file.
type File interface {
	io.ReaderAt
	io.WriterAt
	io.Closer
	Sync() error
}

// readFile returns size bytes from an offset, in buf if that is large enough.
func readFile(fs FS, name string, offset, size int64, buf []byte) ([]byte, error) {
	f, err := fs.Open(name)
	if err != nil {
		return buf, err
	}
	buf = slices.Grow(buf[:0], int(size))[:size]
	if _, err = f.ReadAt(buf, offset); errors.Is(err, io.EOF) {
		err = damage(fs, name, "it ends before byte %d", offset+size)
	}
	return buf, errors.Join(err, f.Close())
}

// writeFile makes a file with what fill writes. If durable, its contents last, but not yet its name.
func writeFile(fs FS, name string, durable bool, fill func(io.Writer) error) error {
	f, err := fs.Create(name)
	if err != nil {
		return err
	}
	if err = fill(io.NewOffsetWriter(f, 0)); err == nil && durable {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

func removeIfPresent(fs FS, name string) error {
	if err := fs.Remove(name); !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}

// writeAfresh makes a file whose contents last, in place of any leftover, which may be longer.
func writeAfresh(fs FS, name string, data []byte) error {
	if err := removeIfPresent(fs, name); err != nil {
		return err
	}
	return writeFile(fs, name, true, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
