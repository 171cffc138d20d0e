// Package flagtype is the kinds of flag that several commands take: sizes and file names.
package flagtype

import (
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
)

// Size is a number of bytes, written with or without a unit.
type Size int

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt {
		return fmt.Errorf("expected a size such as 256, 4KiB or 1GiB, not %q", text)
	}
	*s = Size(n)
	return nil
}

// Path refuses an empty name, so that an unset shell variable cannot switch a protection off.
type Path string

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Path) UnmarshalText(text []byte) error {
	if len(text) == 0 {
		return errors.New("expected a file name")
	}
	*p = Path(kong.ExpandPath(string(text)))
	return nil
}

// CheckWritable finds out, before the work is done, whether its result can be saved. It changes no file.
func CheckWritable(path string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		return errors.Join(file.Close(), os.Remove(path))
	}
	if errors.Is(err, os.ErrExist) {
		if file, err = os.OpenFile(path, os.O_WRONLY, 0); err == nil {
			return file.Close()
		}
	}
	return err
}
