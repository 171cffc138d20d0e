package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// declared answers a method that concerns definitions, unless it failed. The answer waits
// for any that are not synced yet, since even a redeclare says that they will last.
func (ch *channel) declared(err *frame.Error, noWait bool, ok frame.Method) *frame.Error {
	if err != nil {
		return err
	}
	if s := ch.session; s.host.shard.Disk.Unsynced() {
		if s.sender.Sync(); !noWait {
			ch.await(func() { ch.reply(ok) })
			return nil
		}
	}
	ch.replyUnless(noWait, ok)
	return nil
}

func (ch *channel) exchangeDeclare(m *frame.ExchangeDeclare) *frame.Error {
	vhost, x := ch.session.vhost, topology.NewExchange(m)
	if m.Passive {
		return ch.declared(vhost.CheckExchange(x.Name), m.NoWait, &frame.ExchangeDeclareOk{})
	}
	return ch.declared(vhost.DeclareExchange(x), m.NoWait, &frame.ExchangeDeclareOk{})
}

func (ch *channel) exchangeDelete(m *frame.ExchangeDelete) *frame.Error {
	err := ch.session.vhost.DeleteExchange(topology.CleanName(m.Exchange), m.IfUnused)
	return ch.declared(err, m.NoWait, &frame.ExchangeDeleteOk{})
}

func (ch *channel) exchangeBind(m *frame.ExchangeBind) *frame.Error {
	s := ch.session
	return ch.declared(s.vhost.Bind(topology.ExchangeBinding(m), s.id), m.NoWait, &frame.ExchangeBindOk{})
}

func (ch *channel) exchangeUnbind(m *frame.ExchangeUnbind) *frame.Error {
	s, b := ch.session, topology.ExchangeBinding((*frame.ExchangeBind)(m))
	return ch.declared(s.vhost.Unbind(b, s.id), m.NoWait, &frame.ExchangeUnbindOk{})
}
