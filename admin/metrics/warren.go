package metrics

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/warrenmq/warren/admin"
	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/shard/queue"
)

// warren sends what RabbitMQ has no name for.
func (f family) warren(s *admin.Snapshot) {
	f.gauge("message_memory_bytes", "Memory that queued messages take", s.Queues.Memory)
	f.gauge("message_memory_budget_bytes", "Memory past which messages are only on disk", s.MemoryBudget)
	f.gauge("delayed_messages", "Messages that wait in delayed exchanges", s.Queues.Delayed)
	f.counter("delayed_messages_dropped", "Delayed messages that no queue took when they came due", s.Queues.DelayedLost)
	f.counter("connection_moves", "Connections that have moved to another core", s.Sessions.Moves)
	for reason := range queue.Reasons {
		f.counter("dead_letters", "Messages that died", s.Queues.Traffic[queue.Died(reason)].Total, "reason", reason.String())
		for loss := range queue.Losses {
			f.counter("dead_letters_dropped", "Messages that died and had nowhere to go", s.Queues.Lost[reason][loss],
				"reason", reason.String(), "cause", loss.String())
		}
	}
	for i := range s.Loads {
		f.shard(&s.Loads[i], "shard", strconv.Itoa(i))
	}
}

func (f family) shard(l *core.Load, label ...string) {
	busy := f.describe("shard_busy_seconds_total", "Time spent on work; its rate is the busy share", label)
	f.out <- prometheus.MustNewConstMetric(busy, prometheus.CounterValue, l.Busy.Seconds())
	f.gauge("shard_connections", "Connections on the shard's core", l.Connections, label...)
	f.gauge("shard_queues", "Queues on the shard", l.Queues, label...)
	f.gauge("shard_ring_depth", "Entries that wait in the rings to the shard", int64(l.RingDepth), label...)
	f.summary("shard_batch_messages", "Messages in each batch that reached the shard", l.Batches, float64(l.BatchedMessages), label...)
	f.summary("shard_sync_seconds", "Time of each sync of the shard's log", l.Syncs, l.SyncTime.Seconds(), label...)
}
