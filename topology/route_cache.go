package topology

import (
	"github.com/cespare/xxhash/v2"

	"github.com/warrenmq/warren/frame"
)

const (
	cacheSets, cacheWays = 4096, 4
	// maxCachedQueues bounds the cache's memory. A wider route is remembered only while it is the latest.
	maxCachedQueues = 64
)

// routeCache remembers where routes lead. A route gets only a tag when it is first seen, and an
// entry if it comes again, so keys that never repeat cost one look at a small table.
type routeCache struct {
	tags    [cacheSets][cacheWays]uint16
	entries [cacheSets][cacheWays]*Routing
	misses  uint
}

// slot returns the place for a route, which may hold another or nothing, or nil if the route is new.
func (c *routeCache) slot(route frame.Route, delayed bool) **Routing {
	hash := xxhash.Sum64(route)
	if delayed {
		hash = ^hash
	}
	set, tag := hash%cacheSets, uint16(hash>>48)|1
	victim := c.misses % cacheWays
	for way, t := range &c.tags[set] {
		if t == tag {
			return &c.entries[set][way]
		}
		if t == 0 {
			victim = uint(way)
		}
	}
	c.tags[set][victim] = tag
	c.misses++
	return nil
}

// keep copies a routing into a slot.
func keep(slot **Routing, found *Routing) {
	if *slot == nil {
		*slot = new(Routing)
	}
	kept := *slot
	kept.Queues, kept.route = append(kept.Queues[:0], found.Queues...), append(kept.route[:0], found.route...)
	kept.Internal, kept.version, kept.delayed = found.Internal, found.version, found.delayed
}
