package store

import "fmt"

// DamageError says that a file does not hold what was synced to it.
type DamageError struct {
	Path    string
	Problem string

	name string
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("%s is damaged: %s; see `warren check`", e.Path, e.Problem)
}

func damage(fs FS, name, format string, args ...any) *DamageError {
	return &DamageError{fs.Path(name), fmt.Sprintf(format, args...), name}
}
