package shard

import (
	"github.com/cespare/xxhash/v2"

	"github.com/warrenmq/warren/topology"
)

// Place chooses the shard of a queue that a connection on this core is declaring.
func (s *Shard) Place(q *topology.Queue) int {
	chosen, locator := s, q.Settings().Locator
	switch {
	case locator == topology.ClientLocal, locator == topology.ByName && q.Owner != 0:
	case locator == topology.Balanced:
		for _, peer := range s.peers {
			if peer.placed.Load() < chosen.placed.Load() {
				chosen = peer
			}
		}
	default:
		var seed uint64
		if locator == topology.Random {
			seed = q.ID
		}
		hash := xxhash.NewWithSeed(seed)
		_, _ = hash.WriteString(q.Vhost.Name + "\x00" + q.Name)
		chosen = s.peers[hash.Sum64()%uint64(len(s.peers))]
	}
	chosen.placed.Add(1)
	return chosen.Index
}
