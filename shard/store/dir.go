package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// Dir is a directory of the operating system, locked against other brokers.
type Dir struct {
	dir       *os.File
	temporary bool
}

// OpenDir locks a data directory, which it makes if need be. A new one is private to its user.
func OpenDir(path string) (*Dir, error) {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return nil, fmt.Errorf("cannot make the data directory: %w", err)
	}
	d, err := LockDir(path)
	if err != nil {
		return nil, err
	}
	if err := d.adopt(); err != nil {
		return nil, errors.Join(fmt.Errorf("cannot use the data directory %s: %w", d.Path(""), err), d.Close())
	}
	return d, nil
}

// LockDir locks a directory that exists, and changes nothing.
func LockDir(path string) (*Dir, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("cannot open the data directory: %w", err)
	}
	if err = unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); errors.Is(err, unix.EWOULDBLOCK) {
		err = errors.New("another broker is using it")
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("cannot lock the data directory %s: %w", path, err), dir.Close())
	}
	return &Dir{dir: dir}, nil
}

// adopt makes a directory that has no data yet private and durable, unless it is someone else's.
func (d *Dir) adopt() error {
	entries, err := os.ReadDir(d.dir.Name())
	if err != nil {
		return err
	}
	var foreign string
	for _, entry := range entries {
		name := entry.Name()
		if ours(name) {
			return nil
		}
		if name != "lost+found" && !strings.HasPrefix(name, ".") {
			foreign = name
		}
	}
	if foreign != "" {
		return fmt.Errorf("it is not empty and not Warren's (it has %q); name an empty or a new one", foreign)
	}
	// A mounted volume may belong to another user. The files are private in any case.
	if err := d.dir.Chmod(0o700); err != nil && !errors.Is(err, os.ErrPermission) {
		return err
	}
	parent, err := os.Open(filepath.Dir(d.dir.Name()))
	if errors.Is(err, os.ErrPermission) { // then it was not this process that made the directory
		return nil
	} else if err != nil {
		return err
	}
	return errors.Join(parent.Sync(), parent.Close())
}

// TempDir makes a directory that Close removes. Nothing in it can outlive the broker, so nothing is synced.
func TempDir() (*Dir, error) {
	path, err := os.MkdirTemp("", "warren-")
	if err != nil {
		return nil, fmt.Errorf("cannot make a temporary data directory: %w", err)
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	return &Dir{dir: dir, temporary: true}, nil
}

// Close unlocks the directory.
func (d *Dir) Close() error {
	if d.temporary {
		return errors.Join(os.RemoveAll(d.dir.Name()), d.dir.Close())
	}
	return d.dir.Close()
}

// Path implements FS.
func (d *Dir) Path(name string) string { return filepath.Join(d.dir.Name(), name) }

// Create implements FS.
func (d *Dir) Create(name string) (File, error) { return d.open(name, os.O_WRONLY|os.O_CREATE) }

// Open implements FS.
func (d *Dir) Open(name string) (File, error) { return d.open(name, os.O_RDONLY) }

func (d *Dir) open(name string, flags int) (File, error) {
	f, err := os.OpenFile(d.Path(name), flags, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{f, d.temporary}, nil
}

// Rename implements FS.
func (d *Dir) Rename(from, to string) error { return os.Rename(d.Path(from), d.Path(to)) }

// Remove implements FS.
func (d *Dir) Remove(name string) error { return os.Remove(d.Path(name)) }

// List implements FS.
func (d *Dir) List() (map[string]int64, error) {
	entries, err := os.ReadDir(d.dir.Name())
	if err != nil {
		return nil, err
	}
	sizes := make(map[string]int64, len(entries))
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		sizes[entry.Name()] = info.Size()
	}
	return sizes, nil
}

// Sync implements FS.
func (d *Dir) Sync() error {
	if d.temporary {
		return nil
	}
	return d.dir.Sync()
}

// Space implements FS.
func (d *Dir) Space() (free, total int64, err error) {
	var stat unix.Statfs_t
	if err := unix.Fstatfs(int(d.dir.Fd()), &stat); err != nil {
		return 0, 0, &os.PathError{Op: "statfs", Path: d.dir.Name(), Err: err}
	}
	return int64(stat.Bavail * uint64(stat.Bsize)), int64(stat.Blocks * uint64(stat.Bsize)), nil
}

type osFile struct {
	*os.File
	temporary bool
}

func (f osFile) Sync() error {
	if f.temporary {
		return nil
	}
	return syncData(f.File)
}
