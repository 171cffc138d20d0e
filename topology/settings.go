package topology

import (
	"math"
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame"
)

// Unlimited is the value of a length, a count or a duration that is not set.
const Unlimited = math.MaxInt64

// QueueType chooses among the rules of RabbitMQ's queue types. The code behind them is the same.
type QueueType string

// The queue types.
const (
	Classic QueueType = "classic"
	Quorum  QueueType = "quorum"
)

// Overflow is what a full queue does with another message.
type Overflow string

// The overflow modes.
const (
	DropHead         Overflow = "drop-head"
	RejectPublish    Overflow = "reject-publish"
	RejectPublishDLX Overflow = "reject-publish-dlx"
)

// Locator chooses a new queue's shard.
type Locator uint8

// The locators.
const (
	ByName Locator = iota
	ClientLocal
	Balanced
	Random
)

// Settings are what a queue's arguments and policies mean. They are immutable.
type Settings struct {
	Type                QueueType
	MessageTTL, Expires time.Duration
	MaxLength, MaxBytes int64
	Overflow            Overflow
	MaxPriority         uint8
	// DeliveryLimit is how often a message may be returned.
	DeliveryLimit int64
	// DeadLetter is nil if dead messages are dropped.
	DeadLetter *dlx.Target
	// AtLeastOnce holds a dead letter until its targets have taken it.
	AtLeastOnce  bool
	SingleActive bool
	Lazy         bool
	Locator      Locator
	// ConsumerTimeout replaces the broker's acknowledgement timeout, unless it is 0.
	ConsumerTimeout time.Duration

	// The policies that apply, or nil, and their definitions merged.
	Policy, OperatorPolicy *Policy
	PolicyDefinition       frame.Table
}

// CountsDeliveries reports whether a redelivery carries x-delivery-count.
func (s *Settings) CountsDeliveries() bool { return s.Type == Quorum || s.DeliveryLimit != Unlimited }

const defaultQuorumDeliveryLimit = 20

func parseSettings(kind QueueType, args frame.Table) Settings {
	text := func(name string) string { return string(args.Get(name).Data) }
	count := func(name string) int64 {
		if n, ok := args.Get(name).Int(); ok && n >= 0 {
			return n
		}
		return Unlimited
	}
	duration := func(name string) time.Duration {
		if ms := count(name); ms < Unlimited/int64(2*time.Millisecond) {
			return time.Duration(ms) * time.Millisecond
		}
		return Unlimited
	}

	s := Settings{
		Type:          kind,
		MessageTTL:    duration(argMessageTTL),
		Expires:       duration(argExpires),
		MaxLength:     count(argMaxLength),
		MaxBytes:      count(argMaxLengthBytes),
		Overflow:      DropHead,
		DeliveryLimit: count(argDeliveryLimit),
		SingleActive:  args.Get(argSingleActive).True(),
		Lazy:          text(argQueueMode) == "lazy",
		Locator:       parseLocator(text(argLeaderLocator), text(argMasterLocator)),
	}
	if timeout := duration(argConsumerTimeout); timeout != Unlimited {
		s.ConsumerTimeout = timeout
	}
	if priority, ok := args.Get(argMaxPriority).Int(); ok {
		s.MaxPriority = max(1, uint8(priority)) // RabbitMQ gives even 0 two levels
	}
	if mode := Overflow(text(argOverflow)); mode == RejectPublish || mode == RejectPublishDLX && s.Type == Classic {
		s.Overflow = mode
	}
	if args.Get(argDeadLetterExchange).Present() {
		s.DeadLetter = &dlx.Target{
			Exchange: text(argDeadLetterExchange),
			Key:      text(argDeadLetterKey),
			HasKey:   args.Get(argDeadLetterKey).Present(),
		}
		s.AtLeastOnce = text(argDeadLetterStrategy) == "at-least-once" && s.Overflow == RejectPublish
	}
	if _, ok := args.Get(argDeliveryLimit).Int(); !ok && s.Type == Quorum {
		s.DeliveryLimit = defaultQuorumDeliveryLimit
	}
	return s
}

// parseLocator returns the first of the names that is a locator.
func parseLocator(names ...string) Locator {
	for _, name := range names {
		switch name {
		case "client-local":
			return ClientLocal
		case "balanced", "min-masters", "least-leaders":
			return Balanced
		case "random":
			return Random
		}
	}
	return ByName
}
