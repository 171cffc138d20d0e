// Package conformance checks from the outside that a broker behaves as RabbitMQ 4.2 does.
//
// Every case runs against embedded Warrens of one and of four shards, or against the broker
// that AMQP_URL names:
//
//	go test ./conformance
//	AMQP_URL=amqp://guest:guest@127.0.0.1:5672/%2F go test -count=1 ./conformance
//
// That broker needs default settings, the user guest and, if it is RabbitMQ, the consistent
// hash exchange plugin. The cases use names of their own and delete what they declare. Those
// in which Warren differs on purpose call warrenOnly, and RabbitMQ skips them.
//
// Cases in which time must pass give an embedded Warren a manual clock, and sleep for any other broker.
//
// A list of messages is written as their bodies with spaces between, and a star marks a
// redelivery: "a* b" is a, flagged as redelivered, and then b.
package conformance
