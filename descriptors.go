package warren

import (
	"cmp"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"
)

const (
	// The reserve is for the runtime and the listeners, and on each shard for its poller, its log, and the pages on their way.
	reservedFiles, reservedPerShard = 32, 28
	// tlsFiles is what a connection takes with TLS, or while it has a request that uses AMQP.
	tlsFiles = 3

	// What clients can take before they have proved anything.
	maxHandshakes, maxStrangers = 1024, 16384
	maxHTTPConnections          = 1024
)

// shares divide the process's descriptors, so that no port can take those of the store or of another.
type shares struct {
	// amqp is all AMQP connections, of which so many may be open, and so many on each shard not yet.
	amqp, open, strangers int
	handshakes            int // for each port with TLS
	http                  int
}

func (o *Options) shares() (shares, error) {
	var files unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_NOFILE, &files); err != nil {
		return shares{}, fmt.Errorf("cannot read the limit on open files: %w", err)
	}
	return o.divide(int(min(files.Cur, 1<<30))), nil
}

func (o *Options) divide(files int) (s shares) {
	free := files - min(reservedFiles+reservedPerShard*o.Shards, files/2)
	secure := slices.DeleteFunc(o.listeners(), func(l Listener) bool { return l.TLS == nil })
	s.http = max(1, min(maxHTTPConnections, free/8/tlsFiles))
	s.handshakes = max(1, min(maxHandshakes, free/8/max(1, len(secure))))
	s.amqp = free - s.http*tlsFiles - s.handshakes*len(secure)
	if slices.ContainsFunc(secure, func(l Listener) bool { return l.Protocol == AMQP }) {
		s.amqp /= tlsFiles
	}
	strangers := min(maxStrangers, s.amqp/8)
	s.strangers, s.open = max(1, strangers/o.Shards), max(1, s.amqp-2*strangers)
	s.open = min(s.open, cmp.Or(o.MaxConnections, s.open))
	return s
}
