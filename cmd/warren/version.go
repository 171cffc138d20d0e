package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/warrenmq/warren"
)

// versionCmd says which build this is.
type versionCmd struct{}

// Help implements kong's hook.
func (versionCmd) Help() string { return "Examples:\n\n\twarren version" }

// Run prints one line.
func (versionCmd) Run() error {
	var settings []debug.BuildSetting
	if info, ok := debug.ReadBuildInfo(); ok {
		settings = info.Settings
	}
	_, err := fmt.Printf("warren %s (%s%s, %s/%s)\n", warren.Version, describeCommit(settings), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return err
}

// describeCommit is empty for a build from outside a git checkout.
func describeCommit(settings []debug.BuildSetting) string {
	changes := ""
	if slices.Contains(settings, debug.BuildSetting{Key: "vcs.modified", Value: "true"}) {
		changes = " with changes"
	}
	for _, s := range settings {
		if s.Key == "vcs.revision" {
			return fmt.Sprintf("commit %.12s%s, ", s.Value, changes)
		}
	}
	return ""
}
