package shard

import (
	"sync/atomic"

	"github.com/warrenmq/warren/topology"
)

// orphans are the delay lines whose exchanges have gone. That happens in the course of changes that
// know nothing of shards and hold the vhost's lock, so this is a stack that any goroutine can push to.
type orphans struct{ top atomic.Pointer[orphan] }

type orphan struct {
	line *topology.Queue
	next *orphan
}

func (s *Shard) addOrphan(line *topology.Queue) {
	o := &orphan{line, s.orphans.top.Load()}
	for !s.orphans.top.CompareAndSwap(o.next, o) {
		o.next = s.orphans.top.Load()
	}
	s.link.Wake()
}

func (o *orphans) any() bool { return o.top.Load() != nil }

func (s *Shard) deleteOrphans() {
	for o := s.orphans.top.Swap(nil); o != nil; o = o.next {
		if q := s.Queue(o.line); q != nil {
			s.Delete(q)
		}
	}
}
