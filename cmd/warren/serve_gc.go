package main

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// gcPercent is a third of Go's default. The heap is mostly messages, which cost nothing to scan.
	gcPercent = 33
	// gcHeadroom is the least growth between collections. A small heap would otherwise be
	// collected a dozen times as the first load fills the free lists, and each holds up the shards.
	gcHeadroom = 32 << 20
	// minHeap is what Go takes any smaller heap for.
	minHeap = 4 << 20
)

// paceGC sets the collector's target, and does so again after each collection.
func paceGC(struct{}) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	debug.SetGCPercent(max(gcPercent, int(100*gcHeadroom/max(live[0].Value.Uint64(), minHeap))))
	runtime.AddCleanup(new(*int), paceGC, struct{}{})
}
