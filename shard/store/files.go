package store

import (
	"errors"
	"io"
	"os"
)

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
