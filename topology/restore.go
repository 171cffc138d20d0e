package topology

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/warrenmq/warren/frame"
)

// Restore declares what a journal has kept, before the topology has one or is in use. It returns the
// queues and delay lines, on the shards that place chooses, as it will for later delay lines.
// After a repair, some definitions may lack one that they rest on; those are left out, for good,
// and returned as orphans.
func (t *Topology) Restore(values [][]byte, place func(*Queue) int) (queues []*Queue, orphans []error, _ error) {
	t.place = place
	for _, value := range values {
		if len(value) < 2 || len(value) < 2+int(value[1]) {
			return nil, nil, errors.New("a stored definition is cut short")
		}
		kind, vhost, rest := key(value[0]), string(value[2:][:value[1]]), value[2+int(value[1]):]
		var refusal *frame.Error
		if kind < keyExchange {
			refusal = t.restoreFields(kind, vhost, rest)
		} else {
			var q *Queue
			if q, refusal = t.restoreMethod(vhost, rest); q != nil {
				queues = append(queues, q)
			}
		}
		if refusal != nil && refusal.Code == frame.NotFound {
			orphans = append(orphans, refusal)
		} else if refusal != nil {
			return nil, nil, fmt.Errorf("cannot restore a stored definition: %w", refusal)
		}
	}
	return queues, orphans, nil
}

// restoredVhost makes a vhost whose own definition has been lost, so that its queues are not.
func (t *Topology) restoredVhost(name string) (_ *Vhost, err *frame.Error) {
	if t.Vhost(name) == nil {
		_, err = t.PutVhost(name, VhostInfo{})
		t.amends.keepFields(keyVhost, name, "", new(VhostInfo).fields())
	}
	return t.Vhost(name), err
}

// dropOrphan keeps a definition that could not be restored from coming back when a name is used again.
func (t *Topology) dropOrphan(refusal *frame.Error, kind key, vhost, name string) {
	if refusal != nil {
		t.amends.forget(kind, vhost, name)
	}
}

func (t *Topology) restoreBinding(v *Vhost, b Binding) *frame.Error {
	err := b.prepare()
	if err == nil {
		err = v.Bind(b, 0)
	}
	t.dropOrphan(err, keyBinding, v.Name, b.id)
	return err
}

func (t *Topology) restoreFields(kind key, vhost string, f frame.Table) (err *frame.Error) {
	if !f.Check() {
		return invalid("its fields are malformed")
	}
	text := func(name string) string { return string(f.Get(name).Data) }
	var tags []string
	for tag := range f.Get("tags").Array().All() {
		tags = append(tags, string(tag.Data))
	}
	switch kind {
	case keySeeded:
		err = t.change(func(e *directoryEdit) *frame.Error {
			e.seeded = true
			return nil
		})
	case keyVhost:
		_, err = t.PutVhost(vhost, VhostInfo{text("description"), tags, QueueType(text("queue-type"))})
	case keyUser:
		_, err = t.PutUser(User{Name: text("name"), Credential: Credential{Hashing(text("hashing")), f.Get("hash").Data}, Tags: tags})
	case keyPermission:
		_, err = t.PutPermission(Permission{User: text("user"), Vhost: vhost, Configure: text("configure"), Write: text("write"), Read: text("read")})
		t.dropOrphan(err, kind, vhost, text("user"))
	case keyTopicPermission:
		p := TopicPermission{User: text("user"), Vhost: vhost, Exchange: text("exchange"), Write: text("write"), Read: text("read")}
		_, err = t.PutTopicPermission(p)
		t.dropOrphan(err, kind, vhost, p.key())
	case keyPolicy:
		p := Policy{Name: text("name"), Pattern: text("pattern"), ApplyTo: text("apply-to")}
		p.Definition, p.Operator = f.Get("definition").Table(), f.Get("operator").True()
		p.Priority, _ = f.Get("priority").Int()
		var v *Vhost
		if v, err = t.restoredVhost(vhost); err == nil {
			_, err = v.PutPolicy(p)
		}
	default:
		err = invalid("its kind %d is unknown", kind)
	}
	return err
}

func (t *Topology) restoreMethod(vhost string, value []byte) (*Queue, *frame.Error) {
	if len(value) < 8 {
		return nil, invalid("it is cut short")
	}
	id := binary.BigEndian.Uint64(value)
	method, err := frame.ParseMethod(value[8:])
	if err != nil {
		return nil, err
	}
	v, err := t.restoredVhost(vhost)
	if err != nil {
		return nil, err
	}
	t.lastID.Store(max(id, t.lastID.Load()))
	switch m := method.(type) {
	case *frame.ExchangeDeclare:
		if err := v.declareExchange(NewExchange(m), id); err != nil {
			return nil, err
		}
		return v.Snapshot().Exchange(CleanName(m.Exchange)).DelayLine, nil
	case *frame.QueueDeclare:
		// Its arguments name its type if that is not classic, whatever the vhost's default has become.
		q := &Queue{Name: m.Queue, Durable: true, AutoDelete: m.AutoDelete, Arguments: m.Arguments, ID: id}
		return v.DeclareQueue(q, t.place)
	case *frame.QueueBind:
		return nil, t.restoreBinding(v, QueueBinding(m))
	case *frame.ExchangeBind:
		return nil, t.restoreBinding(v, ExchangeBinding(m))
	}
	return nil, invalid("method %#x defines nothing", frame.ID(method))
}
