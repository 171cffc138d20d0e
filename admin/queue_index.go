package admin

import (
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/warrenmq/warren/topology"
)

// listedQueue holds what a list is filtered and sorted by, so that only the queues on a page are read.
type listedQueue struct {
	vhost *topology.Vhost
	name  string
	queue *topology.Queue
}

func unlist(listed []listedQueue) []*topology.Queue {
	queues := make([]*topology.Queue, len(listed))
	for i, l := range listed {
		queues[i] = l.queue
	}
	return queues
}

// queueIndex remembers the last list of queues until their vhosts change or the collector runs.
// Gathering one misses the processor's cache twice for each queue, which is most of the cost of a page.
type queueIndex struct {
	mu   sync.Mutex
	last weak.Pointer[queueList]
}

type queueList struct {
	snapshots []*topology.Snapshot
	queues    []listedQueue
}

// list returns the vhosts' queues. The slice is shared, and only for reading.
func (x *queueIndex) list(vhosts []*topology.Vhost) []listedQueue {
	snapshots := make([]*topology.Snapshot, len(vhosts))
	for i, v := range vhosts {
		snapshots[i] = v.Snapshot()
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	l := x.last.Value()
	if l == nil || !slices.Equal(l.snapshots, snapshots) {
		l = &queueList{snapshots, gatherQueues(vhosts, snapshots)}
		x.last = weak.Make(l)
	}
	return l.queues
}

func gatherQueues(vhosts []*topology.Vhost, snapshots []*topology.Snapshot) (queues []listedQueue) {
	size := 0
	for i, s := range snapshots {
		queues = slices.Grow(queues, s.QueueCount())
		for name, q := range s.NamedQueues() {
			queues, size = append(queues, listedQueue{vhosts[i], name, q}), size+len(name)
		}
	}
	// Side by side, the names compare without further misses. In a pass of their own, theirs overlap.
	var names strings.Builder
	names.Grow(size)
	for i := range queues {
		names.WriteString(queues[i].name)
		queues[i].name = names.String()[names.Len()-len(queues[i].name):]
	}
	return queues
}
