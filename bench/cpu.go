package bench

import (
	"time"

	"golang.org/x/sys/unix"
)

// usage is the CPU time that a process has used. Its two parts are counted in clock ticks,
// so they are good only for their ratio.
type usage struct {
	total        time.Duration
	user, kernel uint
}

// cpuMeter takes a broker's CPU time over a phase. With a pid of 0 it measures nothing.
type cpuMeter struct {
	pid        int
	start, end usage
}

func (m *cpuMeter) read(into *usage) (err error) {
	if m.pid != 0 {
		*into, err = processUsage(m.pid)
	}
	return err
}

// fill sets the figures for a phase of that many operations.
func (m *cpuMeter) fill(f *Figures, operations uint64) {
	if m.end.total <= m.start.total || operations == 0 {
		return
	}
	f.BrokerCPU = float64(m.end.total-m.start.total) / float64(operations)
	user, kernel := m.end.user-m.start.user, m.end.kernel-m.start.kernel
	f.BrokerKernel = float64(kernel) / float64(max(user+kernel, 1))
}

// ownCPU reads the clock of the calling thread or of its process.
func ownCPU(clock int32) time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(clock, &t) // fails only on an unknown clock
	return time.Duration(t.Nano())
}
