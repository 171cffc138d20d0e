package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// ExchangeType is the rule by which an exchange routes.
type ExchangeType string

// The exchange types.
const (
	Direct         ExchangeType = "direct"
	Fanout         ExchangeType = "fanout"
	Topic          ExchangeType = "topic"
	Headers        ExchangeType = "headers"
	ConsistentHash ExchangeType = "x-consistent-hash"
	// Delayed holds a message for as long as its header says, and then routes it as one of the others.
	Delayed ExchangeType = "x-delayed-message"
)

// ExchangeTypes returns them all.
func ExchangeTypes() []ExchangeType {
	return []ExchangeType{Direct, Fanout, Topic, Headers, ConsistentHash, Delayed}
}

const argAlternateExchange = "alternate-exchange"

// Exchange is an exchange's definition and, in a Snapshot, its bindings. It is immutable.
type Exchange struct {
	Name                          string
	Type                          ExchangeType
	Durable, AutoDelete, Internal bool
	Arguments                     frame.Table
	// Policy is the one that applies to it, or nil. It is set by DeclareExchange.
	Policy *Policy

	// DelayLine is where the messages of a Delayed exchange wait. It is set by DeclareExchange.
	DelayLine *Queue

	rule      ExchangeType // never Delayed
	alternate frame.Value
	hashOn    hashInput
	byKey     hamt.Map[bindingSet]
	byHeader  headersIndex // if its rule is Headers
	patterns  *topicNode   // the same sets by the words of their keys, if its rule is Topic
}

// NewExchange returns the exchange that a declare describes.
func NewExchange(m *frame.ExchangeDeclare) Exchange {
	return Exchange{
		Name: CleanName(m.Exchange), Type: ExchangeType(m.Type),
		Durable: m.Durable, AutoDelete: m.AutoDelete, Internal: m.Internal, Arguments: m.Arguments,
	}
}

// Bindings yields the bindings from x, in no order.
func (x *Exchange) Bindings() iter.Seq[*Binding] {
	return func(yield func(*Binding) bool) {
		for set := range x.byKey.Values() {
			for b := range set.Values() {
				if !yield(b) {
					return
				}
			}
		}
	}
}

func builtinExchanges() []*Exchange {
	return []*Exchange{
		{Name: "", Type: Direct, Durable: true},
		{Name: "amq.direct", Type: Direct, Durable: true},
		{Name: "amq.fanout", Type: Fanout, Durable: true},
		{Name: "amq.topic", Type: Topic, Durable: true},
		{Name: "amq.headers", Type: Headers, Durable: true},
		{Name: "amq.match", Type: Headers, Durable: true},
		{Name: "amq.rabbitmq.trace", Type: Topic, Durable: true, Internal: true},
	}
}

func checkNotDefault(name string) *frame.Error {
	if name == "" {
		return frame.Errorf(frame.AccessRefused, "operation not permitted on the default exchange")
	}
	return nil
}

// CheckExchange answers a passive declare.
func (v *Vhost) CheckExchange(name string) *frame.Error {
	if v.Snapshot().exchanges.Get(name) == nil {
		return v.ExchangeResource(name).NotFound()
	}
	return checkNotDefault(name)
}

// DeclareExchange creates x, or checks that the exchange of its name is equivalent.
func (v *Vhost) DeclareExchange(x Exchange) *frame.Error { return v.declareExchange(x, 0) }

func (v *Vhost) declareExchange(x Exchange, delayLineID uint64) *frame.Error {
	if !slices.Contains(ExchangeTypes(), x.Type) {
		return frame.Errorf(frame.PreconditionFailed, "unknown exchange type '%s'", x.Type)
	}
	if err := checkNotDefault(x.Name); err != nil {
		return err
	}
	r := v.ExchangeResource(x.Name)
	return v.change(func(s *edit) *frame.Error {
		if current := s.exchanges.Get(x.Name); current != nil {
			return current.checkEquivalent(r, &x)
		}
		if s.exchanges.Len() >= MaxExchanges {
			return r.overLimit(MaxExchanges, "exchanges")
		}
		if err := cmp.Or(r.CheckUnreserved(), x.parseArguments(r)); err != nil {
			return err
		}
		if x.applyPolicies(s.policies); x.Type == Delayed {
			x.DelayLine = v.newDelayLine(&x, delayLineID)
		}
		s.addExchange(&x)
		return nil
	})
}

func (x *Exchange) parseArguments(r Resource) (err *frame.Error) {
	if err := checkExchangeName(r, argAlternateExchange, x.Arguments.Get(argAlternateExchange)); err != nil {
		return err
	}
	if x.rule, err = x.parseRule(); x.rule == ConsistentHash {
		x.hashOn, err = parseHashInput(x.Arguments)
	}
	return err
}

func (x *Exchange) checkEquivalent(r Resource, received *Exchange) *frame.Error {
	return cmp.Or(
		checkSame(r, "type", received.Type, x.Type),
		checkSame(r, "durable", received.Durable, x.Durable),
		checkSame(r, "auto_delete", received.AutoDelete, x.AutoDelete),
		checkSame(r, "internal", received.Internal, x.Internal),
		checkSameArgument(r, argAlternateExchange, received.Arguments.Get(argAlternateExchange), x.Arguments.Get(argAlternateExchange)),
	)
}

// DeleteExchange removes an exchange, if it exists, with the bindings from and to it.
func (v *Vhost) DeleteExchange(name string, ifUnused bool) *frame.Error {
	r := v.ExchangeResource(name)
	if r.reserved() {
		return frame.Errorf(frame.AccessRefused, "deletion of system %s not allowed", r)
	}
	if err := checkNotDefault(name); err != nil {
		return err
	}
	return v.change(func(s *edit) *frame.Error {
		x := s.exchanges.Get(name)
		if x == nil {
			return nil
		}
		if ifUnused && x.byKey.Len() > 0 {
			return frame.Errorf(frame.PreconditionFailed, "%s in use", r)
		}
		for b := range x.Bindings() {
			s.removeInbound(b)
		}
		s.removeExchange(x)
		s.unbindAll(Destination{Name: name, Exchange: true})
		return nil
	})
}
