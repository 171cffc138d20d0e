// Package topology holds what clients declare (vhosts, exchanges, bindings, queue definitions)
// and who may log in, and routes messages through it.
//
// Each vhost publishes an immutable Snapshot through an atomic pointer. Routing reads one without
// a lock; a change builds the next, sharing all that it does not touch.
package topology

import (
	"crypto/subtle"
	"sync/atomic"
)

// The vhost and the user that a new broker has.
const (
	DefaultVhost    = "/"
	DefaultUser     = "guest"
	DefaultPassword = "guest"
)

// Topology is one broker's definitions. It is safe for concurrent use.
type Topology struct {
	// Journal, if set before the topology is in use, is told of each change to what is durable.
	Journal Journal

	vhosts map[string]*Vhost
	lastID atomic.Uint64
}

// New returns a topology with the default vhost.
func New() *Topology {
	t := &Topology{}
	t.vhosts = map[string]*Vhost{DefaultVhost: newVhost(t, DefaultVhost)}
	return t
}

// Vhost returns the vhost of that name, or nil.
func (t *Topology) Vhost(name string) *Vhost { return t.vhosts[name] }

// NewID returns a number that identifies a queue, a snapshot or a connection. None is used twice.
func (t *Topology) NewID() uint64 { return t.lastID.Add(1) }

// Authenticate checks a login. The default user's password is public, so it works only from loopback.
func (t *Topology) Authenticate(user, password string, loopback bool) bool {
	return subtle.ConstantTimeCompare([]byte(password), []byte(DefaultPassword)) == 1 &&
		user == DefaultUser && loopback
}
