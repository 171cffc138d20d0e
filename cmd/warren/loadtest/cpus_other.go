//go:build !linux

package loadtest

import (
	"os/exec"

	"github.com/warrenmq/warren/bench/report"
)

// splitCPUs leaves the CPUs shared: only Linux can confine a process to some.
func splitCPUs() (report.CPUs, error) { return report.CPUs{}, nil }

func startBroker(cmd *exec.Cmd, _ report.CPUs) error { return cmd.Start() }

func cpuModel() string { return "" }
