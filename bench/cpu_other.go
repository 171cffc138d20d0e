//go:build !linux

package bench

import "errors"

func processUsage(int) (usage, error) {
	return usage{}, errors.New("a broker's CPU time can be read only on Linux")
}
