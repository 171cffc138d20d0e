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
	queue   *Queue      // the destination, unless that is an exchange
	headers headersRule // if the source's type is Headers
	weight  float64     // if it is ConsistentHash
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
	return v.change(func(s *Snapshot) *frame.Error {
		source := s.exchanges.Get(b.Source)
		if source == nil {
			return v.ExchangeResource(b.Source).NotFound()
		}
		if err := cmp.Or(v.findDestination(s, &b, connection), b.compile(source.Type)); err != nil {
			return err
		}
		set := source.byKey.Get(b.Key)
		if set.Get(b.id) != nil {
			return nil
		}
		if s.bindings >= MaxBindings {
			return v.ExchangeResource(b.Source).overLimit(MaxBindings, "bindings")
		}
		s.exchanges = s.exchanges.With(b.Source, source.withSet(b.Key, set.With(b.id, &b)))
		to := b.Destination.id()
		s.inbound = s.inbound.With(to, s.inbound.Get(to).With(b.id, &b))
		s.bindings++
		return nil
	})
}

func (v *Vhost) findDestination(s *Snapshot, b *Binding, connection uint64) (err *frame.Error) {
	switch name := b.Destination.Name; {
	case !b.Destination.Exchange:
		b.queue, err = v.findQueue(s, name, connection)
	case s.exchanges.Get(name) == nil:
		err = v.ExchangeResource(name).NotFound()
	}
	return err
}

func (b *Binding) compile(source ExchangeType) (err *frame.Error) {
	switch source {
	case Headers:
		b.headers, err = parseHeadersRule(b.Arguments)
	case ConsistentHash:
		b.weight, err = parseWeight(b.Key)
	case Direct, Fanout, Topic:
	}
	return err
}

// Unbind removes b, if it is there, on behalf of a connection.
func (v *Vhost) Unbind(b Binding, connection uint64) *frame.Error {
	if err := b.prepare(); err != nil {
		return err
	}
	return v.change(func(s *Snapshot) *frame.Error {
		if err := v.findDestination(s, &b, connection); err != nil && err.Code != frame.NotFound {
			return err
		}
		if s.inbound.Get(b.Destination.id()).Get(b.id) != nil && s.unbind(&b) {
			s.unbindAll(Destination{Name: b.Source, Exchange: true})
		}
		return nil
	})
}

// unbind removes a binding that exists, and reports whether its source was auto-deleted with it.
func (s *Snapshot) unbind(b *Binding) (sourceGone bool) {
	s.removeInbound(b)
	source := s.exchanges.Get(b.Source)
	source = source.withSet(b.Key, source.byKey.Get(b.Key).Without(b.id))
	if source.AutoDelete && source.byKey.Len() == 0 {
		s.exchanges = s.exchanges.Without(b.Source)
		return true
	}
	s.exchanges = s.exchanges.With(b.Source, source)
	return false
}

// unbindAll removes the bindings to a destination that has gone, and so on
// for every auto-delete exchange that goes with them.
func (s *Snapshot) unbindAll(first Destination) {
	for gone := []Destination{first}; len(gone) > 0; gone = gone[1:] {
		for b := range s.inbound.Get(gone[0].id()).Values() {
			if s.unbind(b) {
				gone = append(gone, Destination{Name: b.Source, Exchange: true})
			}
		}
	}
}

func (s *Snapshot) removeInbound(b *Binding) {
	to := b.Destination.id()
	s.inbound = putSet(s.inbound, to, s.inbound.Get(to).Without(b.id))
	s.bindings--
}

// withSet returns a copy of x in which set holds the bindings of that key.
func (x *Exchange) withSet(key string, set bindingSet) *Exchange {
	next := *x
	next.byKey = putSet(x.byKey, key, set)
	if x.Type == Topic {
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
