// Package differential sends the same random operations to two brokers and compares all that
// clients see: replies, errors with their texts, deliveries, returns, confirms and counts.
//
//	PEER_URL=amqp://guest:guest@localhost/ go test ./conformance/differential -seeds 200 -parallel 4
//
// The subject is an embedded Warren with four shards, or the broker at AMQP_URL. The peer is
// the broker at PEER_URL, or an embedded Warren with one shard. Naming one RabbitMQ in both
// variables checks the test itself, since any difference is then a race that it failed to avoid.
// A failure shows its seed and a shortened sequence, in which B2 is channel 2 of connection B.
//
// The brokers run in lockstep. After each operation the test makes a round trip through its
// channel, then through every queue and every consuming channel until nothing changes. Brokers
// that still disagree are asked again for a while, so only a lasting difference counts.
//
// # Normalised
//
//   - Generated queue names, timestamps in headers, and the order of a table's fields.
//   - Within one operation, the order across channels and across consumers. Delivery tags are
//     dealt out again to match. Each consumer's own order is compared.
//   - The multiple and requeue flags of a confirm, which are the broker's choice.
//   - A quorum queue's consumer count, in which RabbitMQ includes unsettled gets.
//
// # Not generated
//
// Because the outcome depends on the clock:
//
//   - TTLs other than 0 and an hour, and 0 with quorum queues, where it means a millisecond.
//   - An expiration of 0 with a priority: RabbitMQ notices late when such a message jumps to the head.
//
// Because RabbitMQ's processes would race:
//
//   - Two ways into one queue at once. Each work queue has its own dead-letter queue, which gets
//     nothing else and may lead back to it. No channel takes from both.
//   - One ack, nack or recover that covers several consumers of a queue, and a multiple ack up to
//     a tag that was dealt out again.
//   - A channel-wide prefetch over several queues, or together with a requeue.
//   - A transaction that mixes publishes with acks, holds two acks, or holds two publishes while
//     dead letters can loop.
//   - Closing a connection that uses one queue on several channels.
//   - On quorum queues: reject-publish, at-least-once dead-lettering, and two consumers on one channel.
//
// Because RabbitMQ's answer is an accident of how it is built:
//
//   - Consumers of equal priority on a quorum queue or within one channel-wide prefetch. Their
//     turns change when they run out of room.
//   - Displacing a quorum queue's single active consumer, which stays paused if its successor leaves.
//   - A BCC key that equals another routing key, which is then taken out of x-death in its place.
//   - Rejecting several messages of a priority queue at once, which dead-letters them by level.
//   - A dead letter's return to the quorum queue that it died in, where it shows a delivery
//     count that the next requeue resets.
//   - Declaring a deleted queue again while its deliveries are unsettled, which can crash
//     RabbitMQ's queue.
//   - Setting a channel-wide prefetch after an unsettled get or an uncommitted ack, which RabbitMQ miscounts.
//   - Committing a publish whose queue has gone, for which RabbitMQ closes the connection.
//
// For other reasons:
//
//   - Consistent-hash exchanges, direct reply-to and generated consumer tags, where each broker
//     makes choices of its own.
//   - What Warren accepts on purpose and RabbitMQ refuses, such as x-delivery-limit on a classic queue.
package differential
