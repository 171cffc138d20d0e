package topology

import (
	"bytes"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// Router finds the queues that a message goes to. It remembers recent routes and reuses its
// buffers, so it belongs to one goroutine. The zero value is ready.
type Router struct {
	latest *Routing
	fresh  Routing
	cache  routeCache

	snapshot  *Snapshot
	first     *Exchange // that the message names
	props     frame.Properties
	delayed   bool // the message asks for a delay
	rerouted  message.Parts
	keys      [][]byte
	field     []byte
	cacheable bool // nothing but the exchange and the key has mattered
	exchanges set[*Exchange]
	queues    set[*Queue]
	topic     topicMatcher
}

// Routing is where a message goes. It is valid until its Router's next call.
type Routing struct {
	// Queues holds each queue once, however many paths lead to it.
	Queues []*Queue
	// Missing and Internal describe the exchange that the message names.
	Missing, Internal bool

	version uint64 // of the snapshot in which it holds for every message of that route, or 0
	route   frame.Route
	delayed bool
}

func (r *Routing) holdsFor(s *Snapshot, route frame.Route, delayed bool) bool {
	return r != nil && r.version == s.version && r.delayed == delayed && bytes.Equal(r.route, route)
}

// Route routes a message by its key and, if it has the flag Copied, its CC and BCC keys.
func (r *Router) Route(s *Snapshot, m *message.Parts) *Routing {
	if r.delayed = s.delayLines > 0 && message.Delay(m.Properties) > 0; m.Flags&message.Copied != 0 {
		r.latest = r.search(s, m)
	} else if !r.latest.holdsFor(s, m.Route, r.delayed) {
		r.latest = r.lookup(s, m)
	}
	return r.latest
}

// RouteFrom is Route as if the message had been published to another exchange.
func (r *Router) RouteFrom(s *Snapshot, exchange string, m *message.Parts) *Routing {
	route := append(frame.AppendShortString(r.rerouted.Route[:0], exchange), m.Route[1+len(m.Route.Exchange()):]...)
	r.rerouted, r.rerouted.Route = *m, route
	return r.Route(s, &r.rerouted)
}

func (r *Router) lookup(s *Snapshot, m *message.Parts) *Routing {
	slot := r.cache.slot(m.Route, r.delayed)
	if slot != nil && (*slot).holdsFor(s, m.Route, r.delayed) {
		return *slot
	}
	found := r.search(s, m)
	if slot != nil && r.cacheable && len(found.Queues) <= maxCachedQueues {
		keep(slot, found)
	}
	return found
}

func (r *Router) search(s *Snapshot, m *message.Parts) *Routing {
	if name := m.Route.Exchange(); r.snapshot != s || r.first == nil || r.first.Name != string(name) {
		r.snapshot, r.first = s, s.exchanges.GetBytes(name)
	}
	first := r.first
	if first == nil {
		r.fresh, r.cacheable = Routing{Missing: true, route: r.fresh.route}, false
		return &r.fresh
	}
	r.props, r.cacheable = m.Properties, m.Flags&message.Copied == 0
	r.keys = append(r.keys[:0], m.Route.Key())
	if m.Flags&message.Copied != 0 {
		r.addKeys(m.Properties.Headers().Get(message.HeaderCC).Array())
		r.addKeys(m.BCC)
	}
	r.exchanges.reset()
	r.queues.reset()
	r.exchanges.add(first)
	for i := 0; i < len(r.exchanges.items); i++ {
		x := r.exchanges.items[i]
		if r.delayed && x.DelayLine != nil {
			r.queues.add(x.DelayLine)
		} else if !r.visit(x) && x.alternate.Present() {
			r.addExchange(s.exchanges.GetBytes(x.alternate.Data))
		}
	}
	r.fresh = Routing{Queues: r.queues.items, Internal: first.Internal, route: append(r.fresh.route[:0], m.Route...), delayed: r.delayed}
	if r.cacheable {
		r.fresh.version = s.version
	}
	return &r.fresh
}

func (r *Router) addKeys(keys frame.Array) {
	for key := range keys.All() {
		if key.Kind == frame.KindString {
			r.keys = append(r.keys, key.Data)
		}
	}
}

// visit follows the bindings of x that match, and reports whether any did.
func (r *Router) visit(x *Exchange) (matched bool) {
	switch x.rule {
	case Direct:
		for _, key := range r.keys {
			if x.Name != "" {
				matched = r.followAll(x.byKey.GetBytes(key)) || matched
			} else if q := r.snapshot.queues.GetBytes(key); q != nil {
				r.queues.add(q)
			}
		}
	case Fanout:
		for set := range x.byKey.Values() {
			matched = r.followAll(set)
		}
	case Topic:
		for _, key := range r.keys {
			for _, node := range r.topic.match(x.patterns, key) {
				matched = r.followAll(node.bindings) || matched
			}
		}
	case Headers:
		r.cacheable = false
		matched = r.visitHeaders(x)
	case ConsistentHash:
		r.cacheable = r.cacheable && !x.hashOn.byHeader && !x.hashOn.byProperty
		if b := x.pick(x.hashOn.of(r.keys[0], r.props)); b != nil {
			r.follow(b)
			matched = true
		}
	case Delayed:
	}
	return matched
}

func (r *Router) visitHeaders(x *Exchange) (matched bool) {
	headers := r.props.Headers()
	try := func(candidates bindingSet) {
		for b := range candidates.Values() {
			if b.headers.matches(headers) {
				r.follow(b)
				matched = true
			}
		}
	}
	if x.byHeader.bindings <= maxUnindexed {
		for set := range x.byKey.Values() { // Bindings would allocate
			try(set)
		}
		return matched
	}
	try(x.byHeader.sets.Get(unindexed))
	for name, value := range headers.All() {
		r.field = appendFieldKey(r.field[:0], name, value)
		try(x.byHeader.sets.GetBytes(r.field))
	}
	return matched
}

func (r *Router) followAll(set bindingSet) (matched bool) {
	for b := range set.Values() {
		r.follow(b)
	}
	return set.Len() > 0
}

func (r *Router) follow(b *Binding) {
	if b.queue != nil {
		r.queues.add(b.queue)
	} else {
		r.addExchange(r.snapshot.exchanges.Get(b.Destination.Name))
	}
}

func (r *Router) addExchange(x *Exchange) {
	if x != nil {
		r.exchanges.add(x)
	}
}
