package shard

import (
	"time"

	"github.com/warrenmq/warren/shard/queue"
)

// Load is how much work a shard has and has had.
type Load struct {
	// RingDepth is the entries that wait in its rings.
	RingDepth int
	// Batches counts those that brought it messages.
	Batches, BatchedMessages uint64
	// Syncs counts those of its log.
	Syncs    uint64
	SyncTime time.Duration
}

// Load returns the shard's load.
func (s *Shard) Load() Load {
	load := s.load
	for _, r := range s.in {
		load.RingDepth += r.Len()
	}
	load.Syncs, load.SyncTime = s.Disk.Syncs()
	return load
}

// Totals returns the counts of all the shard's queues.
func (s *Shard) Totals() queue.Totals { return s.host.Totals() }
