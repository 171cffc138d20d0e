//go:build !linux

package main

import "os/exec"

// splitCPUs leaves the CPUs shared: only Linux can confine a process to some.
func splitCPUs() (cpuSplit, error) { return cpuSplit{}, nil }

func (cpuSplit) startBroker(cmd *exec.Cmd) error { return cmd.Start() }
