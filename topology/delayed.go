package topology

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

const argDelayedType = "x-delayed-type"

// parseRule returns the type by which an exchange routes, which for a delayed one is an argument.
func (x *Exchange) parseRule() (ExchangeType, *frame.Error) {
	if x.Type != Delayed {
		return x.Type, nil
	}
	arg := x.Arguments.Get(argDelayedType)
	if rule := ExchangeType(arg.Data); arg.Kind == frame.KindString && rule != Delayed && slices.Contains(ExchangeTypes(), rule) {
		return rule, nil
	}
	return "", invalid("Invalid argument, '%s' must be an existing exchange type", argDelayedType)
}

// newDelayLine returns the hidden queue in which an exchange's messages wait. An id of 0 asks for a new one.
func (v *Vhost) newDelayLine(x *Exchange, id uint64) *Queue {
	q := &Queue{Name: x.Name, Durable: x.Durable, DelayLine: true, Vhost: v, ID: id, Type: Classic}
	if id == 0 {
		q.ID = v.topology.NewID()
	}
	if q.applyPolicies(v.Snapshot().policies); v.topology.place != nil {
		q.Shard = v.topology.place(q)
	}
	return q
}
