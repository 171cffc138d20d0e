package definitions

import (
	"cmp"
	"fmt"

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
