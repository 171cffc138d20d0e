package definitions

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// Target is where a file is imported.
type Target struct {
	Topology *topology.Topology
	// Place chooses the shard of a new queue.
	Place func(*topology.Queue) int
	// Vhost, if set, takes every entry, whichever vhost that names.
	Vhost string
	// User, if set, gets full permissions in the vhosts that are new.
	User string
}

// Outcome is what an import did.
type Outcome struct {
	// Queues are new or have new settings, which their shards have yet to hear of.
	Queues []*topology.Queue
	// LeftOut has a line for each thing that was not imported, with the reason.
	LeftOut []string
}

// Rehearsal returns a copy of the target, on which files can be tried so that a bad one changes nothing.
func (t Target) Rehearsal() Target {
	t.Topology, t.Place = t.Topology.Rehearse(), func(*topology.Queue) int { return 0 }
	return t
}

// importer is one pass over a file. It stops at the first error.
type importer struct {
	Target
	Outcome
	// absent are the queues and exchanges that were left out, and take their bindings with them.
	absent map[topology.Resource]bool
	err    error
}

// Import adds the file to a topology. What came before a bad entry stays, and is in the Outcome.
func (f *File) Import(to Target) (Outcome, error) {
	im := &importer{Target: to, absent: map[topology.Resource]bool{}}
	for _, name := range f.unknownSections {
		im.leaveOut("section '%s': it is unknown", name)
	}
	if im.Vhost == "" {
		each(im, "users", f.Users, im.user)
		each(im, "vhosts", f.Vhosts, im.vhost)
		each(im, "permissions", f.Permissions, im.permission)
		each(im, "topic_permissions", f.TopicPermissions, im.topicPermission)
		each(im, "global_parameters", f.GlobalParameters, im.globalParameter)
	} else if len(f.Users)+len(f.Vhosts)+len(f.Permissions)+len(f.TopicPermissions) > 0 {
		im.leaveOut("users, vhosts and permissions: the import is into one vhost")
	}
	each(im, "parameters", f.Parameters, im.parameter)
	each(im, "policies", f.Policies, im.policy)
	each(im, "queues", f.Queues, im.queue)
	each(im, "exchanges", f.Exchanges, im.exchange)
	each(im, "bindings", f.Bindings, im.binding)
	return im.Outcome, im.err
}

// each imports a section. The name that put returns with a refusal helps to find the entry.
func each[T any](im *importer, section string, entries []T, put func(T) (jsonform.Short, *frame.Error)) {
	for i := 0; i < len(entries) && im.err == nil; i++ {
		if name, refusal := put(entries[i]); refusal != nil {
			im.err = fmt.Errorf("%s[%d] (%q): %s", section, i, name, refusal.Detail)
		}
	}
}

func (im *importer) leaveOut(format string, args ...any) {
	im.LeftOut = append(im.LeftOut, fmt.Sprintf(format, args...))
}

// find returns the vhost that an entry goes into.
func (im *importer) find(named jsonform.Short) (*topology.Vhost, *frame.Error) {
	name := cmp.Or(im.Vhost, string(named))
	if name == "" {
		return nil, invalid("it names no vhost; the export of one vhost must be imported into a vhost")
	}
	if v := im.Topology.Vhost(name); v != nil {
		return v, nil
	}
	return nil, invalid("Please create virtual host %q prior to importing definitions.", name)
}

func (im *importer) user(u User) (jsonform.Short, *frame.Error) {
	if len(u.Limits) > 0 {
		im.leaveOut("limits of user '%s': they are not supported", u.Name)
	}
	_, err := u.Put(im.Topology)
	return u.Name, err
}

func (im *importer) vhost(v Vhost) (jsonform.Short, *frame.Error) {
	if len(v.Limits) > 0 {
		im.leaveOut("limits of vhost '%s': they are not supported", v.Name)
	}
	if t := v.queueType(); !supported(t) {
		im.leaveOut("default queue type of vhost '%s': type '%s' is not supported", v.Name, t)
		v.DefaultQueueType, v.Nested.DefaultQueueType = "", ""
	}
	_, err := v.Put(im.Topology, im.User)
	return v.Name, err
}

func (im *importer) permission(p Permission) (jsonform.Short, *frame.Error) {
	_, err := p.Put(im.Topology)
	return p.User, err
}

func (im *importer) topicPermission(p TopicPermission) (jsonform.Short, *frame.Error) {
	_, err := p.Put(im.Topology)
	return p.User, err
}

func (im *importer) globalParameter(p Parameter) (jsonform.Short, *frame.Error) {
	// Every RabbitMQ exports an id and an empty list of tags, which no operator has set.
	if p.Name != "internal_cluster_id" && string(p.Value) != "[]" {
		im.leaveOut("global parameter '%s': it is not supported", p.Name)
	}
	return p.Name, nil
}

func (im *importer) parameter(p Parameter) (jsonform.Short, *frame.Error) {
	if p.Component != operatorPolicy {
		im.leaveOut("%s: that component is not supported", topology.Resource{Kind: p.Component, Name: string(p.Name), Vhost: cmp.Or(im.Vhost, string(p.Vhost))})
		return p.Name, nil
	}
	policy := Policy{Vhost: p.Vhost, Name: p.Name}
	if err := jsonform.Decode(p.Value, &policy.Rule); err != nil {
		return p.Name, invalid("value: %v", err)
	}
	return p.Name, im.putPolicy(policy, true)
}

func (im *importer) policy(p Policy) (jsonform.Short, *frame.Error) {
	return p.Name, im.putPolicy(p, false)
}

func (im *importer) putPolicy(p Policy, operator bool) *frame.Error {
	v, err := im.find(p.Vhost)
	if err != nil {
		return err
	}
	change, err := p.Put(v, string(p.Name), operator)
	im.Queues = append(im.Queues, change.Queues...)
	im.LeftOut = append(im.LeftOut, IgnoredKeys(v, string(p.Name), change.Ignored)...)
	return err
}

func supported(t topology.QueueType) bool {
	return t == "" || t == topology.Classic || t == topology.Quorum
}

func (im *importer) queue(q Queue) (jsonform.Short, *frame.Error) {
	v, err := im.find(q.Vhost)
	if err != nil {
		return q.Name, err
	}
	r, arguments := v.QueueResource(topology.CleanName(string(q.Name))), frame.Table(q.Arguments)
	kind := cmp.Or(parseQueueType(arguments.Get(argQueueType).String()), parseQueueType(q.Type))
	switch {
	case r.Name == "":
		return q.Name, invalid("it has no name")
	case !supported(kind):
		im.omit(r, fmt.Sprintf("type '%s' is not supported", kind))
		return q.Name, nil
	case r.CheckUnreserved() != nil:
		im.omit(r, "its name is reserved")
		return q.Name, nil
	}
	wanted := &topology.Queue{Name: r.Name, Durable: bool(q.Durable), AutoDelete: bool(q.AutoDelete), Arguments: withType(arguments, kind)}
	declared, err := v.DeclareQueue(wanted, im.Place)
	switch {
	case declared == wanted:
		im.Queues = append(im.Queues, wanted)
	case declared != nil && declared.Owner != 0:
		im.omit(r, "a connection has an exclusive queue of that name")
		return q.Name, nil
	case declared != nil:
		im.keepExisting(r, err)
		return q.Name, nil
	}
	return q.Name, err
}

func (im *importer) exchange(x Exchange) (jsonform.Short, *frame.Error) {
	v, err := im.find(x.Vhost)
	if err != nil || x.Name == "" && x.Type == jsonform.Short(topology.Direct) { // the default one
		return x.Name, err
	}
	wanted := topology.NewExchange(x.Declare())
	r := v.ExchangeResource(wanted.Name)
	switch {
	case wanted.Name == "" || wanted.Type == "":
		err = invalid("it needs a name and a type")
	case v.Snapshot().Exchange(r.Name) != nil:
		im.keepExisting(r, v.DeclareExchange(wanted))
	case r.CheckUnreserved() != nil:
		im.omit(r, "its name is reserved")
	case !slices.Contains(topology.ExchangeTypes(), wanted.Type):
		im.omit(r, fmt.Sprintf("type '%s' is not supported", wanted.Type))
	default:
		err = v.DeclareExchange(wanted)
	}
	return x.Name, err
}

func (im *importer) omit(r topology.Resource, reason string) {
	im.absent[r] = true
	im.leaveOut("%s: %s", r, reason)
}

// keepExisting reports a refused redeclare. It does not fail the import, as it does not on RabbitMQ.
func (im *importer) keepExisting(r topology.Resource, refusal *frame.Error) {
	if refusal != nil {
		im.leaveOut("%s: it exists with other settings, which stay (%s)", r, refusal.Detail)
	}
}

func (im *importer) binding(b Binding) (jsonform.Short, *frame.Error) {
	v, err := im.find(b.Vhost)
	if err != nil {
		return b.Destination, err
	}
	if b.DestinationType != ToQueue && b.DestinationType != ToExchange {
		return b.Destination, invalid(`"destination_type" must be %q or %q`, ToQueue, ToExchange)
	}
	from := v.ExchangeResource(string(b.Source))
	to := topology.Resource{Kind: b.DestinationType, Name: string(b.Destination), Vhost: v.Name}
	switch {
	case b.Source == "" && b.DestinationType == ToQueue && b.RoutingKey == b.Destination: // every queue has it
	case im.absent[from] || im.absent[to]:
		im.leaveOut("binding from exchange '%s' to %s with key '%s': one of its ends is left out", b.Source, to, b.RoutingKey)
	default:
		err = v.Bind(topology.Binding{
			Source: from.Name, Destination: topology.Destination{Name: to.Name, Exchange: to.Kind == ToExchange},
			Key: string(b.RoutingKey), Arguments: frame.Table(b.Arguments),
		}, 0)
	}
	return b.Destination, err
}
