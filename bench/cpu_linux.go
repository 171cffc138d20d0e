package bench

import (
	"fmt"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

func processUsage(pid int) (usage, error) {
	var stat procfs.ProcStat
	var t unix.Timespec
	proc, err := procfs.NewProc(pid)
	if err == nil {
		stat, err = proc.Stat()
	}
	if err == nil {
		const scheduled = 2 // as clock_getcpuclockid(3) encodes it
		err = unix.ClockGettime(int32(^pid<<3|scheduled), &t)
	}
	if err != nil {
		return usage{}, fmt.Errorf("cannot read the CPU time of process %d: %w", pid, err)
	}
	return usage{time.Duration(t.Nano()), stat.UTime, stat.STime}, nil
}
