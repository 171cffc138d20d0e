package metrics

import (
	"runtime"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/warrenmq/warren/admin"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard/queue"
)

// The label by which RabbitMQ splits its global counters.
const protocol, amqp = "protocol", "amqp091"

// rabbitMQ sends all that RabbitMQ's overview dashboard asks for, beside the process's own.
func (f family) rabbitMQ(s *admin.Snapshot) {
	f.gauge("identity_info", "The node, which dashboards join on", 1,
		"rabbitmq_node", s.Node, "rabbitmq_cluster", s.Node, "rabbitmq_endpoint", "aggregated")
	f.gauge("build_info", "The version that clients are told, and the runtime's", 1,
		"rabbitmq_version", session.RabbitMQVersion, "erlang_version", runtime.Version(), "product_name", "Warren", "product_version", s.Version)
	f.gauge("erlang_uptime_seconds", "Time since the start", int64(s.Uptime.Seconds()))
	f.gauge("resident_memory_limit_bytes", "The memory that the process may use", s.MemoryLimit)
	f.gauge("disk_space_available_bytes", "Free space on the data directory's disk", s.DiskFree)
	f.gauge("disk_space_available_limit_bytes", "Free space below which publishers are blocked", s.DiskLimit)
	var alarm int64
	if s.DiskFree < s.DiskLimit {
		alarm = 1
	}
	f.gauge("alarms_free_disk_space_watermark", "1 while publishers are blocked for lack of disk space", alarm)

	f.objects(&s.Sessions, &s.Queues)
	f.messages(&s.Sessions, &s.Queues)
	f.sizes(&s.Sessions.Sizes)
}

func (f family) objects(s *session.Totals, q *queue.Totals) {
	f.gauge("connections", "Open connections", s.Connections)
	f.gauge("channels", "Open channels", s.Channels)
	f.gauge("queues", "Queues", q.Queues)
	f.gauge("consumers", "Consumers", q.Consumers)
	f.gauge("global_consumers", "Consumers", q.Consumers, protocol, amqp)
	f.gauge("global_publishers", "Open channels that have published", s.Publishers, protocol, amqp)
	f.gauge("queue_messages", "Messages that are ready or unacknowledged", q.Ready+q.Unacked)
	f.gauge("queue_messages_ready", "Messages that wait for a consumer", q.Ready)
	f.gauge("queue_messages_unacked", "Messages that wait for an acknowledgement", q.Unacked)

	f.counter("connections_opened", "Connections opened", s.ConnectionsOpened)
	f.counter("connections_closed", "Connections closed", s.ConnectionsOpened-s.Connections)
	f.counter("channels_opened", "Channels opened", s.ChannelsOpened)
	f.counter("channels_closed", "Channels closed", s.ChannelsOpened-s.Channels)
	f.counter("queues_declared", "Declares of queues, new or not", s.QueuesDeclared)
	f.counter("queues_created", "Queues created, or restored at the start", q.Created)
	f.counter("queues_deleted", "Queues deleted", q.Created-q.Queues)
}

func (f family) messages(s *session.Totals, q *queue.Totals) {
	count := func(name, help string, n int64) { f.counter("global_messages_"+name, help, n, protocol, amqp) }
	total := func(e queue.Event) int64 { return q.Traffic[e].Total }
	count("received", "Messages published", s.Published.Total)
	count("received_confirm", "Messages published in confirm mode", s.ToConfirm)
	count("confirmed", "Confirms sent", s.Confirmed.Total)
	count("routed", "Messages put in queues, once for each queue", total(queue.Published))
	count("unroutable_dropped", "Messages that had no queue and were dropped", s.Unroutable.Total-s.Returned)
	count("unroutable_returned", "Messages that had no queue and were returned", s.Returned)
	count("delivered", "Messages delivered in any way",
		total(queue.Delivered)+total(queue.DeliveredNoAck)+total(queue.Got)+total(queue.GotNoAck))
	count("delivered_consume_auto_ack", "Messages delivered to auto-ack consumers", total(queue.DeliveredNoAck))
	count("delivered_consume_manual_ack", "Messages delivered to consumers that acknowledge", total(queue.Delivered))
	count("delivered_get_auto_ack", "Messages taken by an auto-ack basic.get", total(queue.GotNoAck))
	count("delivered_get_manual_ack", "Messages taken by a basic.get that acknowledges", total(queue.Got))
	count("get_empty", "Gets that found no message", q.EmptyGets)
	count("redelivered", "Messages delivered again", total(queue.Redelivered))
	count("acknowledged", "Messages acknowledged", total(queue.Acked))
}

func (f family) sizes(s *session.Sizes) {
	bounds, buckets := session.SizeBounds(), make(map[float64]uint64)
	var count uint64
	for i, n := range s.Counts {
		if count += n; i < len(bounds) {
			buckets[float64(bounds[i])] = count
		}
	}
	description := f.describe("message_size_bytes", "Sizes of published bodies", []string{protocol, amqp})
	f.out <- prometheus.MustNewConstHistogram(description, count, float64(s.Bytes), buckets)
}
