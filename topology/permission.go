package topology

import (
	"iter"
	"math"
	"regexp"
	"strings"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// Permission is what a user may do in a vhost, as patterns of names. An empty one allows nothing.
type Permission struct {
	User, Vhost            string
	Configure, Write, Read string

	patterns rights
}

// TopicPermission narrows what a user may publish to, or bind from, one topic exchange, by
// patterns of routing keys. They may contain {username} and {vhost}.
type TopicPermission struct {
	User, Vhost, Exchange string
	Write, Read           string

	patterns rights
}

// rights has a pattern for each Right.
type rights [3]*Pattern

func compileRights(texts ...string) (r rights, _ *frame.Error) {
	for i, text := range texts {
		if text == "" {
			continue
		}
		var err error
		if r[i], err = CompilePattern(text); err != nil {
			return r, invalid("the %s pattern is not a valid regular expression: %v", Right(i), err)
		}
	}
	return r, nil
}

// grant is all that one user has in one vhost.
type grant struct {
	vhost      string
	permission *Permission
	topics     hamt.Map[*TopicPermission]
}

// Permission returns the user's permission in a vhost, or nil.
func (u *User) Permission(vhost string) *Permission {
	if g := u.grants.Get(vhost); g != nil {
		return g.permission
	}
	return nil
}

// Permissions yields the user's permissions, in no order.
func (u *User) Permissions() iter.Seq[*Permission] {
	return func(yield func(*Permission) bool) {
		for g := range u.grants.Values() {
			if g.permission != nil && !yield(g.permission) {
				return
			}
		}
	}
}

// TopicPermissions yields the user's topic permissions, in no order.
func (u *User) TopicPermissions() iter.Seq[*TopicPermission] {
	return func(yield func(*TopicPermission) bool) {
		for g := range u.grants.Values() {
			for p := range g.topics.Values() {
				if !yield(p) {
					return
				}
			}
		}
	}
}

// changeGrant lets f edit a copy of what a user has in a vhost.
func (t *Topology) changeGrant(user, vhost string, f func(*directoryEdit, *grant)) *frame.Error {
	return t.change(func(e *directoryEdit) *frame.Error {
		u := e.users.Get(user)
		if u == nil || e.vhosts.Get(vhost) == nil {
			return frame.Errorf(frame.NotFound, "vhost_or_user_not_found")
		}
		g := grant{vhost: vhost}
		if old := u.grants.Get(vhost); old != nil {
			g = *old
		}
		f(e, &g)
		e.setGrants(u, u.grants.With(vhost, &g))
		return nil
	})
}

func (e *directoryEdit) setGrants(u *User, grants hamt.Map[*grant]) {
	next := *u
	next.grants = grants
	e.users = e.users.With(u.Name, &next)
}

// PutPermission sets a permission. Its error is NotFound if the user or the vhost does not exist.
func (t *Topology) PutPermission(p Permission) (created bool, err *frame.Error) {
	if p.patterns, err = compileRights(p.Configure, p.Write, p.Read); err != nil {
		return false, err
	}
	err = t.changeGrant(p.User, p.Vhost, func(e *directoryEdit, g *grant) {
		created, g.permission = g.permission == nil, &p
		e.keepFields(keyPermission, p.Vhost, p.User, p.fields())
	})
	return created, err
}

// DeletePermission removes a permission.
func (t *Topology) DeletePermission(user, vhost string) (found bool) {
	_ = t.changeGrant(user, vhost, func(e *directoryEdit, g *grant) {
		found, g.permission = g.permission != nil, nil
		e.forget(keyPermission, vhost, user)
	})
	return found
}

// PutTopicPermission is PutPermission for a topic permission.
func (t *Topology) PutTopicPermission(p TopicPermission) (created bool, err *frame.Error) {
	if len(p.Exchange) > math.MaxUint8 {
		return false, checkName("exchange", p.Exchange)
	}
	expand := strings.NewReplacer("{username}", regexp.QuoteMeta(p.User), "{vhost}", regexp.QuoteMeta(p.Vhost)).Replace
	if p.patterns, err = compileRights("", expand(p.Write), expand(p.Read)); err != nil {
		return false, err
	}
	err = t.changeGrant(p.User, p.Vhost, func(e *directoryEdit, g *grant) {
		created, g.topics = g.topics.Get(p.Exchange) == nil, g.topics.With(p.Exchange, &p)
		e.keepFields(keyTopicPermission, p.Vhost, p.key(), p.fields())
	})
	return created, err
}

func (p *TopicPermission) key() string { return string(frame.AppendRoute(nil, p.User, p.Exchange)) }

// DeleteTopicPermissions removes a user's topic permissions in a vhost, for the exchanges that are chosen.
func (t *Topology) DeleteTopicPermissions(user, vhost string, chosen func(exchange string) bool) (found bool) {
	_ = t.changeGrant(user, vhost, func(e *directoryEdit, g *grant) {
		for p := range g.topics.Values() {
			if chosen(p.Exchange) {
				found, g.topics = true, g.topics.Without(p.Exchange)
				e.forget(keyTopicPermission, vhost, p.key())
			}
		}
	})
	return found
}

func (e *directoryEdit) revokeAll(u *User, vhost string) {
	g := u.grants.Get(vhost)
	if g == nil {
		return
	}
	e.forget(keyPermission, vhost, u.Name)
	for p := range g.topics.Values() {
		e.forget(keyTopicPermission, vhost, p.key())
	}
	e.setGrants(u, u.grants.Without(vhost))
}
