package warren_test

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

// refusesToStart checks that a start fails with all the given words, and changes no file.
func (c *client) refusesToStart(words ...string) {
	c.t.Helper()
	before := c.snapshot()
	b, err := warren.Start(c.options)
	if err == nil {
		c.t.Fatal("the broker started", b.Close())
	}
	for _, want := range words {
		if !strings.Contains(err.Error(), want) {
			c.t.Errorf("got %q, want it to have %q", err, want)
		}
	}
	if !maps.Equal(c.snapshot(), before) {
		c.t.Error("the refused start changed the directory")
	}
}

func TestDataDirIsLocked(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.refusesToStart("another broker is using it", c.options.DataDir)
	if _, err := warren.Check(c.options.DataDir, true); err == nil {
		t.Error("a repair ran beside the broker")
	}
}

func TestDataDirIsPrivate(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("q")
	c.send("q", persistent(), 1)
	c.restart()
	handedOver := t.TempDir()
	c.ok(os.Chmod(handedOver, 0o755))
	warren.StartTest(t, warren.Options{DataDir: handedOver})

	for _, path := range append(c.files("*"), c.options.DataDir, handedOver) {
		info, err := os.Stat(path)
		c.ok(err)
		if info.Mode()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestUnknownFormatIsRefused(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.stop()
	manifest := filepath.Join(c.options.DataDir, "manifest")
	c.ok(os.WriteFile(manifest, []byte("warren data format 99\nand what the future holds\n"), 0o600))
	before := c.snapshot()
	if _, err := warren.Check(c.options.DataDir, true); err == nil || !maps.Equal(c.snapshot(), before) {
		t.Errorf("a repair did not leave it alone: %v", err)
	}
	c.refusesToStart(manifest, "format 99")
}

func TestForeignDirectoryIsRefused(t *testing.T) {
	c := &client{t: t, options: warren.Options{DataDir: t.TempDir()}}
	c.ok(os.WriteFile(filepath.Join(c.options.DataDir, "thesis.tex"), []byte("Chapter 1"), 0o600))
	c.refusesToStart("not Warren's", "thesis.tex")
}

func TestTemporaryDataDirGoesWithTheBroker(t *testing.T) {
	b := warren.StartTest(t, warren.Options{})
	succeed(t, errOf(os.Stat(b.DataDir())))
	succeed(t, b.Close())
	if _, err := os.Stat(b.DataDir()); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there: %v", b.DataDir(), err)
	}
}

func TestCopyOfAStoppedBrokerIsABackup(t *testing.T) {
	c := newPagedClient(t, persistent())
	c.stop()
	backup := t.TempDir()
	c.ok(os.CopyFS(backup, os.DirFS(c.options.DataDir)))
	c.ok(os.RemoveAll(c.options.DataDir))

	c.options.DataDir = backup
	c.start()
	c.drain("q", span(0, backlog)...)
}
