package main

import (
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/warrenmq/warren"
)

// versionCmd says which build this is.
type versionCmd struct{}

// Run prints one line.
func (versionCmd) Run() error {
	revision := ""
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, s := range info.Settings {
			if s.Key == "vcs.revision" {
				revision = fmt.Sprintf("commit %.12s, ", s.Value)
			}
		}
	}
	_, err := fmt.Printf("warren %s (%s%s, %s/%s)\n", warren.Version, revision, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}
