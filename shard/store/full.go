package store

import (
	"errors"
	"strings"
	"syscall"
)

// patientFS has writes to logs wait while the disk is full, as something else can fill it at any
// moment. Unlike a sync, a write can be repeated. Segments are tried again by their queues.
type patientFS struct {
	FS
	store *Store
}

func (p patientFS) Create(name string) (File, error) {
	f, err := p.FS.Create(name)
	if err != nil || !strings.HasPrefix(name, logPrefix) {
		return f, err
	}
	return patientFile{f, p.store}, nil
}

type patientFile struct {
	File
	store *Store
}

func (f patientFile) WriteAt(b []byte, offset int64) (int, error) {
	s := f.store
	n, err := f.File.WriteAt(b, offset)
	if !isFull(err) || s.awaitSpace == nil {
		return n, err
	}
	if s.stuck.Add(1) == 1 {
		s.log.Error("the disk is full: publishers and confirms wait until there is space", "error", err)
	}
	for isFull(err) && s.awaitSpace() {
		n, err = f.File.WriteAt(b, offset)
	}
	if s.stuck.Add(-1) == 0 && err == nil {
		s.log.Info("the log can be written again")
	}
	s.checkSpace()
	return n, err
}

func isFull(err error) bool { return errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) }
