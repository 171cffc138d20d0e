package warren

import (
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/warrenmq/warren/netpoll"
)

const (
	// The reserve is for the runtime and the listeners, and on each shard for its poller, its log, and the pages on their way.
	reservedFiles, reservedPerShard = 32, 28
	// httpFiles is what an HTTP connection takes while it has a request that uses AMQP.
	httpFiles = 3

	// What clients can take before they have proved anything.
	maxHandshakes, maxStrangers = 1024, 16384
	maxHTTPConnections          = 1024
)

// shares divide the process's descriptors, so that no port can take those of the store or of another.
type shares struct {
	amqp       int // descriptors of all AMQP connections
	open       int // descriptors of those that have opened a vhost
	strangers  int // connections on each shard that have yet to
	handshakes int // connections on each port with TLS that have yet to finish that
	http       int // connections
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
	s.http = max(1, min(maxHTTPConnections, free/8/httpFiles))
	s.handshakes = max(1, min(maxHandshakes, free/8/max(1, len(secure))))
	s.amqp = free - s.http*httpFiles - s.handshakes*len(secure)
	each := netpoll.Files(slices.ContainsFunc(secure, func(l Listener) bool { return l.Protocol == AMQP }))
	strangers := min(maxStrangers, s.amqp/8/each)
	s.strangers, s.open = max(1, strangers/o.Shards), max(each, s.amqp-2*strangers*each)
	return s
}
