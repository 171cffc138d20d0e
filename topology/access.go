package topology

import (
	"cmp"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// Right is a kind of use of a queue or an exchange.
type Right uint8

// The rights.
const (
	Configure Right = iota
	Write
	Read
)

func (r Right) String() string { return [...]string{"configure", "write", "read"}[r] }

// Access is what one user may do in one vhost, as of when it was looked up.
type Access struct {
	User  *User
	Vhost *Vhost

	rights rights
	grant  grant
}

// Access returns a user's access to a vhost, as connection.open needs it.
func (t *Topology) Access(user *User, vhost string) (Access, *frame.Error) {
	v := t.Vhost(vhost)
	if v == nil {
		return Access{}, frame.Errorf(frame.NotAllowed, "vhost %s not found", vhost)
	}
	a, err := Access{User: user, Vhost: v}.Renew()
	if err != nil || a.grant.permission == nil {
		return Access{}, frame.Errorf(frame.NotAllowed, "access to vhost '%s' refused for user '%s'", vhost, user.Name)
	}
	return a, nil
}

// Renew looks the access up again. It fails if the user or the vhost has been deleted.
func (a Access) Renew() (Access, *frame.Error) {
	t := a.Vhost.topology
	u := t.User(a.User.Name)
	switch {
	case t.Vhost(a.Vhost.Name) != a.Vhost:
		return Access{User: a.User, Vhost: a.Vhost}, a.Vhost.errDeleted()
	case u == nil || u.id != a.User.id:
		return Access{User: a.User, Vhost: a.Vhost}, frame.Errorf(frame.ConnectionForced, "user '%s' is deleted", a.User.Name)
	}
	renewed := Access{User: u, Vhost: a.Vhost}
	if g := u.grants.Get(a.Vhost.Name); g != nil && g.permission != nil {
		renewed.rights, renewed.grant = g.permission.patterns, *g
	}
	return renewed, nil
}

// CheckQueue refuses a use of a queue that is not permitted.
func (a *Access) CheckQueue(right Right, name string) *frame.Error {
	return a.check(right, a.Vhost.QueueResource(name))
}

// CheckExchange refuses a use of an exchange that is not permitted.
func (a *Access) CheckExchange(right Right, name string) *frame.Error {
	return a.check(right, a.Vhost.ExchangeResource(cmp.Or(name, "amq.default")))
}

func (a *Access) check(right Right, r Resource) *frame.Error {
	if a.rights[right].Matches(r.Name) {
		return nil
	}
	return frame.Errorf(frame.AccessRefused, "%s access to %s refused for user '%s'", right, r, a.User.Name)
}

// CheckDeclareQueue refuses the declare of a queue. A new one that dead-letters is as good as a binding from it.
// Only a redeclare with the same target is spared that check, since the queue may go before the declare is made.
func (a *Access) CheckDeclareQueue(name string, args frame.Table) *frame.Error {
	err := a.CheckQueue(Configure, name)
	to, q := args.Get(argDeadLetterExchange), a.Vhost.Snapshot().queues.Get(name)
	if err == nil && to.Kind == frame.KindString && (q == nil || !sameTarget(to, q.Arguments.Get(argDeadLetterExchange))) {
		return cmp.Or(a.CheckQueue(Read, name), a.CheckExchange(Write, string(to.Data)))
	}
	return err
}

// CheckDeclareExchange is CheckDeclareQueue for an exchange and its alternate.
func (a *Access) CheckDeclareExchange(x *Exchange) *frame.Error {
	err := a.CheckExchange(Configure, x.Name)
	to, old := x.Arguments.Get(argAlternateExchange), a.Vhost.Snapshot().Exchange(x.Name)
	if err == nil && to.Kind == frame.KindString && (old == nil || !sameTarget(to, old.Arguments.Get(argAlternateExchange))) {
		return cmp.Or(a.CheckExchange(Read, x.Name), a.CheckExchange(Write, string(to.Data)))
	}
	return err
}

func sameTarget(a, b frame.Value) bool { return a.Kind == b.Kind && string(a.Data) == string(b.Data) }

// CheckBinding refuses a bind or an unbind.
func (a *Access) CheckBinding(b *Binding) *frame.Error {
	destination := a.CheckQueue
	if b.Destination.Exchange {
		destination = a.CheckExchange
	}
	return cmp.Or(destination(Write, b.Destination.Name), a.CheckExchange(Read, b.Source),
		a.checkKey(Read, a.topicPermission([]byte(b.Source)), []byte(b.Key)))
}

// PublishesFreely reports whether every publish is permitted.
func (a *Access) PublishesFreely() bool {
	return a.rights[Write] != nil && a.rights[Write].everything && a.grant.topics.Len() == 0
}

// CheckPublishKeys refuses a message whose routing keys, CC and BCC included, a topic permission does not allow.
func (a *Access) CheckPublishKeys(m *message.Parts) *frame.Error {
	p := a.topicPermission(m.Route.Exchange())
	err := a.checkKey(Write, p, m.Route.Key())
	if p == nil || m.Flags&message.Copied == 0 {
		return err
	}
	for _, keys := range []frame.Array{m.Properties.Headers().Get(message.HeaderCC).Array(), m.BCC} {
		for key := range keys.All() {
			if key.Kind == frame.KindString {
				err = cmp.Or(err, a.checkKey(Write, p, key.Data))
			}
		}
	}
	return err
}

// topicPermission returns the one that governs an exchange, or nil.
func (a *Access) topicPermission(exchange []byte) *TopicPermission {
	if p := a.grant.topics.GetBytes(exchange); p != nil {
		if x := a.Vhost.Snapshot().exchanges.GetBytes(exchange); x != nil && x.rule == Topic {
			return p
		}
	}
	return nil
}

func (a *Access) checkKey(right Right, p *TopicPermission, key []byte) *frame.Error {
	if p == nil || p.patterns[right].matchesBytes(key) {
		return nil
	}
	return frame.Errorf(frame.AccessRefused, "%s access to topic '%s' in %s refused for user '%s'",
		right, key, a.Vhost.ExchangeResource(p.Exchange), a.User.Name)
}
