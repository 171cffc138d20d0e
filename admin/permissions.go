package admin

import (
	"iter"
	"slices"

	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// answerGrants lists what users have been granted, narrowed to the user and the vhost that the path names, if any.
func answerGrants[T, V any](r *request, of func(*topology.User) iter.Seq[T], name func(T) (vhost, name string), view func(T) V) error {
	users := r.Topology.Users()
	if name := r.PathValue("user"); name != "" {
		u := r.Topology.User(name)
		if u == nil {
			return notFound()
		}
		users = slices.Values([]*topology.User{u})
	}
	var grants []T
	for u := range users {
		for grant := range of(u) {
			if vhost, _ := name(grant); r.vhost == nil || vhost == r.vhost.Name {
				grants = append(grants, grant)
			}
		}
	}
	if grants == nil && r.vhost != nil && r.PathValue("user") != "" {
		return notFound()
	}
	return answerEach(r, grants, name, view)
}

func listPermissions(r *request) error {
	return answerGrants(r, (*topology.User).Permissions,
		func(p *topology.Permission) (string, string) { return p.Vhost, p.User }, definitions.DescribePermission)
}

func listTopicPermissions(r *request) error {
	return answerGrants(r, (*topology.User).TopicPermissions,
		func(p *topology.TopicPermission) (string, string) { return p.Vhost, p.User + "\x00" + p.Exchange }, definitions.DescribeTopicPermission)
}

func getPermission(r *request) error {
	if u := r.Topology.User(r.PathValue("user")); u != nil {
		if p := u.Permission(r.PathValue("vhost")); p != nil {
			return r.answer(definitions.DescribePermission(p))
		}
	}
	return notFound()
}

func putPermission(r *request) error {
	var body definitions.Permission
	if err := r.decode(&body); err != nil {
		return err
	}
	body.User, body.Vhost = r.short("user"), r.short("vhost")
	return r.commitGrant(body.Put(r.Topology))
}

func putTopicPermission(r *request) error {
	var body definitions.TopicPermission
	if err := r.decode(&body); err != nil {
		return err
	}
	body.User, body.Vhost = r.short("user"), r.short("vhost")
	return r.commitGrant(body.Put(r.Topology))
}

// commitGrant answers 400 even for a missing user or vhost, as RabbitMQ does.
func (r *request) commitGrant(created bool, refusal *frame.Error) error {
	if refusal != nil {
		return badRequest("%s", refusal.Detail)
	}
	return r.commit(created)
}

func deletePermission(r *request) error {
	return r.commitDelete(r.Topology.DeletePermission(r.PathValue("user"), r.PathValue("vhost")))
}

func deleteTopicPermissions(r *request) error {
	only := r.PathValue("exchange")
	return r.commitDelete(r.Topology.DeleteTopicPermissions(r.PathValue("user"), r.PathValue("vhost"),
		func(exchange string) bool { return only == "" || exchange == only }))
}
