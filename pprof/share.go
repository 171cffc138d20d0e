package pprof

import (
	"cmp"
	"slices"
	"strings"
)

// Share is the part of a profile that one shard, or one kind of other work, accounts for.
type Share struct {
	Name   string `json:"name"`
	Amount int64  `json:"ns"`
	// Syscalls is the part of Amount that is in system calls.
	Syscalls int64 `json:"syscall_ns"`

	shard string
}

func divide(samples []sample) []Share {
	shares := []Share{}
	for _, s := range samples {
		owner := s.owner()
		i := slices.IndexFunc(shares, func(share Share) bool { return share.Name == owner.Name })
		if i < 0 {
			i, shares = len(shares), append(shares, owner)
		}
		shares[i].Amount += s.amount
		if s.inSyscall() {
			shares[i].Syscalls += s.amount
		}
	}
	slices.SortFunc(shares, func(a, b Share) int {
		if a.shard == "" || b.shard == "" {
			return cmp.Or(cmp.Compare(b.shard, a.shard), cmp.Compare(b.Amount, a.Amount), cmp.Compare(a.Name, b.Name))
		}
		return cmp.Or(cmp.Compare(len(a.shard), len(b.shard)), cmp.Compare(a.shard, b.shard)) // as numbers
	})
	return shares
}

// owner looks at the stack before the label, which a goroutine inherits from the shard that starts it.
func (s sample) owner() Share {
	switch {
	case s.calls("runtime.gcBgMarkWorker", "runtime.gcAssistAlloc", "runtime.bgsweep", "runtime.bgscavenge", "runtime._GC"):
		return Share{Name: "garbage collector"}
	case s.calls(".diskRunner."):
		return Share{Name: "disk"}
	case s.calls("net/http."):
		return Share{Name: "HTTP"}
	case s.calls("crypto/tls.", "netpoll.(*relay)."):
		return Share{Name: "TLS"}
	case s.shard != "":
		return Share{Name: "shard " + s.shard, shard: s.shard}
	}
	return Share{Name: "other"}
}

// calls reports whether the name of any function on the stack contains one of parts.
func (s sample) calls(parts ...string) bool {
	return slices.ContainsFunc(s.stack, func(name string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(name, part) })
	})
}

// inSyscall goes by the innermost function: time in the kernel is charged to the one that entered it.
func (s sample) inSyscall() bool {
	switch name := s.stack[len(s.stack)-1]; name {
	case "runtime.futex", "runtime.usleep", "runtime.osyield", "runtime.madvise", "runtime.tgkill", "runtime.kevent", "runtime.read", "runtime.write1":
		return true
	default:
		return strings.HasPrefix(name, "internal/runtime/syscall") || strings.HasPrefix(name, "syscall.") || strings.HasPrefix(name, "golang.org/x/sys/unix.")
	}
}
