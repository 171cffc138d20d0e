package loadtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"

	"github.com/warrenmq/warren/bench/report"
)

// splitCPUs confines this process to the upper half of its CPUs, if it has several.
func splitCPUs() (report.CPUs, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil || allowed.Count() < 2 {
		return report.CPUs{}, os.NewSyscallError("sched_getaffinity", err)
	}
	var cpus []int
	for cpu := 0; len(cpus) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			cpus = append(cpus, cpu)
		}
	}
	s := report.CPUs{Broker: cpus[:len(cpus)/2], Generator: cpus[len(cpus)/2:]}
	// With a processor to spare, the runtime leaves a thread that waits in a system call alone.
	runtime.GOMAXPROCS(len(s.Generator) + 1)
	if err := confineProcess(s.Generator); err != nil {
		return s, fmt.Errorf("cannot split the CPUs (try --no-split-cpus): %w", err)
	}
	return s, nil
}

// confineProcess sets every thread's affinity, and looks again for those that started meanwhile.
func confineProcess(cpus []int) error {
	for done := map[int]bool{}; ; {
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return err
		}
		before := len(done)
		for _, thread := range threads {
			id, _ := strconv.Atoi(thread.Name())
			if err := confineThread(id, cpus); err != nil && !errors.Is(err, unix.ESRCH) {
				return err
			}
			done[id] = true
		}
		if len(done) == before {
			return nil
		}
	}
}

// confineThread sets a thread's affinity, or with id 0 the caller's. No CPUs means no change.
func confineThread(id int, cpus []int) error {
	if len(cpus) == 0 {
		return nil
	}
	var set unix.CPUSet
	for _, cpu := range cpus {
		set.Set(cpu)
	}
	return os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinity(id, &set))
}

// startBroker starts cmd on the broker's CPUs, which it inherits from the thread that starts it.
func startBroker(cmd *exec.Cmd, s report.CPUs) error {
	cmd.SysProcAttr.Pdeathsig = syscall.SIGTERM // should this process be killed
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := confineThread(0, s.Broker); err != nil {
		return err
	}
	return errors.Join(cmd.Start(), confineThread(0, s.Generator))
}

// cpuModel returns the processor's name in brackets, or nothing if the kernel does not say.
func cpuModel() string {
	if fs, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := fs.CPUInfo(); len(cpus) > 0 && cpus[0].ModelName != "" {
			return " (" + cpus[0].ModelName + ")"
		}
	}
	return ""
}
