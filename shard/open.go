package shard

import (
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

// Open restores what a data directory holds into a new topology and into shards that do not run
// yet. It fills in the options' Shards and Restore. The store must be closed after the shards have stopped.
func Open(fs store.FS, options store.Options, definitions *topology.Topology, shards []*Shard) (*store.Store, error) {
	var queues []*topology.Queue
	options.Shards = len(shards)
	options.Restore = func(values [][]byte) (_ map[uint64]int, err error) {
		var orphans []error
		// No connection is declaring them, so the shards take turns at being the local one.
		queues, orphans, err = definitions.Restore(values, func(q *topology.Queue) int {
			return shards[q.ID%uint64(len(shards))].Place(q)
		})
		for _, orphan := range orphans {
			options.Log.Warn("leaving out a stored definition", "error", orphan)
		}
		return Placement(queues), err
	}
	data, err := store.Open(fs, options)
	if err != nil {
		return nil, err
	}
	definitions.Attach(data.Definitions)
	definitions.Orphaned = func(line *topology.Queue) { shards[line.Shard].addOrphan(line) }

	byID := make(map[uint64]*topology.Queue, len(queues))
	for _, q := range queues {
		byID[q.ID] = q
	}
	for _, s := range shards {
		var pages []*store.Page
		s.Disk, pages = data.Attach(s.Index, s.runJob)
		s.host.Disk, s.host.Now = s.Disk, s.clock.Now()
		for _, p := range pages {
			s.Queue(byID[p.First.Queue]).Restore(p)
		}
	}
	for _, q := range queues {
		shards[q.Shard].Queue(q) // starts x-expires
	}
	return data, nil
}

// Placement returns the queues' shards by their ids.
func Placement(queues []*topology.Queue) map[uint64]int {
	shards := make(map[uint64]int, len(queues))
	for _, q := range queues {
		shards[q.ID] = q.Shard
	}
	return shards
}

func (s *Shard) runJob(work, done func()) {
	s.link.Disk(work, func() {
		s.Refresh()
		s.diskNews = true
		done()
	})
}
