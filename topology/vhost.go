package topology

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// What one vhost may hold. A declare or a bind past these is refused.
const (
	MaxQueues    = 1_000_000
	MaxExchanges = 1_000_000
	MaxBindings  = 10_000_000
)

// Vhost is a namespace of exchanges and queues. It is safe for concurrent use.
type Vhost struct {
	Name string

	topology *Topology
	writer   sync.Mutex // held for one change; readers never take it
	deleted  bool
	current  atomic.Pointer[Snapshot]
}

// VhostInfo is what an operator says of a vhost.
type VhostInfo struct {
	Description string
	Tags        []string
	// DefaultQueueType is for durable queues that are declared with none. Empty is Classic.
	DefaultQueueType QueueType
}

func (i *VhostInfo) check() *frame.Error {
	if t := i.DefaultQueueType; t != "" && t != Classic && t != Quorum {
		return invalid("unsupported default queue type '%s'; use classic or quorum", t)
	}
	return nil
}

// Snapshot is a vhost's definitions at one moment.
type Snapshot struct {
	version    uint64
	exchanges  hamt.Map[*Exchange]
	queues     hamt.Map[*Queue]
	inbound    hamt.Map[bindingSet] // by Destination.id, so that a delete finds its bindings
	bindings   int
	delayLines int
	policies   hamt.Map[*Policy]
	info       *VhostInfo
}

// Info returns what an operator has said of the vhost.
func (s *Snapshot) Info() *VhostInfo { return s.info }

// Exchange returns the exchange of that name, or nil.
func (s *Snapshot) Exchange(name string) *Exchange { return s.exchanges.Get(name) }

// Exchanges yields every exchange, in no order.
func (s *Snapshot) Exchanges() iter.Seq[*Exchange] { return s.exchanges.Values() }

// Queues yields every queue, in no order, but for those behind direct reply-to.
func (s *Snapshot) Queues() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) {
		for _, q := range s.NamedQueues() {
			if !yield(q) {
				return
			}
		}
	}
}

// NamedQueues is Queues with their names. Reading each queue would cost a cache miss, and
// only one with a long name can be hidden.
func (s *Snapshot) NamedQueues() iter.Seq2[string, *Queue] {
	return func(yield func(string, *Queue) bool) {
		for name, q := range s.queues.All() {
			if hidden := len(name) >= len(ReplyTo) && q.Reply; !hidden && !yield(name, q) {
				return
			}
		}
	}
}

// ExchangeCount returns the number of exchanges.
func (s *Snapshot) ExchangeCount() int { return s.exchanges.Len() }

// QueueCount returns the number of queues, hidden ones included.
func (s *Snapshot) QueueCount() int { return s.queues.Len() }

// BindingsTo yields the bindings that lead to a destination, in no order. A queue's
// implicit one from the default exchange is not among them.
func (s *Snapshot) BindingsTo(d Destination) iter.Seq[*Binding] {
	return s.inbound.Get(d.id()).Values()
}

func newVhost(t *Topology, name string) *Vhost {
	s := &Snapshot{version: t.NewID(), info: &VhostInfo{}}
	for _, x := range builtinExchanges() {
		x.rule, s.exchanges = x.Type, s.exchanges.With(x.Name, x)
	}
	v := &Vhost{Name: name, topology: t}
	v.current.Store(s)
	return v
}

// Snapshot returns the current definitions.
func (v *Vhost) Snapshot() *Snapshot { return v.current.Load() }

// change publishes what f makes of a copy of the current snapshot, unless it fails.
func (v *Vhost) change(f func(*edit) *frame.Error) *frame.Error {
	v.writer.Lock()
	defer v.writer.Unlock()
	if v.deleted {
		return v.errDeleted()
	}
	current := v.Snapshot()
	e := edit{Snapshot: *current, vhost: v.Name}
	// Clients redeclare often, and a new version would empty every route cache.
	if err := f(&e); err != nil || e.Snapshot == *current {
		return err
	}
	// The journal first, so that whoever sees the change and then syncs has it.
	v.topology.record(e.entries)
	next := e.Snapshot
	next.version = v.topology.NewID()
	v.current.Store(&next)
	if orphaned := v.topology.Orphaned; orphaned != nil {
		for _, line := range e.orphans {
			orphaned(line)
		}
	}
	return nil
}

func (v *Vhost) errDeleted() *frame.Error {
	return frame.Errorf(frame.ConnectionForced, "vhost '%s' is deleted", v.Name)
}

// end refuses all further changes, has the journal forget everything in the vhost, and returns its queues.
func (v *Vhost) end(e *entries) []*Queue {
	v.writer.Lock()
	v.deleted = true
	v.writer.Unlock()
	s := v.Snapshot()
	queues := slices.Collect(s.queues.Values())
	for x := range s.exchanges.Values() {
		if x.DelayLine != nil {
			queues = append(queues, x.DelayLine)
		}
		for b := range x.Bindings() {
			e.forget(keyBinding, v.Name, b.id)
		}
		e.forget(keyExchange, v.Name, x.Name)
	}
	for q := range s.queues.Values() {
		e.forget(keyQueue, v.Name, q.Name)
	}
	for p := range s.policies.Values() {
		e.forget(keyPolicy, v.Name, p.key())
	}
	e.forget(keyVhost, v.Name, "")
	return queues
}

// Resource names a queue or an exchange in an error text.
type Resource struct{ Kind, Name, Vhost string }

func (r Resource) String() string {
	return fmt.Sprintf("%s '%s' in vhost '%s'", r.Kind, r.Name, r.Vhost)
}

// NotFound returns the error for a resource that does not exist.
func (r Resource) NotFound() *frame.Error { return frame.Errorf(frame.NotFound, "no %s", r) }

// QueueResource names one of the vhost's queues.
func (v *Vhost) QueueResource(name string) Resource { return Resource{"queue", name, v.Name} }

// ExchangeResource names one of the vhost's exchanges.
func (v *Vhost) ExchangeResource(name string) Resource { return Resource{"exchange", name, v.Name} }

// CheckUnreserved refuses a name that only the broker may declare.
func (r Resource) CheckUnreserved() *frame.Error {
	if r.reserved() {
		return frame.Errorf(frame.AccessRefused, "%s name '%s' contains reserved prefix 'amq.*'", r.Kind, r.Name)
	}
	return nil
}

func (r Resource) reserved() bool { return strings.HasPrefix(r.Name, "amq.") }

func (r Resource) overLimit(limit int, what string) *frame.Error {
	return frame.Errorf(frame.PreconditionFailed, "cannot add to %s: the vhost's limit of %d %s is reached", r, limit, what)
}

// CleanName strips the line breaks from a queue or exchange name, as RabbitMQ does.
func CleanName(name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(name, "\n", ""), "\r", "")
}
