package definitions

import (
	"cmp"
	"encoding/base64"
	"iter"
	"slices"
	"strings"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

const argQueueType = "x-queue-type"

// DescribeUser returns a user's entry.
func DescribeUser(u *topology.User) User {
	return User{Name: jsonform.Short(u.Name), PasswordHash: base64.StdEncoding.EncodeToString(u.Hash), HashingAlgorithm: u.Hashing, Tags: u.Tags}
}

// DescribeVhost returns a vhost's entry.
func DescribeVhost(v *topology.Vhost) Vhost {
	info := v.Snapshot().Info()
	metadata := Metadata{info.Description, info.Tags, string(cmp.Or(info.DefaultQueueType, topology.Classic))}
	return Vhost{Name: jsonform.Short(v.Name), Metadata: metadata, Nested: metadata}
}

// DescribePermission returns a permission's entry.
func DescribePermission(p *topology.Permission) Permission {
	return Permission{jsonform.Short(p.User), jsonform.Short(p.Vhost), new(p.Configure), new(p.Write), new(p.Read)}
}

// DescribeTopicPermission returns a topic permission's entry.
func DescribeTopicPermission(p *topology.TopicPermission) TopicPermission {
	return TopicPermission{jsonform.Short(p.User), jsonform.Short(p.Vhost), new(jsonform.Short(p.Exchange)), new(p.Write), new(p.Read)}
}

// DescribePolicy returns a policy's entry.
func DescribePolicy(vhost string, p *topology.Policy) Policy {
	rule := Rule{new(p.Pattern), p.ApplyTo, new(jsonform.Table(p.Definition)), jsonform.Int(p.Priority)}
	return Policy{jsonform.Short(vhost), jsonform.Short(p.Name), rule}
}

// DescribeQueue returns a queue's entry. Its arguments always name its type, as on RabbitMQ.
func DescribeQueue(vhost string, q *topology.Queue) Queue {
	return Queue{
		Name: jsonform.Short(q.Name), Vhost: jsonform.Short(vhost), Type: string(q.Type),
		Durable: jsonform.Bool(q.Durable), AutoDelete: jsonform.Bool(q.AutoDelete), Arguments: jsonform.Table(withType(q.Arguments, q.Type)),
	}
}

// withType returns a copy of a queue's arguments that names that type, or none if it is empty.
func withType(arguments frame.Table, t topology.QueueType) frame.Table {
	if arguments = arguments.AppendWithout(nil, argQueueType); t == "" {
		return arguments
	}
	return arguments.WithString(argQueueType, string(t))
}

// DescribeExchange returns an exchange's entry.
func DescribeExchange(vhost string, x *topology.Exchange) Exchange {
	return Exchange{
		Name: jsonform.Short(x.Name), Vhost: jsonform.Short(vhost), Type: jsonform.Short(x.Type), Arguments: jsonform.Table(x.Arguments),
		Durable: jsonform.Bool(x.Durable), AutoDelete: jsonform.Bool(x.AutoDelete), Internal: jsonform.Bool(x.Internal),
	}
}

// DescribeBinding returns a binding's entry.
func DescribeBinding(vhost string, b *topology.Binding) Binding {
	entry := Binding{
		Source: jsonform.Short(b.Source), Vhost: jsonform.Short(vhost), Destination: jsonform.Short(b.Destination.Name),
		DestinationType: ToQueue, RoutingKey: jsonform.Short(b.Key), Arguments: jsonform.Table(b.Arguments),
	}
	if b.Destination.Exchange {
		entry.DestinationType = ToExchange
	}
	return entry
}

// sorted gives exports a fixed order, so that two of them can be compared.
func sorted[T any](items iter.Seq[T], key func(T) string) []T {
	return slices.SortedFunc(items, func(a, b T) int { return strings.Compare(key(a), key(b)) })
}

func newFile() *File {
	return &File{Parameters: []Parameter{}, Policies: []Policy{}, Queues: []Queue{}, Exchanges: []Exchange{}, Bindings: []Binding{}}
}

// Export returns the definitions of a whole broker.
func Export(t *topology.Topology) (*File, error) {
	f := newFile()
	f.Users, f.Vhosts, f.GlobalParameters = []User{}, []Vhost{}, []Parameter{}
	f.Permissions, f.TopicPermissions = []Permission{}, []TopicPermission{}
	for _, u := range sorted(t.Users(), func(u *topology.User) string { return u.Name }) {
		f.Users = append(f.Users, DescribeUser(u))
		for _, p := range sorted(u.Permissions(), func(p *topology.Permission) string { return p.Vhost }) {
			f.Permissions = append(f.Permissions, DescribePermission(p))
		}
		for _, p := range sorted(u.TopicPermissions(), func(p *topology.TopicPermission) string { return p.Vhost + "\x00" + p.Exchange }) {
			f.TopicPermissions = append(f.TopicPermissions, DescribeTopicPermission(p))
		}
	}
	for _, v := range sorted(t.Vhosts(), func(v *topology.Vhost) string { return v.Name }) {
		f.Vhosts = append(f.Vhosts, DescribeVhost(v))
		if err := f.add(v.Name, v.Snapshot()); err != nil {
			return nil, err
		}
	}
	return f, nil
}

// ExportVhost returns the definitions of one vhost, which do not name it.
func ExportVhost(v *topology.Vhost) (*File, error) {
	f := newFile()
	return f, f.add("", v.Snapshot())
}

// add adds what is in a vhost, but for its exclusive queues and built-in exchanges.
func (f *File) add(vhost string, s *topology.Snapshot) error {
	for _, p := range sorted(s.Policies(), func(p *topology.Policy) string { return p.Name }) {
		entry := DescribePolicy(vhost, p)
		if !p.Operator {
			f.Policies = append(f.Policies, entry)
			continue
		}
		value, err := jsonform.Encode(entry.Rule)
		if err != nil {
			return err
		}
		f.Parameters = append(f.Parameters, Parameter{entry.Vhost, operatorPolicy, entry.Name, value})
	}
	for _, q := range sorted(s.Queues(), func(q *topology.Queue) string { return q.Name }) {
		if q.Owner == 0 {
			f.Queues = append(f.Queues, DescribeQueue(vhost, q))
		}
	}
	for _, x := range sorted(s.Exchanges(), func(x *topology.Exchange) string { return x.Name }) {
		if x.Name != "" && !strings.HasPrefix(x.Name, "amq.") {
			f.Exchanges = append(f.Exchanges, DescribeExchange(vhost, x))
		}
		for _, b := range slices.SortedFunc(x.Bindings(), compareBindings) {
			if b.Destination.Exchange || s.Queue([]byte(b.Destination.Name)).Owner == 0 {
				f.Bindings = append(f.Bindings, DescribeBinding(vhost, b))
			}
		}
	}
	return nil
}

func compareBindings(a, b *topology.Binding) int {
	return cmp.Or(strings.Compare(a.Destination.Name, b.Destination.Name), strings.Compare(a.Key, b.Key), slices.Compare(a.Arguments, b.Arguments))
}
