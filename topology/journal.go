package topology

import (
	"encoding/binary"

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

// key is the first byte of an entry's key and of its value. Each kind follows those that it rests on.
type key byte

const (
	keySeeded key = 1 + iota
	keyVhost
	keyUser
	keyPermission
	keyTopicPermission
	keyPolicy
	keyExchange
	keyQueue
	keyBinding
)

// entries are what the journal must be told of one change. A key and a value both start with
//
//	kind:1  vhost:shortstr
//
// The key goes on with a name. The value goes on with a field table or, from keyExchange
// on, with the id of a queue or a delay line in 8 bytes and the payload of the method that makes the definition.
type entries []Entry

func entryPrefix(kind key, vhost string) []byte {
	return frame.AppendShortString([]byte{byte(kind)}, vhost)
}

func (e *entries) keepFields(kind key, vhost, name string, fields frame.Table) {
	prefix := entryPrefix(kind, vhost)
	*e = append(*e, Entry{string(prefix) + name, append(prefix, fields...)})
}

func (e *entries) forget(kind key, vhost, name string) {
	*e = append(*e, Entry{Key: string(entryPrefix(kind, vhost)) + name})
}

// Attach has j told of each change to what is durable, starting with what Restore had to
// leave out or make up. The topology must not be in use yet.
func (t *Topology) Attach(j Journal) {
	t.journal = j
	t.record(t.amends)
	t.amends = nil
}

func (t *Topology) record(e entries) {
	if t.journal != nil && len(e) > 0 {
		t.journal.Record(e)
	}
}

func withTags(t frame.Table, tags []string) frame.Table {
	var list frame.Array
	for _, tag := range tags {
		list = list.With(frame.String(tag))
	}
	return t.With("tags", list.Value())
}

func (i *VhostInfo) fields() frame.Table {
	return withTags(nil, i.Tags).WithString("description", i.Description).WithString("queue-type", string(i.DefaultQueueType))
}

func (u *User) fields() frame.Table {
	return withTags(nil, u.Tags).WithString("name", u.Name).WithString("hashing", string(u.Hashing)).WithString("hash", string(u.Hash))
}

func (p *Permission) fields() frame.Table {
	return frame.Table{}.WithString("user", p.User).WithString("configure", p.Configure).WithString("write", p.Write).WithString("read", p.Read)
}

func (p *TopicPermission) fields() frame.Table {
	return frame.Table{}.WithString("user", p.User).WithString("exchange", p.Exchange).WithString("write", p.Write).WithString("read", p.Read)
}

func (p *Policy) fields() frame.Table {
	return frame.Table{}.WithString("name", p.Name).WithString("pattern", p.Pattern).WithString("apply-to", p.ApplyTo).
		With("priority", frame.Int(p.Priority)).With("definition", p.Definition.Value()).With("operator", frame.Bool(p.Operator))
}

// edit is one change to a vhost: its next snapshot, and what the journal must be told.
type edit struct {
	Snapshot
	entries
	vhost   string
	orphans []*Queue
}

func (e *edit) keep(kind key, name string, id uint64, m frame.Method) {
	encoded := frame.AppendMethod(nil, 0, m)
	e.keepFields(kind, e.vhost, name, append(binary.BigEndian.AppendUint64(nil, id), encoded[frame.PrefixSize:len(encoded)-1]...))
}

func (e *edit) addExchange(x *Exchange) {
	var id uint64
	if x.DelayLine != nil {
		id, e.delayLines = x.DelayLine.ID, e.delayLines+1
	}
	if e.exchanges = e.exchanges.With(x.Name, x); x.Durable {
		e.keep(keyExchange, x.Name, id, &frame.ExchangeDeclare{
			Exchange: x.Name, Type: string(x.Type), Durable: true, AutoDelete: x.AutoDelete, Internal: x.Internal, Arguments: x.Arguments,
		})
	}
}

func (e *edit) removeExchange(x *Exchange) {
	if x.DelayLine != nil {
		e.orphans, e.delayLines = append(e.orphans, x.DelayLine), e.delayLines-1
	}
	if e.exchanges = e.exchanges.Without(x.Name); x.Durable {
		e.forget(keyExchange, e.vhost, x.Name)
	}
}

func (e *edit) addQueue(q *Queue) {
	if e.queues = e.queues.With(q.Name, q); q.Durable {
		e.keep(keyQueue, q.Name, q.ID, &frame.QueueDeclare{Queue: q.Name, Durable: true, AutoDelete: q.AutoDelete, Arguments: q.Arguments})
	}
}

func (e *edit) removeQueue(q *Queue) {
	if e.queues = e.queues.Without(q.Name); q.Durable {
		e.forget(keyQueue, e.vhost, q.Name)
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
		e.forget(keyBinding, e.vhost, b.id)
	}
}
