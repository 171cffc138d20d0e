package shard

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// Processors returns the processors that this process may run on.
func Processors() ([]int, error) {
	var allowed unix.CPUSet
	if err := unix.SchedGetaffinity(os.Getpid(), &allowed); err != nil {
		return nil, os.NewSyscallError("sched_getaffinity", err)
	}
	var processors []int
	for cpu := 0; len(processors) < allowed.Count(); cpu++ {
		if allowed.IsSet(cpu) {
			processors = append(processors, cpu)
		}
	}
	return processors, nil
}

// GoPinned starts run on a thread of its own that is bound to one processor. The thread is never
// unlocked, so it ends with run and no other goroutine inherits its affinity.
func GoPinned(processor int, run func()) error {
	pinned := make(chan error)
	go func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() {
			// The first thread never ends, and its affinity passes for the whole process's.
			// Holding on to it makes the second attempt land elsewhere.
			defer runtime.UnlockOSThread()
			pinned <- GoPinned(processor, run)
			return
		}
		var only unix.CPUSet
		only.Set(processor)
		err := os.NewSyscallError("sched_setaffinity", unix.SchedSetaffinity(0, &only))
		if pinned <- err; err == nil {
			run()
		}
	}()
	return <-pinned
}
