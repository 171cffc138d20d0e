package topology

import (
	"cmp"
	"iter"
	"slices"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology/hamt"
)

// MaxPolicies is how many a vhost may have, of both kinds together. Each declare is matched against them all.
const MaxPolicies = 10_000

// What a policy may apply to.
const (
	ApplyToAll       = "all"
	ApplyToQueues    = "queues"
	ApplyToClassic   = "classic_queues"
	ApplyToQuorum    = "quorum_queues"
	ApplyToStreams   = "streams"
	ApplyToExchanges = "exchanges"
)

// Policy gives arguments to the queues and exchanges whose names match. Each takes the one
// policy, and the one operator policy, of highest priority. One from a Snapshot is immutable.
type Policy struct {
	Name, Pattern, ApplyTo string
	Priority               int64
	// Definition has the names of arguments, less their "x-".
	Definition frame.Table
	// Operator policies set ceilings on top of ordinary ones.
	Operator bool

	pattern *Pattern
	// classic and quorum say whether it can apply to such queues.
	classic, quorum bool
}

func (p *Policy) key() string {
	if p.Operator {
		return "o" + p.Name
	}
	return "p" + p.Name
}

// Policies yields the ordinary and the operator policies, in no order.
func (s *Snapshot) Policies() iter.Seq[*Policy] { return s.policies.Values() }

// Policy returns a policy, or nil.
func (s *Snapshot) Policy(name string, operator bool) *Policy {
	return s.policies.Get((&Policy{Name: name, Operator: operator}).key())
}

// PolicyChange is the outcome of PutPolicy or DeletePolicy.
type PolicyChange struct {
	Existed bool
	// Queues have new settings, which their shards have yet to hear of.
	Queues []*Queue
	// Ignored are the keys that were accepted but have no effect in Warren.
	Ignored []string
}

// PutPolicy adds or replaces a policy.
func (v *Vhost) PutPolicy(p Policy) (PolicyChange, *frame.Error) {
	ignored, err := p.prepare()
	if err != nil {
		return PolicyChange{}, err
	}
	c, err := v.changePolicy(p.key(), &p)
	c.Ignored = ignored
	return c, err
}

// DeletePolicy removes a policy, if it exists.
func (v *Vhost) DeletePolicy(name string, operator bool) PolicyChange {
	c, _ := v.changePolicy((&Policy{Name: name, Operator: operator}).key(), nil)
	return c
}

func (v *Vhost) changePolicy(key string, p *Policy) (c PolicyChange, err *frame.Error) {
	v.topology.operator.Lock()
	defer v.topology.operator.Unlock()
	var old *Policy
	err = v.change(func(s *edit) *frame.Error {
		old = s.policies.Get(key)
		switch c.Existed = old != nil; {
		case p == nil:
			s.policies = s.policies.Without(key)
			s.forget(keyPolicy, v.Name, key)
		case old == nil && s.policies.Len() >= MaxPolicies:
			return invalid("the vhost's limit of %d policies is reached", MaxPolicies)
		default:
			s.policies = s.policies.With(key, p)
			s.keepFields(keyPolicy, v.Name, key, p.fields())
		}
		return nil
	})
	if err != nil || v.topology.rehearsal {
		return c, err
	}
	// Outside the vhost's lock, which cores take. Whatever is declared meanwhile sees the new policies.
	concerns := func(name string) bool {
		return old != nil && old.pattern.Matches(name) || p != nil && p.pattern.Matches(name)
	}
	s := v.Snapshot()
	for q := range s.queues.Values() {
		if !q.Reply && concerns(q.Name) {
			q.applyPolicies(s.policies)
			c.Queues = append(c.Queues, q)
		}
	}
	for x := range s.exchanges.Values() {
		if x.Name != "" && concerns(x.Name) {
			err = cmp.Or(err, v.change(func(s *edit) *frame.Error {
				if current := s.exchanges.Get(x.Name); current != nil {
					next := *current
					next.applyPolicies(s.policies)
					s.exchanges = s.exchanges.With(x.Name, &next)
				}
				return nil
			}))
		}
	}
	return c, err
}

// choose returns the policy of highest priority, and among those the first by name, that fits.
func choose(policies hamt.Map[*Policy], name string, fits func(*Policy) bool) (best *Policy) {
	for p := range policies.Values() {
		better := best == nil || p.Priority > best.Priority || p.Priority == best.Priority && p.Name < best.Name
		if better && fits(p) && p.pattern.Matches(name) {
			best = p
		}
	}
	return best
}

func (x *Exchange) applyPolicies(policies hamt.Map[*Policy]) {
	x.Policy = choose(policies, x.Name, func(p *Policy) bool {
		return !p.Operator && (p.ApplyTo == ApplyToAll || p.ApplyTo == ApplyToExchanges)
	})
	if x.alternate = x.Arguments.Get(argAlternateExchange); !x.alternate.Present() && x.Policy != nil {
		x.alternate = x.Policy.Definition.Get(argAlternateExchange)
	}
}

// applyPolicies works out the queue's settings. For a limit the lowest wins. Otherwise
// an argument beats an operator policy, and that an ordinary one.
func (q *Queue) applyPolicies(policies hamt.Map[*Policy]) {
	chosen := func(operator bool) *Policy {
		return choose(policies, q.Name, func(p *Policy) bool {
			return !q.Hidden() && p.Operator == operator && (q.Type == Classic && p.classic || q.Type == Quorum && p.quorum)
		})
	}
	policy, operator := chosen(false), chosen(true)
	var definition, args frame.Table
	for _, p := range []*Policy{policy, operator} {
		if p != nil {
			definition = overlay(definition, p.Definition, "")
		}
	}
	for name, value := range definition.All() {
		args = args.With("x-"+string(name), value)
	}
	s := parseSettings(q.Type, overlay(args, q.Arguments, "x-"))
	s.Policy, s.OperatorPolicy, s.PolicyDefinition = policy, operator, definition
	q.settings.Store(&s)
}

// overlay returns the fields of both tables. Where both have one, over wins unless it is a looser limit, or no number.
func overlay(under, over frame.Table, prefix string) frame.Table {
	if len(under) == 0 {
		return over
	}
	var both frame.Table
	for _, key := range []string{"message-ttl", "expires", "max-length", "max-length-bytes", "delivery-limit", "consumer-timeout"} {
		limit := under.Get(prefix + key)
		a, aOK := limit.Int()
		if b, bOK := over.Get(prefix + key).Int(); aOK && (!bOK || uint64(a) < uint64(b)) { // negative is none
			both = both.With(prefix+key, limit)
		}
	}
	both, _ = new(frame.Sorter).Sort(slices.Concat(both, over, under))
	return both
}
