package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// declared answers a method that changes definitions, unless it failed.
func (ch *channel) declared(err *frame.Error, noWait bool, ok frame.Method) *frame.Error {
	if err == nil {
		ch.replyUnless(noWait, ok)
	}
	return err
}

func (ch *channel) exchangeDeclare(m *frame.ExchangeDeclare) *frame.Error {
	vhost, name := ch.session.vhost, topology.CleanName(m.Exchange)
	if m.Passive {
		return ch.declared(vhost.CheckExchange(name), m.NoWait, &frame.ExchangeDeclareOk{})
	}
	err := vhost.DeclareExchange(topology.Exchange{
		Name: name, Type: topology.ExchangeType(m.Type),
		Durable: m.Durable, AutoDelete: m.AutoDelete, Internal: m.Internal, Arguments: m.Arguments,
	})
	return ch.declared(err, m.NoWait, &frame.ExchangeDeclareOk{})
}

func (ch *channel) exchangeDelete(m *frame.ExchangeDelete) *frame.Error {
	err := ch.session.vhost.DeleteExchange(topology.CleanName(m.Exchange), m.IfUnused)
	return ch.declared(err, m.NoWait, &frame.ExchangeDeleteOk{})
}

func exchangeBinding(m *frame.ExchangeBind) topology.Binding {
	return topology.Binding{
		Source:      topology.CleanName(m.Source),
		Destination: topology.Destination{Name: topology.CleanName(m.Destination), Exchange: true},
		Key:         m.RoutingKey,
		Arguments:   m.Arguments,
	}
}

func (ch *channel) exchangeBind(m *frame.ExchangeBind) *frame.Error {
	s := ch.session
	return ch.declared(s.vhost.Bind(exchangeBinding(m), s.id), m.NoWait, &frame.ExchangeBindOk{})
}

func (ch *channel) exchangeUnbind(m *frame.ExchangeUnbind) *frame.Error {
	s := ch.session
	return ch.declared(s.vhost.Unbind(exchangeBinding((*frame.ExchangeBind)(m)), s.id), m.NoWait, &frame.ExchangeUnbindOk{})
}
