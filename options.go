package warren

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"runtime"
	"time"
)

// MaxShards is the most shards that a broker can have.
const MaxShards = 256

// Options configure a broker. The zero value is one on a free loopback port that logs nothing.
type Options struct {
	// AMQP is the address to listen on. Port 0 picks a free port. The default is "127.0.0.1:0".
	AMQP string
	// HTTP is the address of the HTTP port. If it is empty, there is none.
	HTTP string
	// Shards is the number of cores to spread queues and connections over. The default is
	// half of GOMAXPROCS, which leaves the rest to the program around the broker.
	Shards int
	// Pin gives each shard a thread that is bound to one processor. It needs Linux.
	Pin bool
	// Logger receives the broker's log.
	Logger *slog.Logger
	// HandshakeTimeout is how long a connection has to log in and open a vhost. The default is 10 s.
	HandshakeTimeout time.Duration
	// AckTimeout is how long a delivery may stay unacknowledged before its channel is closed.
	// The default is 30 minutes; a queue's x-consumer-timeout replaces it.
	AckTimeout time.Duration
}

func (o Options) withDefaults() (Options, error) {
	if o.Shards < 0 || o.Shards > MaxShards {
		return o, fmt.Errorf("cannot run %d shards: the range is 1 to %d", o.Shards, MaxShards)
	}
	if o.HandshakeTimeout < 0 || o.AckTimeout < 0 {
		return o, errors.New("a timeout cannot be negative")
	}
	const century = 100 * 365 * 24 * time.Hour // as good as none, and safe to add to the time
	o.AMQP = cmp.Or(o.AMQP, "127.0.0.1:0")
	o.Shards = cmp.Or(o.Shards, min(max(1, runtime.GOMAXPROCS(0)/2), MaxShards))
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	o.HandshakeTimeout = min(cmp.Or(o.HandshakeTimeout, 10*time.Second), century)
	o.AckTimeout = min(cmp.Or(o.AckTimeout, 30*time.Minute), century)
	return o, nil
}
