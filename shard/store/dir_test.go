package store_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warrenmq/warren/shard/store"
)

func TestDirectoryIsLockedUntilItIsClosed(t *testing.T) {
	path := t.TempDir()
	first, err := store.OpenDir(path)
	must(t, err)
	for _, lock := range []func(string) (*store.Dir, error){store.OpenDir, store.LockDir} {
		if _, err := lock(path); err == nil || !strings.Contains(err.Error(), path+": another broker is using it") {
			t.Errorf("a second lock got the error %v", err)
		}
	}
	must(t, first.Close())
	second, err := store.OpenDir(path)
	must(t, err)
	must(t, second.Close())
}

func TestDirectoryIsPrivateAndKeepsMessages(t *testing.T) {
	existing := t.TempDir()
	must(t, os.Chmod(existing, 0o755))
	for _, path := range []string{existing, filepath.Join(t.TempDir(), "new", "data")} {
		dir, err := store.OpenDir(path)
		must(t, err)
		r := mustOpen(t, dir)
		r.define(0)
		r.page(0, "paged")
		r.log(0, "logged")
		must(t, r.Close())
		checkServed(t, dir, "paged", "logged")
		must(t, dir.Close())
		must(t, filepath.Walk(path, func(name string, info fs.FileInfo, err error) error {
			if err == nil && info.Mode()&0o077 != 0 {
				t.Errorf("%s has the mode %v", name, info.Mode())
			}
			return err
		}))
	}
}

func TestSomeoneElsesDirectoryIsRefusedUntouched(t *testing.T) {
	path := t.TempDir()
	must(t, os.Chmod(path, 0o755))
	must(t, os.WriteFile(filepath.Join(path, "thesis.tex"), nil, 0o644))
	if _, err := store.OpenDir(path); err == nil || !strings.Contains(err.Error(), "thesis.tex") {
		t.Errorf("got the error %v, want one that names the file", err)
	}
	info, err := os.Stat(path)
	must(t, err)
	if info.Mode().Perm() != 0o755 {
		t.Errorf("the mode has become %v", info.Mode())
	}
}
