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
	vhost, x := ch.session.access.Vhost, topology.NewExchange(m)
	if m.Passive {
		return ch.declared(vhost.CheckExchange(x.Name), m.NoWait, &frame.ExchangeDeclareOk{})
	}
	if err := ch.session.access.CheckDeclareExchange(&x); err != nil {
		return err
	}
	return ch.declared(vhost.DeclareExchange(x), m.NoWait, &frame.ExchangeDeclareOk{})
}

func (ch *channel) exchangeDelete(m *frame.ExchangeDelete) *frame.Error {
	access, name := &ch.session.access, topology.CleanName(m.Exchange)
	if err := access.CheckExchange(topology.Configure, name); err != nil {
		return err
	}
	return ch.declared(access.Vhost.DeleteExchange(name, m.IfUnused), m.NoWait, &frame.ExchangeDeleteOk{})
}

// bindingChange is Vhost.Bind or Vhost.Unbind.
type bindingChange func(b topology.Binding, connection uint64) *frame.Error

func (ch *channel) changeBinding(b topology.Binding, change bindingChange, noWait bool, ok frame.Method) *frame.Error {
	if err := ch.session.access.CheckBinding(&b); err != nil {
		return err
	}
	return ch.declared(change(b, ch.session.id), noWait, ok)
}

func (ch *channel) exchangeBind(m *frame.ExchangeBind) *frame.Error {
	return ch.changeBinding(topology.ExchangeBinding(m), ch.session.access.Vhost.Bind, m.NoWait, &frame.ExchangeBindOk{})
}

func (ch *channel) exchangeUnbind(m *frame.ExchangeUnbind) *frame.Error {
	b := topology.ExchangeBinding((*frame.ExchangeBind)(m))
	return ch.changeBinding(b, ch.session.access.Vhost.Unbind, m.NoWait, &frame.ExchangeUnbindOk{})
}
