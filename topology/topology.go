// Package topology holds what clients and operators declare (vhosts, exchanges, bindings, queue
// definitions, policies, users and their permissions), and routes messages through it.
//
// Each vhost publishes an immutable Snapshot through an atomic pointer, as does the list of vhosts
// and users. Readers take no lock; a change builds the next, sharing all that it does not touch.
package topology

import (
	"cmp"
	"iter"
	"math"
	"sync"
	"sync/atomic"
	"unicode/utf8"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// The vhost and the user that a new broker has, unless it is told otherwise.
const (
	DefaultVhost    = "/"
	DefaultUser     = "guest"
	DefaultPassword = "guest"
)

// What one broker may hold.
const (
	MaxVhosts = 100_000
	MaxUsers  = 1_000_000
)

// Topology is one broker's definitions. It is safe for concurrent use.
type Topology struct {
	// RemoteGuest, if set before the topology is in use, lets guest log in from elsewhere than loopback.
	RemoteGuest bool
	// LoopbackUsers, set likewise, are further users who may log in only from loopback.
	LoopbackUsers []string
	// Orphaned, set likewise, is told of each delay line whose exchange has gone. It must not block.
	Orphaned func(*Queue)

	operator  sync.Mutex // held for one change by an operator; cores never take it
	current   atomic.Pointer[directory]
	lastID    atomic.Uint64
	rehearsal bool
	place     func(*Queue) int

	journal Journal
	amends  entries // where Restore has departed from the journal
}

// directory is the vhosts and the users at one moment.
type directory struct {
	vhosts hamt.Map[*Vhost]
	users  hamt.Map[*User]
	seeded bool
}

// New returns a topology with no vhost and no user.
func New() *Topology {
	t := &Topology{}
	t.current.Store(new(directory))
	return t
}

// Defaults are what a broker starts its life with. An empty user or vhost is left out.
type Defaults struct {
	User, Password, Vhost  string
	Tags                   []string
	Configure, Write, Read string
}

// Guest returns the usual defaults.
func Guest() Defaults {
	return Defaults{DefaultUser, DefaultPassword, DefaultVhost, []string{TagAdministrator}, ".*", ".*", ".*"}
}

// Seed adds the defaults, unless it has been called before in the life of the definitions.
// So a default user that has been deleted does not come back.
func (t *Topology) Seed(d Defaults) (seeded bool, err *frame.Error) {
	if t.current.Load().seeded {
		return false, nil
	}
	if d.Vhost != "" {
		_, err = t.PutVhost(d.Vhost, VhostInfo{Description: "Default virtual host"})
	}
	if d.User != "" && err == nil {
		_, err = t.PutUser(User{Name: d.User, Credential: NewCredential(d.Password), Tags: d.Tags})
	}
	if d.User != "" && d.Vhost != "" && err == nil {
		_, err = t.PutPermission(Permission{User: d.User, Vhost: d.Vhost, Configure: d.Configure, Write: d.Write, Read: d.Read})
	}
	if err != nil {
		return false, err
	}
	return true, t.change(func(e *directoryEdit) *frame.Error {
		e.seeded = true
		e.keepFields(keySeeded, "", "", nil)
		return nil
	})
}

// Rehearse returns a copy on which changes can be tried. They reach neither the journal nor any queue.
func (t *Topology) Rehearse() *Topology {
	trial, d := &Topology{rehearsal: true}, *t.current.Load()
	trial.lastID.Store(t.lastID.Load())
	for v := range d.vhosts.Values() {
		double := &Vhost{Name: v.Name, topology: trial}
		double.current.Store(v.Snapshot())
		d.vhosts = d.vhosts.With(v.Name, double)
	}
	trial.current.Store(&d)
	return trial
}

// NewID returns a number that identifies a queue, a snapshot, a user or a connection. None is used twice.
func (t *Topology) NewID() uint64 { return t.lastID.Add(1) }

// directoryEdit is one change to the directory.
type directoryEdit struct {
	directory
	entries
}

func (t *Topology) change(f func(*directoryEdit) *frame.Error) *frame.Error {
	t.operator.Lock()
	defer t.operator.Unlock()
	e := directoryEdit{directory: *t.current.Load()}
	if err := f(&e); err != nil {
		return err
	}
	t.record(e.entries)
	next := e.directory
	t.current.Store(&next)
	return nil
}

// Vhost returns the vhost of that name, or nil.
func (t *Topology) Vhost(name string) *Vhost { return t.current.Load().vhosts.Get(name) }

// Vhosts yields every vhost, in no order.
func (t *Topology) Vhosts() iter.Seq[*Vhost] { return t.current.Load().vhosts.Values() }

// PutVhost adds a vhost, or changes what is said of it.
func (t *Topology) PutVhost(name string, info VhostInfo) (created bool, _ *frame.Error) {
	if err := cmp.Or(checkName("vhost", name), info.check()); err != nil {
		return false, err
	}
	err := t.change(func(e *directoryEdit) *frame.Error {
		v := e.vhosts.Get(name)
		if created = v == nil; created {
			if e.vhosts.Len() >= MaxVhosts {
				return invalid("the limit of %d vhosts is reached", MaxVhosts)
			}
			v = newVhost(t, name)
			e.vhosts = e.vhosts.With(name, v)
		}
		return v.change(func(s *edit) *frame.Error {
			s.info = &info
			s.keepFields(keyVhost, name, "", info.fields())
			return nil
		})
	})
	return created, err
}

// DeleteVhost removes a vhost with all that is in it, and everyone's permissions there.
// It returns the queues, which their shards have yet to delete.
func (t *Topology) DeleteVhost(name string) (queues []*Queue, found bool) {
	_ = t.change(func(e *directoryEdit) *frame.Error {
		v := e.vhosts.Get(name)
		if found = v != nil; !found {
			return nil
		}
		e.vhosts = e.vhosts.Without(name)
		for u := range e.users.Values() {
			e.revokeAll(u, name)
		}
		queues = v.end(&e.entries)
		return nil
	})
	return queues, found
}

// invalid is the error for what an operator may not define.
func invalid(format string, args ...any) *frame.Error {
	return frame.Errorf(frame.PreconditionFailed, format, args...)
}

// checkName refuses a name that AMQP could not carry.
func checkName(kind, name string) *frame.Error {
	if name == "" || len(name) > math.MaxUint8 || !utf8.ValidString(name) {
		return invalid("a %s name must be 1 to 255 bytes of UTF-8", kind)
	}
	return nil
}
