package bench

import (
	"cmp"
	"time"

	"github.com/warrenmq/warren/frame"
)

// Exchange is the type of the exchange that a workload publishes to.
type Exchange string

// The exchange types. Fanout gives every queue a copy; the others route a message to one queue.
const (
	Default Exchange = ""
	Direct  Exchange = "direct"
	Fanout  Exchange = "fanout"
	Topic   Exchange = "topic"
	Headers Exchange = "headers"
	// Delayed routes as Direct does, once the time in a message's x-delay header has passed.
	Delayed Exchange = "x-delayed-message"
)

// Writes says how much a client puts into one system call.
type Writes string

// The sizes of a write. Unless writes are Batched, each ack also has its own.
const (
	Batched    Writes = ""
	PerMessage Writes = "message"
	PerFrame   Writes = "frame"
)

// Workload describes a load. Every publisher and consumer has a connection of its own, and
// every queue is durable and classic unless QueueArguments says otherwise.
type Workload struct {
	Name string
	// About is one line on what a preset does.
	About string
	// Pattern is what the clients do. The fields below describe a Stream; see Pattern for the others.
	Pattern Pattern

	// Publishers are spread over the queues, or if there are fewer, the queues over them.
	Publishers int
	// Consumers is the number on each queue. With none, messages are counted in their queues.
	Consumers int
	Queues    int
	// QueueArguments go to the queues that consumers read.
	QueueArguments frame.Table
	Exchange       Exchange
	// Bindings is the number of keys, patterns or sets of headers that lead to each queue, used in turn.
	Bindings int
	// Keys is the number of routing keys for each queue of a Topic, or 0 for four to a binding.
	Keys int
	// TTL, if set, holds each message in a delay queue until it is dead-lettered to its consumers' queue.
	// A Delayed exchange holds the message itself.
	TTL time.Duration
	// MixedTTL gives each message a time of its own, from 1 ms to TTL.
	MixedTTL bool

	// Size is the size of a body in bytes, at least MinSize.
	Size int
	// Headers is the number of headers on each message.
	Headers int
	// Priorities is the number of priority levels, used in turn, or 0 for plain queues.
	Priorities int
	Persistent bool
	// Properties sets every property of the basic class.
	Properties bool
	// Channels is the number that each publisher uses in turn, or 0 for one.
	Channels int
	Writes   Writes

	// Rate is the messages a second of all publishers together, or 0 for as many as possible.
	Rate int
	// Window is how many messages a publisher may be ahead of its slowest queue's consumers, or 0 for any.
	Window int
	// Confirms is how many messages a publisher may have unconfirmed, or 0 to go without confirms.
	Confirms int
	// Commit is the number of messages in each transaction, or 0 to go without transactions.
	Commit int
	// AckEvery is how many deliveries each ack settles, or 0 for auto-ack.
	AckEvery int
	// ShuffleAcks acks each AckEvery deliveries one by one, out of order.
	ShuffleAcks bool
	// Retries is how often each message is refused before it is acked. It is nacked and requeued,
	// or with a RetryTTL, rejected to a queue that dead-letters it back after that time.
	Retries  int
	RetryTTL time.Duration
	// Get makes consumers poll with basic.get.
	Get bool
	// Prefetch limits each consumer that acks, unless it is 0.
	Prefetch int
	// Spin keeps the generator awake between messages, so that latency leaves out its wake-up.
	Spin bool

	// Duration and Messages end publishing, whichever is reached first. One of them may be 0.
	Duration time.Duration
	Messages int
	// Backlog publishes everything before any consumer starts, and measures the two apart.
	Backlog bool

	// Neighbours run meanwhile, on connections and queues of their own and for the same Duration.
	// They are checked, but not measured.
	Neighbours []Workload
	// Purge is the number of messages in another queue that is purged a quarter into the Duration.
	// Publishing goes on until at least half of the Duration after the broker has answered.
	Purge int
}

// copies is the number of queues that each message reaches.
func (w Workload) copies() int {
	if w.Exchange == Fanout {
		return w.Queues
	}
	return 1
}

// targets is the number of places that a message can be addressed to.
func (w Workload) targets() int { return w.Queues / w.copies() }

func (w Workload) levels() int { return max(w.Priorities, 1) }

func (w Workload) channels() int { return max(w.Channels, 1) }

func (w Workload) bindings() int { return max(w.Bindings, 1) }

// keys is the number of routes that lead to each target.
func (w Workload) keys() int {
	if w.Exchange == Topic {
		return cmp.Or(w.Keys, w.bindings()*keysPerPattern)
	}
	return w.bindings()
}

// delayQueues reports whether a queue in front of each consumers' queue holds messages for the TTL.
func (w Workload) delayQueues() bool { return w.TTL > 0 && w.Exchange != Delayed }

// hold is the time for which the broker must keep each message. Mixed TTLs are in the stamps instead.
func (w Workload) hold() time.Duration {
	hold := time.Duration(w.Retries) * w.RetryTTL
	if !w.MixedTTL {
		hold += w.TTL
	}
	return hold
}

// ordered reports whether the broker owes each stream in order.
func (w Workload) ordered() bool { return !w.MixedTTL && w.Exchange != Delayed && w.Retries == 0 }

// confirmWindow is how many messages may be unconfirmed or uncommitted, or 0 if none is ever either.
func (w Workload) confirmWindow() int { return max(w.Confirms, w.Commit) }

// quota is the number of messages that a publisher is to send.
func (w Workload) quota(publisher int) uint64 {
	if w.Messages == 0 {
		return maxSequence
	}
	return uint64((w.Messages + w.Publishers - 1 - publisher) / w.Publishers)
}
