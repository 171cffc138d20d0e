package session

import (
	"cmp"
	"crypto/rand"
	"encoding/base64"
	"strings"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

const randomNameSize = 22

// randomName returns a name that nobody can guess.
func randomName(prefix string) string {
	var id [16]byte
	_, _ = rand.Read(id[:]) // documented never to fail
	return prefix + base64.RawURLEncoding.EncodeToString(id[:])
}

// queueName resolves the empty name, which stands for the channel's last declared queue.
func (ch *channel) queueName(name string) (string, *frame.Error) {
	if name != "" {
		return name, nil
	}
	if ch.lastQueue == "" {
		return "", frame.Errorf(frame.NotFound, "no previously declared queue")
	}
	return ch.lastQueue, nil
}

// findQueue returns a queue for reading.
func (ch *channel) findQueue(name string) (*topology.Queue, *frame.Error) {
	name, err := ch.queueName(name)
	if err == nil {
		err = ch.session.access.CheckQueue(topology.Read, name)
	}
	if err != nil {
		return nil, err
	}
	return ch.session.access.Vhost.FindQueue(name, ch.session.id)
}

func (ch *channel) queueDeclare(m *frame.QueueDeclare) *frame.Error {
	if strings.HasPrefix(m.Queue, topology.ReplyTo) {
		return ch.declareReplyTo(m)
	}
	definition, created, err := ch.define(m)
	if err != nil {
		return err
	}
	if ch.lastQueue = definition.Name; !m.Passive {
		ch.session.host.totals.QueuesDeclared++
	}
	ok := &frame.QueueDeclareOk{Queue: definition.Name}
	if created {
		return ch.declared(nil, m.NoWait, ok)
	}
	ch.ask(m, definition, func(_ *shard.Shard, q *queue.Queue) *frame.Error {
		q.Use()
		ok.Messages, ok.Consumers = uint32(q.Len()), uint32(q.Consumers())
		return nil
	}, func() { _ = ch.declared(nil, m.NoWait, ok) })
	return nil
}

// define finds or creates the queue that a declare names.
func (ch *channel) define(m *frame.QueueDeclare) (_ *topology.Queue, created bool, err *frame.Error) {
	s, name := ch.session, topology.CleanName(m.Queue)
	switch {
	case m.Passive:
		definition, err := s.access.Vhost.FindQueue(name, s.id)
		return definition, false, err
	case name == "":
		name, err = randomName("amq.gen-"), topology.CheckServerNamed(m.Arguments)
	default:
		err = s.access.Vhost.QueueResource(name).CheckUnreserved()
	}
	if err = cmp.Or(err, s.access.CheckDeclareQueue(name, m.Arguments)); err != nil {
		return nil, false, err
	}
	wanted := &topology.Queue{Name: name, Durable: m.Durable, AutoDelete: m.AutoDelete, Arguments: m.Arguments}
	if m.Exclusive {
		wanted.Owner = s.id
	}
	definition, err := s.declare(wanted)
	return definition, definition == wanted, err
}

// declare adds a queue to the vhost, unless it has one of that name.
func (s *Session) declare(wanted *topology.Queue) (*topology.Queue, *frame.Error) {
	definition, err := s.access.Vhost.DeclareQueue(wanted, s.host.shard.Place)
	if definition == wanted {
		if wanted.Owner != 0 {
			s.own(wanted)
		}
		// Nothing waits for this; it starts x-expires.
		s.sender.Call(wanted.Shard, func(at *shard.Shard) { at.Queue(wanted) })
	}
	return definition, err
}

// changeQueueBinding binds or unbinds a queue. With no name and no key, both are the last declared queue's name.
func (ch *channel) changeQueueBinding(m *frame.QueueBind, change bindingChange, ok frame.Method) *frame.Error {
	name, err := ch.queueName(m.Queue)
	if err != nil {
		return err
	}
	if m.Queue == "" && m.RoutingKey == "" {
		m.RoutingKey = name
	}
	m.Queue = name
	return ch.changeBinding(topology.QueueBinding(m), change, m.NoWait, ok)
}

func (ch *channel) queueBind(m *frame.QueueBind) *frame.Error {
	return ch.changeQueueBinding(m, ch.session.access.Vhost.Bind, &frame.QueueBindOk{})
}

func (ch *channel) queueUnbind(m *frame.QueueUnbind) *frame.Error {
	binding := &frame.QueueBind{Queue: m.Queue, Exchange: m.Exchange, RoutingKey: m.RoutingKey, Arguments: m.Arguments}
	return ch.changeQueueBinding(binding, ch.session.access.Vhost.Unbind, &frame.QueueUnbindOk{})
}

func (ch *channel) queuePurge(m *frame.QueuePurge) *frame.Error {
	definition, err := ch.findQueue(m.Queue)
	if err != nil {
		return err
	}
	ok := &frame.QueuePurgeOk{}
	ch.ask(m, definition, func(_ *shard.Shard, q *queue.Queue) *frame.Error {
		ok.Messages = uint32(q.Purge())
		return nil
	}, func() { ch.replyUnless(m.NoWait, ok) })
	return nil
}

func (ch *channel) queueDelete(m *frame.QueueDelete) *frame.Error {
	name, err := ch.queueName(m.Queue)
	if err != nil {
		return err
	}
	ok, name := &frame.QueueDeleteOk{}, topology.CleanName(name)
	if err := ch.session.access.CheckQueue(topology.Configure, name); err != nil {
		return err
	}
	definition, err := ch.session.access.Vhost.FindQueue(name, ch.session.id)
	if definition == nil {
		return ch.declared(nil, m.NoWait, ok)
	}
	if err != nil {
		return err
	}
	ch.ask(m, definition, func(at *shard.Shard, q *queue.Queue) *frame.Error {
		if err := q.CheckDelete(m.IfUnused, m.IfEmpty); err != nil {
			return err
		}
		ok.Messages = uint32(at.Delete(q))
		return nil
	}, func() { _ = ch.declared(nil, m.NoWait, ok) })
	return nil
}
