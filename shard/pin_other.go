//go:build !linux

package shard

import (
	"errors"
	"fmt"
)

// Processors fails: only Linux lets a thread choose its processor.
func Processors() ([]int, error) {
	return nil, fmt.Errorf("pinning threads needs Linux: %w", errors.ErrUnsupported)
}

// GoPinned is never reached, since Processors fails.
func GoPinned(int, func()) error { return errors.ErrUnsupported }
