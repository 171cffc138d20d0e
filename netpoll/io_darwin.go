package netpoll

import "golang.org/x/sys/unix"

func read(fd int, b []byte) (int, error)           { return unix.Read(fd, b) }
func writev(fd int, buffers [][]byte) (int, error) { return unix.Writev(fd, buffers) }

// yield is needless where the scheduler may move the thread.
func yield() {}
