package definitions

import (
	"cmp"
	"encoding/base64"
	"strings"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// This file puts single entries into a topology.

func invalid(format string, args ...any) *frame.Error {
	return frame.Errorf(frame.PreconditionFailed, format, args...)
}

// Put adds or replaces the user. With neither a password nor a hash, no password logs in.
func (u *User) Put(t *topology.Topology) (created bool, _ *frame.Error) {
	credential := topology.NewCredential(u.Password)
	if u.PasswordHash != "" {
		if u.Password != "" {
			return false, invalid("both_password_and_password_hash_are_provided")
		}
		hash, err := base64.StdEncoding.DecodeString(u.PasswordHash)
		if err != nil {
			return false, invalid("password_hash is not base64")
		}
		credential = topology.Credential{Hashing: cmp.Or(u.HashingAlgorithm, topology.SHA256), Hash: hash}
	}
	return t.PutUser(topology.User{Name: string(u.Name), Credential: credential, Tags: u.Tags})
}

// Put adds or changes the vhost. If it is new, its creator, if any, gets full permissions there.
func (v *Vhost) Put(t *topology.Topology, creator string) (created bool, _ *frame.Error) {
	name := string(v.Name)
	info := topology.VhostInfo{Description: cmp.Or(v.Description, v.Nested.Description), Tags: v.Tags, DefaultQueueType: v.queueType()}
	if info.Tags == nil {
		info.Tags = v.Nested.Tags
	}
	if old := t.Vhost(name); old != nil && info.DefaultQueueType == "" {
		info.DefaultQueueType = old.Snapshot().Info().DefaultQueueType
	}
	created, err := t.PutVhost(name, info)
	if created && err == nil && creator != "" {
		_, err = t.PutPermission(topology.Permission{User: creator, Vhost: name, Configure: ".*", Write: ".*", Read: ".*"})
	}
	return created, err
}

func (v *Vhost) queueType() topology.QueueType {
	return cmp.Or(parseQueueType(v.DefaultQueueType), parseQueueType(v.Nested.DefaultQueueType))
}

// parseQueueType also knows the Erlang names that some versions of RabbitMQ let into their exports.
func parseQueueType(name string) topology.QueueType {
	if name == "undefined" {
		return ""
	}
	return topology.QueueType(strings.TrimSuffix(strings.TrimPrefix(name, "rabbit_"), "_queue"))
}

// Put sets the permission.
func (p *Permission) Put(t *topology.Topology) (created bool, _ *frame.Error) {
	err := jsonform.Require(jsonform.Has("configure", p.Configure), jsonform.Has("write", p.Write), jsonform.Has("read", p.Read))
	if err != nil {
		return false, err
	}
	return t.PutPermission(topology.Permission{
		User: string(p.User), Vhost: string(p.Vhost), Configure: *p.Configure, Write: *p.Write, Read: *p.Read,
	})
}

// Put sets the topic permission.
func (p *TopicPermission) Put(t *topology.Topology) (created bool, _ *frame.Error) {
	err := jsonform.Require(jsonform.Has("exchange", p.Exchange), jsonform.Has("write", p.Write), jsonform.Has("read", p.Read))
	if err != nil {
		return false, err
	}
	return t.PutTopicPermission(topology.TopicPermission{
		User: string(p.User), Vhost: string(p.Vhost), Exchange: string(*p.Exchange), Write: *p.Write, Read: *p.Read,
	})
}

// Put adds or replaces the policy of that name.
func (r *Rule) Put(v *topology.Vhost, name string, operator bool) (topology.PolicyChange, *frame.Error) {
	if err := jsonform.Require(jsonform.Has("pattern", r.Pattern), jsonform.Has("definition", r.Definition)); err != nil {
		return topology.PolicyChange{}, err
	}
	return v.PutPolicy(topology.Policy{
		Name: name, Pattern: *r.Pattern, ApplyTo: r.ApplyTo, Priority: int64(r.Priority),
		Definition: frame.Table(*r.Definition), Operator: operator,
	})
}

// IgnoredKeys says which of a policy's keys have no effect, if any.
func IgnoredKeys(v *topology.Vhost, policy string, keys []string) []string {
	if len(keys) == 0 {
		return nil
	}
	r := topology.Resource{Kind: "policy", Name: policy, Vhost: v.Name}
	return []string{r.String() + ": these keys have no effect: " + strings.Join(keys, ", ")}
}

// Declare returns the method that declares the exchange.
func (x *Exchange) Declare() *frame.ExchangeDeclare {
	return &frame.ExchangeDeclare{
		Exchange: string(x.Name), Type: string(x.Type), Arguments: frame.Table(x.Arguments),
		Durable: bool(x.Durable), AutoDelete: bool(x.AutoDelete), Internal: bool(x.Internal),
	}
}
