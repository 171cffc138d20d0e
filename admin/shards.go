package admin

import "time"

type shardView struct {
	Index           int     `json:"index"`
	Busy            float64 `json:"busy_seconds"`
	Uptime          float64 `json:"uptime_seconds"`
	Connections     int64   `json:"connections"`
	Queues          int64   `json:"queues"`
	RingDepth       int     `json:"ring_depth"`
	Batches         uint64  `json:"batches"`
	BatchedMessages uint64  `json:"batched_messages"`
	Syncs           uint64  `json:"syncs"`
	SyncTime        float64 `json:"sync_seconds"`
}

func listShards(r *request) error {
	var views []shardView
	for i, l := range r.Cores.Totals().Loads {
		views = append(views, shardView{
			Index: i, Busy: l.Busy.Seconds(), Uptime: time.Since(r.started).Seconds(), Connections: l.Connections, Queues: l.Queues,
			RingDepth: l.RingDepth, Batches: l.Batches, BatchedMessages: l.BatchedMessages, Syncs: l.Syncs, SyncTime: l.SyncTime.Seconds(),
		})
	}
	return r.answer(views)
}
