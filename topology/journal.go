package topology

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/warrenmq/warren/frame"
)

// Journal keeps the durable definitions, as values under keys. Restore needs them in order of their keys.
type Journal interface {
	// Record takes the effects of one change, in the order of the changes. It must not block.
	Record([]Entry)
}

// Entry sets a key, or removes it if the value is nil.
type Entry = struct {
	Key   string
	Value []byte
}

// The first bytes of the keys. Bindings come last, so that their ends exist when they are restored.
const (
	keyExchange = "1"
	keyQueue    = "2"
	keyBinding  = "3"
)

// edit is one change to a vhost: its next snapshot, and what the journal must be told.
type edit struct {
	Snapshot
	vhost   *Vhost
	entries []Entry
}

func (e *edit) key(kind, name string) string {
	return kind + string(frame.AppendShortString(nil, e.vhost.Name)) + name
}

// keep journals a definition as the method that makes it:
//
//	vhost:shortstr  queue id:8  method frame
func (e *edit) keep(kind, name string, id uint64, m frame.Method) {
	value := binary.BigEndian.AppendUint64(frame.AppendShortString(nil, e.vhost.Name), id)
	e.entries = append(e.entries, Entry{e.key(kind, name), frame.AppendMethod(value, 0, m)})
}

func (e *edit) forget(kind, name string) {
	e.entries = append(e.entries, Entry{Key: e.key(kind, name)})
}

func (e *edit) addExchange(x *Exchange) {
	if e.exchanges = e.exchanges.With(x.Name, x); x.Durable {
		e.keep(keyExchange, x.Name, 0, &frame.ExchangeDeclare{
			Exchange: x.Name, Type: string(x.Type), Durable: true, AutoDelete: x.AutoDelete, Internal: x.Internal, Arguments: x.Arguments,
		})
	}
}

func (e *edit) removeExchange(x *Exchange) {
	if e.exchanges = e.exchanges.Without(x.Name); x.Durable {
		e.forget(keyExchange, x.Name)
	}
}

func (e *edit) addQueue(q *Queue) {
	if e.queues = e.queues.With(q.Name, q); q.Durable {
		e.keep(keyQueue, q.Name, q.ID, &frame.QueueDeclare{Queue: q.Name, Durable: true, AutoDelete: q.AutoDelete, Arguments: q.Arguments})
	}
}

func (e *edit) removeQueue(q *Queue) {
	if e.queues = e.queues.Without(q.Name); q.Durable {
		e.forget(keyQueue, q.Name)
	}
}

func (e *edit) addInbound(b *Binding) {
	to := b.Destination.id()
	e.inbound = e.inbound.With(to, e.inbound.Get(to).With(b.id, b))
	e.bindings++
	switch name := b.Destination.Name; {
	case !b.durable:
	case b.Destination.Exchange:
		e.keep(keyBinding, b.id, 0, &frame.ExchangeBind{Destination: name, Source: b.Source, RoutingKey: b.Key, Arguments: b.Arguments})
	default:
		e.keep(keyBinding, b.id, 0, &frame.QueueBind{Queue: name, Exchange: b.Source, RoutingKey: b.Key, Arguments: b.Arguments})
	}
}

func (e *edit) removeInbound(b *Binding) {
	to := b.Destination.id()
	e.inbound = putSet(e.inbound, to, e.inbound.Get(to).Without(b.id))
	if e.bindings--; b.durable {
		e.forget(keyBinding, b.id)
	}
}

// Restore declares what a journal has kept, before the topology has one or is in use. It returns the
// queues, on the shards that place chooses, and the bindings that it had to leave out for lack of an end.
func (t *Topology) Restore(values [][]byte, place func(*Queue) int) (queues []*Queue, orphans []error, _ error) {
	for _, value := range values {
		vhost, id, method, err := t.parseEntry(value)
		if err != nil {
			return nil, nil, fmt.Errorf("cannot read a stored definition: %w", err)
		}
		var refusal *frame.Error
		switch m := method.(type) {
		case *frame.ExchangeDeclare:
			refusal = vhost.DeclareExchange(NewExchange(m))
		case *frame.QueueDeclare:
			q := &Queue{Name: m.Queue, Durable: true, AutoDelete: m.AutoDelete, Arguments: m.Arguments, ID: id}
			_, refusal = vhost.DeclareQueue(q, place)
			queues = append(queues, q)
			t.lastID.Store(max(id, t.lastID.Load()))
		case *frame.QueueBind:
			refusal = vhost.Bind(QueueBinding(m), 0)
		case *frame.ExchangeBind:
			refusal = vhost.Bind(ExchangeBinding(m), 0)
		default:
			refusal = frame.Errorf(frame.CommandInvalid, "method %#x defines nothing", frame.ID(m))
		}
		if refusal != nil && refusal.Code == frame.NotFound {
			orphans = append(orphans, refusal)
		} else if refusal != nil {
			return nil, nil, fmt.Errorf("cannot restore a stored definition: %w", refusal)
		}
	}
	return queues, orphans, nil
}

func (t *Topology) parseEntry(value []byte) (_ *Vhost, id uint64, _ frame.Method, _ error) {
	if len(value) == 0 || len(value) < 1+int(value[0])+8 {
		return nil, 0, nil, errors.New("it is cut short")
	}
	name, rest := string(value[1:][:value[0]]), value[1+int(value[0]):]
	vhost := t.Vhost(name)
	if vhost == nil {
		return nil, 0, nil, fmt.Errorf("there is no vhost %q", name)
	}
	f, _, err := frame.Next(rest[8:], len(rest))
	if err != nil {
		return nil, 0, nil, err
	}
	m, err := frame.ParseMethod(f.Payload)
	if err != nil {
		return nil, 0, nil, err
	}
	return vhost, binary.BigEndian.Uint64(rest), m, nil
}
