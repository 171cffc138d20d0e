package session

import (
	"math"
	"net/netip"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/warrenmq/warren/topology"
)

const (
	// LoginDelay is how long a login waits for its answer after too many failures.
	LoginDelay = time.Second
	// Each failure is forgiven after forgiveness, one after another. freeFailures may be outstanding.
	forgiveness, freeFailures = 6 * time.Second, 10
	failureSlots              = 4096
)

// logins remembers recent failures, by hash so that its size is fixed. Sharing a slot costs only a delay.
type logins struct {
	mu                sync.Mutex
	byAddress, byUser [failureSlots]failures
}

type failures struct {
	forgiven time.Duration // when all will have been
	guess    uint64        // a hash of the last wrong password
}

func (f *failures) add(now time.Duration) {
	f.forgiven = min(max(f.forgiven, now)+forgiveness, now+2*freeFailures*forgiveness)
}

func (f *failures) tooMany(now time.Duration) bool { return f.forgiven-now > freeFailures*forgiveness }

// clip cuts what a stranger gives as a name to the longest that a user can have.
func clip(name string) string { return name[:min(len(name), math.MaxUint8)] }

// LogIn checks a login on any port, from any goroutine. It returns the user or nil, and
// whether the answer must wait for LoginDelay.
//
// Refusals wait once their address has failed too often. Where a user's password is being guessed the right one
// waits too, or silence would tell a guesser as much as a refusal. Nobody is ever locked out.
func (c *Config) LogIn(name, password string, peer netip.AddrPort) (user *topology.User, slow bool) {
	source := peer.Addr().Unmap()
	if user = c.Topology.Authenticate(name, password, source.IsLoopback()); user == nil {
		c.Log.Warn("login refused: wrong user or password, or guest from elsewhere than loopback", "peer", peer, "user", clip(name))
	}
	network := source.AsSlice()
	network = network[:min(len(network), 8)] // one IPv6 host has a whole /64
	l, now := &c.logins, c.Clock.Now()
	address, account := &l.byAddress[xxhash.Sum64(network)%failureSlots], &l.byUser[xxhash.Sum64(append(network, name...))%failureSlots]
	l.mu.Lock()
	defer l.mu.Unlock()
	if user != nil {
		return user, account.tooMany(now)
	}
	// A client that repeats an outdated password is not guessing, and must not slow those with the new one.
	if guess := xxhash.Sum64String(password); guess != account.guess && c.Topology.User(name) != nil {
		account.guess = guess
		account.add(now)
	}
	address.add(now)
	return nil, address.tooMany(now)
}
