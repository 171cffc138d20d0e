package bench

import (
	"errors"
	"fmt"
	"math"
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
)

// Workload describes a load. Every publisher and consumer has a connection of its own, and
// every queue is durable and classic unless QueueArguments says otherwise.
type Workload struct {
	Name string
	// About is one line on what a preset does.
	About string

	// Publishers are spread over the queues, or if there are fewer, the queues over them.
	Publishers int
	// Consumers is the number on each queue. With none, messages are counted in their queues.
	Consumers int
	Queues    int
	// QueueArguments go to the queues that consumers read.
	QueueArguments frame.Table
	Exchange       Exchange
	// Bindings is the number of keys (Direct) or patterns (Topic) of each queue, used in turn.
	Bindings int
	// TTL, if set, holds each message in a delay queue until it is dead-lettered to its consumers' queue.
	TTL time.Duration

	// Size is the size of a body in bytes, at least MinSize.
	Size int
	// Headers is the number of headers on each message.
	Headers int
	// Priorities is the number of priority levels, used in turn, or 0 for plain queues.
	Priorities int
	Persistent bool

	// Rate is the messages a second of all publishers together, or 0 for as many as possible.
	Rate int
	// Window is how many messages a publisher may be ahead of its slowest queue's consumers, or 0 for any.
	Window int
	// Confirms is how many messages a publisher may have unconfirmed, or 0 to go without confirms.
	Confirms int
	// AckEvery is how many deliveries each ack settles, or 0 for auto-ack.
	AckEvery int
	// Prefetch limits each consumer that acks, unless it is 0.
	Prefetch int
	// Spin keeps the generator awake between messages, so that latency leaves out its wake-up.
	Spin bool

	// Duration and Messages end publishing, whichever is reached first. One of them may be 0.
	Duration time.Duration
	Messages int
	// Backlog publishes everything before any consumer starts, and measures the two apart.
	Backlog bool
}

const (
	maxSize        = 512 << 20
	maxConnections = math.MaxUint16 // one address has no more ports
	maxHeaders     = 100            // they fit the smallest frame
	maxBindings    = 1 << 20
	maxEncoded     = 2 << 30 // bytes of messages that all publishers keep ready
)

// Validate returns the first reason why w cannot run.
func (w Workload) Validate() error {
	for _, f := range []struct {
		name             string
		value, low, high int
	}{
		{"publishers", w.Publishers, 1, maxConnections},
		{"consumers", w.Consumers, 0, maxConnections},
		{"queues", w.Queues, 1, maxConnections},
		{"bindings", w.Bindings, 0, maxBindings},
		{"size", w.Size, MinSize, maxSize},
		{"headers", w.Headers, 0, maxHeaders},
		{"priorities", w.Priorities, 0, math.MaxUint8},
		{"rate", w.Rate, 0, math.MaxInt32},
		{"window", w.Window, 0, math.MaxInt32},
		{"confirms", w.Confirms, 0, math.MaxInt32},
		{"ack-every", w.AckEvery, 0, math.MaxInt32},
		{"prefetch", w.Prefetch, 0, math.MaxUint16},
		{"messages", w.Messages, 0, maxSequence},
	} {
		if f.value < f.low || f.value > f.high {
			return fmt.Errorf("%s must be from %d to %d, not %d", f.name, f.low, f.high, f.value)
		}
	}
	return w.conflict()
}

func (w Workload) conflict() error {
	keyed := w.Exchange == Direct || w.Exchange == Topic
	switch {
	case !keyed && w.Exchange != Default && w.Exchange != Fanout:
		return fmt.Errorf("exchange must be default, direct, fanout or topic, not %q", w.Exchange)
	case !keyed && w.Bindings > 1:
		return errors.New("several bindings need a direct or topic exchange")
	case w.Duration < 0 || w.Duration == 0 && w.Messages == 0:
		return errors.New("a positive duration or number of messages is needed")
	case w.TTL < 0 || w.TTL%time.Millisecond != 0:
		return fmt.Errorf("ttl must be a positive number of whole milliseconds, not %v", w.TTL)
	case w.Prefetch > 0 && w.AckEvery > w.Prefetch:
		return fmt.Errorf("an ack every %d messages would never be sent with a prefetch of %d", w.AckEvery, w.Prefetch)
	case w.Consumers == 0 && (w.Backlog || w.TTL > 0):
		return errors.New("a backlog or a ttl needs consumers")
	case w.Confirms == 0 && (w.Backlog || w.Consumers == 0):
		return errors.New("publishing while nothing consumes needs confirms")
	case w.Publishers+w.Queues*w.Consumers > maxConnections:
		return fmt.Errorf("publishers and consumers need more than %d connections", maxConnections)
	case w.streams() > maxStreams:
		return fmt.Errorf("publishers, queues and priorities make more than %d sequences to check", maxStreams)
	case w.encodedSize() > maxEncoded:
		return errors.New("publishers, routing keys, priorities and size need more than 2 GiB of prepared messages")
	case !w.QueueArguments.Check():
		return errors.New("the queue arguments are malformed")
	}
	return nil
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

func (w Workload) bindings() int { return max(w.Bindings, 1) }

// keys is the number of routing keys that lead to each target.
func (w Workload) keys() int {
	if w.Exchange == Topic {
		return w.bindings() * keysPerPattern
	}
	return w.bindings()
}

func (w Workload) streams() int { return max(w.Publishers, w.targets()) * w.levels() }

func (w Workload) encodedSize() float64 {
	const framing, header = 100, 25 // roughly
	return float64(w.streams()) * float64(w.keys()) * float64(framing+header*w.Headers+w.Size)
}
