package store

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// syncData leaves out the file's times, so that overwriting a recycled log needs no journal commit.
func syncData(f *os.File) error {
	for {
		switch err := unix.Fdatasync(int(f.Fd())); {
		case err == nil:
			return nil
		case !errors.Is(err, unix.EINTR):
			return &os.PathError{Op: "fdatasync", Path: f.Name(), Err: err}
		}
	}
}
