package topology

import (
	"math"
	"slices"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// This file checks queue arguments, in RabbitMQ's order and with its texts.

const (
	argExpires            = "x-expires"
	argMessageTTL         = "x-message-ttl"
	argDeadLetterExchange = "x-dead-letter-exchange"
	argDeadLetterKey      = "x-dead-letter-routing-key"
	argDeadLetterStrategy = "x-dead-letter-strategy"
	argMaxLength          = "x-max-length"
	argMaxLengthBytes     = "x-max-length-bytes"
	argMaxPriority        = "x-max-priority"
	argOverflow           = "x-overflow"
	argQueueMode          = "x-queue-mode"
	argSingleActive       = "x-single-active-consumer"
	argQueueType          = "x-queue-type"
	argDeliveryLimit      = "x-delivery-limit"
	argMasterLocator      = "x-queue-master-locator"
	argLeaderLocator      = "x-queue-leader-locator"
	argConsumerTimeout    = "x-consumer-timeout"
)

// argument is a queue argument that is compared on redeclare.
type argument struct {
	name string
	// only is the one queue type that takes it, if not all do.
	only QueueType
	// check returns why a value is invalid, or "".
	check func(frame.Value) string
}

const stream QueueType = "stream"

func queueArguments() []argument {
	maxTTL := message.MaxTTL.Milliseconds()
	anything := func(frame.Value) string { return "" }
	count := integer(0, math.MaxInt64, "")
	return []argument{
		{argExpires, "", integer(1, maxTTL, "{value_too_large,%d}")},
		{argMessageTTL, "", integer(0, maxTTL, "{value_too_large,%d}")},
		{argDeadLetterExchange, "", anything},
		{argDeadLetterKey, "", routingKey},
		{argDeadLetterStrategy, Quorum, deadLetterStrategy},
		{argMaxLength, "", count},
		{argMaxLengthBytes, "", count},
		{"x-max-in-memory-length", Quorum, count},
		{"x-max-in-memory-bytes", Quorum, count},
		{argMaxPriority, Classic, integer(0, math.MaxUint8, "{max_value_exceeded,%d}")},
		{argOverflow, "", overflow},
		{argQueueMode, Classic, queueMode},
		{"x-queue-version", Classic, queueVersion},
		{argSingleActive, "", func(v frame.Value) string { return checkKind(v, frame.KindBool) }},
		{argQueueType, "", anything},
		{"x-quorum-initial-group-size", Quorum, integer(1, math.MaxInt64, "")},
		{argDeliveryLimit, "", anything},
		{argMasterLocator, Classic, anything},
		{argLeaderLocator, "", leaderLocator},
		{"x-max-age", stream, anything},
		{"x-stream-max-segment-size-bytes", stream, anything},
		{"x-initial-cluster-size", stream, anything},
	}
}

func (a *argument) appliesTo(t QueueType) bool { return a.only == "" || a.only == t }

func queueType(args frame.Table) QueueType {
	if v := args.Get(argQueueType); v.Present() {
		return QueueType(v.Data)
	}
	return Classic
}

// InvalidArgument returns the error for a bad argument value.
func (r Resource) InvalidArgument(name, reason string) *frame.Error {
	return frame.Errorf(frame.PreconditionFailed, "invalid arg '%s' for %s: %s", name, r, reason)
}

// ForeignArgument returns the error for an argument that only other queue types take.
func (r Resource) ForeignArgument(name string, t QueueType) *frame.Error {
	return frame.Errorf(frame.PreconditionFailed, "invalid arg '%s' for %s of queue type rabbit_%s_queue", name, r, t)
}

func (q *Queue) checkArguments() *frame.Error {
	args, r, kind := q.Arguments, q.Resource(), queueType(q.Arguments)
	if len(args) == 0 {
		return nil
	}
	exchange := args.Get(argDeadLetterExchange)
	if err := checkExchangeName(r, argDeadLetterExchange, exchange); err != nil {
		return err
	}
	if reason := checkQueueType(args.Get(argQueueType)); reason != "" {
		return r.InvalidArgument(argQueueType, reason)
	}
	known := queueArguments()
	for _, a := range known {
		value := args.Get(a.name)
		if !value.Present() || !a.appliesTo(kind) {
			continue
		}
		if reason := a.check(value); reason != "" {
			return r.InvalidArgument(a.name, reason)
		}
		if a.name == argDeadLetterKey && !exchange.Present() {
			return r.InvalidArgument(a.name, "routing_key_but_no_dlx_defined")
		}
	}
	for name := range args.All() {
		if slices.ContainsFunc(known, func(a argument) bool { return a.name == string(name) && !a.appliesTo(kind) }) {
			return r.ForeignArgument(string(name), kind)
		}
	}
	if kind == Quorum {
		return q.checkQuorumProperties()
	}
	return nil
}

func (q *Queue) checkQuorumProperties() *frame.Error {
	var property string
	switch {
	case q.AutoDelete:
		property = "auto-delete"
	case q.Owner != 0:
		property = "exclusive-owner"
	case !q.Durable:
		property = "non-durable"
	default:
		return nil
	}
	return frame.Errorf(frame.PreconditionFailed, "invalid property '%s' for %s", property, q.Resource())
}

// CheckServerNamed refuses the arguments of a queue type that needs a name from the client.
func CheckServerNamed(args frame.Table) *frame.Error {
	if queueType(args) == Quorum {
		return frame.Errorf(frame.PreconditionFailed, "Cannot declare a server-named queue for type rabbit_quorum_queue")
	}
	return nil
}

func (q *Queue) checkSameArguments(received frame.Table) *frame.Error {
	if string(received) == string(q.Arguments) {
		return nil
	}
	r, known := q.Resource(), queueArguments()
	if q.Type == Quorum {
		// It names a difference in dead-lettering first, and one in the TTL almost last.
		rank := map[string]int{
			argDeadLetterExchange: -1, argDeadLetterKey: -1, argDeadLetterStrategy: -1, argMessageTTL: 1, argLeaderLocator: 1,
		}
		slices.SortStableFunc(known, func(a, b argument) int { return rank[a.name] - rank[b.name] })
	}
	for _, a := range known {
		var err *frame.Error
		if a.name == argQueueType {
			err = checkSame(r, a.name, queueType(received), q.Type)
		} else if a.appliesTo(q.Type) {
			err = checkSameArgument(r, a.name, received.Get(a.name), q.Arguments.Get(a.name))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func checkExchangeName(r Resource, name string, v frame.Value) *frame.Error {
	if v.Present() && v.Kind != frame.KindString {
		return frame.Errorf(frame.PreconditionFailed, "invalid type '%s' for arg '%s' in %s", v.Kind, name, r)
	}
	if v.Present() && routingKey(v) != "" {
		return r.InvalidArgument(name, routingKey(v))
	}
	return nil
}
