package topology

import (
	"crypto/md5"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"hash"
	"iter"
	"slices"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// The tags that mean something. Each of the first four includes the management tag.
const (
	TagAdministrator = "administrator"
	TagMonitoring    = "monitoring"
	TagPolicymaker   = "policymaker"
	TagManagement    = "management"
	// TagImpersonator may publish with any user_id.
	TagImpersonator = "impersonator"
)

// Hashing names a password hash as RabbitMQ does.
type Hashing string

// The hashes. MD5 is only for what old brokers have exported.
const (
	SHA256 Hashing = "rabbit_password_hashing_sha256"
	SHA512 Hashing = "rabbit_password_hashing_sha512"
	MD5    Hashing = "rabbit_password_hashing_md5"
)

func (h Hashing) hash() hash.Hash {
	switch h {
	case SHA256:
		return sha256.New()
	case SHA512:
		return sha512.New()
	case MD5:
		return md5.New()
	}
	return nil
}

const saltSize = 4

// Credential is a salted password hash. With an empty Hash, no password logs in.
type Credential struct {
	Hashing Hashing
	// Hash is the salt, then the hash of the salt and the password.
	Hash []byte
}

// NewCredential hashes a password. The empty one gives a credential that nothing matches.
func NewCredential(password string) Credential {
	c := Credential{Hashing: SHA256}
	if password != "" {
		salt := make([]byte, saltSize)
		_, _ = rand.Read(salt) // documented never to fail
		c.Hash = c.salted(salt, password)
	}
	return c
}

func (c Credential) salted(salt []byte, password string) []byte {
	h := c.Hashing.hash()
	h.Write(append(slices.Clone(salt), password...))
	return h.Sum(slices.Clone(salt))
}

func (c Credential) matches(password string) bool {
	return len(c.Hash) > saltSize && password != "" && subtle.ConstantTimeCompare(c.salted(c.Hash[:saltSize], password), c.Hash) == 1
}

// User is someone who may log in. One from a Topology is immutable.
type User struct {
	Name string
	Credential
	Tags []string

	id     uint64 // a name that is deleted and added again gets a new one
	grants hamt.Map[*grant]
}

// HasTag reports whether the user has any of the tags.
func (u *User) HasTag(tags ...string) bool {
	return slices.ContainsFunc(u.Tags, func(tag string) bool { return slices.Contains(tags, tag) })
}

// User returns the user of that name, or nil.
func (t *Topology) User(name string) *User { return t.current.Load().users.Get(name) }

// Users yields every user, in no order.
func (t *Topology) Users() iter.Seq[*User] { return t.current.Load().users.Values() }

// Authenticate returns the user whose login this is, or nil. The name guest is known
// to everyone, and mostly its password too, so it works only from loopback.
func (t *Topology) Authenticate(name, password string, loopback bool) *User {
	u := t.User(name)
	if u == nil {
		NewCredential(password) // takes as long as a wrong password
		return nil
	}
	local := name == DefaultUser && !t.RemoteGuest || slices.Contains(t.LoopbackUsers, name)
	if !u.matches(password) || local && !loopback {
		return nil
	}
	return u
}

// PutUser adds a user, or replaces the credential and the tags of one.
func (t *Topology) PutUser(u User) (created bool, _ *frame.Error) {
	if err := checkName("user", u.Name); err != nil {
		return false, err
	}
	if h := u.Hashing.hash(); h == nil {
		return false, invalid("unknown hashing algorithm '%s'", u.Hashing)
	} else if len(u.Hash) != 0 && len(u.Hash) != saltSize+h.Size() {
		return false, invalid("the password hash of user '%s' does not have the size of a %s", u.Name, u.Hashing)
	}
	err := t.change(func(e *directoryEdit) *frame.Error {
		old := e.users.Get(u.Name)
		if created = old == nil; !created {
			u.id, u.grants = old.id, old.grants
		} else if e.users.Len() >= MaxUsers {
			return invalid("the limit of %d users is reached", MaxUsers)
		} else {
			u.id, u.grants = t.NewID(), hamt.Map[*grant]{}
		}
		e.users = e.users.With(u.Name, &u)
		e.keepFields(keyUser, "", u.Name, u.fields())
		return nil
	})
	return created, err
}

// DeleteUser removes a user with their permissions.
func (t *Topology) DeleteUser(name string) (found bool) {
	_ = t.change(func(e *directoryEdit) *frame.Error {
		u := e.users.Get(name)
		if found = u != nil; found {
			for g := range u.grants.Values() {
				e.revokeAll(u, g.vhost)
			}
			e.users = e.users.Without(name)
			e.forget(keyUser, "", name)
		}
		return nil
	})
	return found
}
