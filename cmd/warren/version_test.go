package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/warrenmq/warren"
)

func (b binary) printsItsVersion(t *testing.T) {
	output, err := exec.CommandContext(t.Context(), string(b), "version").Output()
	succeed(t, err)
	want := fmt.Sprintf("warren %s (%s, %s/%s)\n", warren.Version, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if string(output) != want {
		t.Errorf("got %q, want %q", output, want)
	}
}

func TestVersionNamesTheCommit(t *testing.T) {
	for modified, want := range map[string]string{"false": "commit 0123456789ab, ", "true": "commit 0123456789ab with changes, "} {
		settings := []debug.BuildSetting{{Key: "vcs.revision", Value: "0123456789abcdef"}, {Key: "vcs.modified", Value: modified}}
		if got := describeCommit(settings); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
