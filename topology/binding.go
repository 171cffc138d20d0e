package topology

import (
	"cmp"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// Destination is the queue or the exchange at the far end of a binding.
type Destination struct {
	Name     string
	Exchange bool
}

func (d Destination) id() string {
	if d.Exchange {
		return "x" + d.Name
	}
	return "q" + d.Name
}

// Binding leads from an exchange to a destination. All four fields make up its identity.
type Binding struct {
	Source      string
	Destination Destination
	Key         string
	Arguments   frame.Table

	id      string
	durable bool        // both ends are
	queue   *Queue      // the destination, unless that is an exchange
	headers headersRule // if the source's type is Headers
	weight  float64     // if it is ConsistentHash
}

// QueueBinding returns the binding that a method describes.
func QueueBinding(m *frame.QueueBind) Binding {
	return Binding{Source: CleanName(m.Exchange), Destination: Destination{Name: CleanName(m.Queue)}, Key: m.RoutingKey, Arguments: m.Arguments}
}

// ExchangeBinding returns the binding that a method describes.
func ExchangeBinding(m *frame.ExchangeBind) Binding {
	to := Destination{Name: CleanName(m.Destination), Exchange: true}
	return Binding{Source: CleanName(m.Source), Destination: to, Key: m.RoutingKey, Arguments: m.Arguments}
}

// bindingSet holds bindings by id.
type bindingSet = hamt.Map[*Binding]

// prepare checks b's ends and works out its identity.
func (b *Binding) prepare() *frame.Error {
	if b.Destination.Exchange {
		if err := checkNotDefault(b.Destination.Name); err != nil {
			return err
		}
	}
	b.Arguments, _ = new(frame.Sorter).Sort(b.Arguments)
	id := frame.AppendShortString([]byte(frame.AppendRoute(nil, b.Source, b.Key)), b.Destination.Name)
	b.id = b.Destination.id()[:1] + string(id) + string(b.Arguments)
	return checkNotDefault(b.Source)
}

// Bind adds b, if it is not there yet, on behalf of a connection.
func (v *Vhost) Bind(b Binding, connection uint64) *frame.Error {
	if err := b.prepare(); err != nil {
		return err
	}
	return v.change(func(s *edit) *frame.Error {
		source := s.exchanges.Get(b.Source)
		if source == nil {
			return v.ExchangeResource(b.Source).NotFound()
		}
		if err := cmp.Or(v.findDestination(s, &b, connection), b.compile(source.rule)); err != nil {
			return err
		}
		if source.byKey.Get(b.Key).Get(b.id) != nil {
			return nil
		}
		if s.bindings >= MaxBindings {
			return v.ExchangeResource(b.Source).overLimit(MaxBindings, "bindings")
		}
		s.exchanges = s.exchanges.With(b.Source, source.with(&b))
		b.durable = b.durable && source.Durable
		s.addInbound(&b)
		return nil
	})
}

func (v *Vhost) findDestination(s *edit, b *Binding, connection uint64) (err *frame.Error) {
	name := b.Destination.Name
	if !b.Destination.Exchange {
		b.queue, err = v.findQueue(&s.Snapshot, name, connection)
		b.durable = err == nil && b.queue.Durable
		return err
	}
	x := s.exchanges.Get(name)
	if x == nil {
		return v.ExchangeResource(name).NotFound()
	}
	b.durable = x.Durable
	return nil
}

func (b *Binding) compile(source ExchangeType) (err *frame.Error) {
	switch source {
	case Headers:
		b.headers, err = parseHeadersRule(b.Arguments)
	case ConsistentHash:
		b.weight, err = parseWeight(b.Key)
	case Direct, Fanout, Topic, Delayed:
	}
	return err
}

// Unbind removes b, if it is there, on behalf of a connection.
func (v *Vhost) Unbind(b Binding, connection uint64) *frame.Error {
	if err := b.prepare(); err != nil {
		return err
	}
	return v.change(func(s *edit) *frame.Error {
		found := s.inbound.Get(b.Destination.id()).Get(b.id)
		if found == nil {
			return nil
		}
		if err := v.findDestination(s, &b, connection); err != nil {
			return err
		}
		if s.unbind(found) {
			s.unbindAll(Destination{Name: b.Source, Exchange: true})
		}
		return nil
	})
}

// unbind removes a binding that exists, and reports whether its source was auto-deleted with it.
func (s *edit) unbind(b *Binding) (sourceGone bool) {
	s.removeInbound(b)
	source := s.exchanges.Get(b.Source).without(b)
	if source.AutoDelete && source.byKey.Len() == 0 {
		s.removeExchange(source)
		return true
	}
	s.exchanges = s.exchanges.With(b.Source, source)
	return false
}

// unbindAll removes the bindings to a destination that has gone, and so on
// for every auto-delete exchange that goes with them.
func (s *edit) unbindAll(first Destination) {
	for gone := []Destination{first}; len(gone) > 0; gone = gone[1:] {
		for b := range s.inbound.Get(gone[0].id()).Values() {
			if s.unbind(b) {
				gone = append(gone, Destination{Name: b.Source, Exchange: true})
			}
		}
	}
}

func (x *Exchange) with(b *Binding) *Exchange {
	next := x.withSet(b.Key, x.byKey.Get(b.Key).With(b.id, b))
	if x.rule == Headers {
		next.byHeader.add(b)
	}
	return next
}

func (x *Exchange) without(b *Binding) *Exchange {
	next := x.withSet(b.Key, x.byKey.Get(b.Key).Without(b.id))
	if x.rule == Headers {
		next.byHeader.remove(b)
	}
	return next
}

// withSet returns a copy of x in which set holds the bindings of that key.
func (x *Exchange) withSet(key string, set bindingSet) *Exchange {
	next := *x
	next.byKey = putSet(x.byKey, key, set)
	if x.rule == Topic {
		next.patterns = x.patterns.with(topicWords(key), set)
	}
	return &next
}

func putSet(sets hamt.Map[bindingSet], key string, set bindingSet) hamt.Map[bindingSet] {
	if set.Len() == 0 {
		return sets.Without(key)
	}
	return sets.With(key, set)
}
