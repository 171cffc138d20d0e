package netpoll

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// These calls never block, so they do not tell Go's scheduler of themselves. It would take the
// processor away from a thread that it finds in one, and then watch it 10,000 times a second.

func read(fd int, b []byte) (int, error) {
	return result(unix.RawSyscall(unix.SYS_READ, uintptr(fd), uintptr(unsafe.Pointer(&b[0])), uintptr(len(b))))
}

func writev(fd int, buffers [][]byte) (int, error) {
	var vectors [MaxWriteBuffers]unix.Iovec
	for i, b := range buffers {
		vectors[i].Base = unsafe.SliceData(b)
		vectors[i].SetLen(len(b))
	}
	return result(unix.RawSyscall(unix.SYS_WRITEV, uintptr(fd), uintptr(unsafe.Pointer(&vectors)), uintptr(len(buffers))))
}

func result(n, _ uintptr, errno unix.Errno) (int, error) {
	if errno != 0 {
		return 0, errno
	}
	return int(n), nil
}

func yield() { _, _, _ = unix.RawSyscall(unix.SYS_SCHED_YIELD, 0, 0, 0) }
