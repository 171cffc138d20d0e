package conf

import (
	"cmp"
	"errors"
	"strings"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/topology"
)

func (r *reader) firstUser(o *warren.Options) {
	if s, set := r.peek("default_pass"); set && s.clipped {
		r.fail(s, "# starts a comment: put the password in single quotes, or a space before the comment")
	} else if strings.HasPrefix(s.value, "encrypted:") {
		r.fail(s, "Warren cannot decrypt values: set RABBITMQ_DEFAULT_PASS instead")
	}
	o.DefaultUser = cmp.Or(r.getenv("RABBITMQ_DEFAULT_USER"), r.text("default_user"))
	o.DefaultPassword = cmp.Or(r.getenv("RABBITMQ_DEFAULT_PASS"), r.text("default_pass"))
	if o.DefaultUser != "" && o.DefaultUser != topology.DefaultUser && o.DefaultPassword == "" {
		// It would get guest's password, and unlike guest could log in from anywhere.
		r.err = cmp.Or(r.err, errors.New("the default user has no password: set RABBITMQ_DEFAULT_PASS or default_pass"))
	}
	o.DefaultVhost = cmp.Or(r.getenv("RABBITMQ_DEFAULT_VHOST"), r.text("default_vhost"))
	o.DefaultTags = r.tags()
	o.DefaultPermissions = r.permissions()
}

func (r *reader) loopbackUsers(o *warren.Options) {
	const list = "loopback_users"
	o.RemoteGuest = r.none(list)
	for _, key := range r.under(list) {
		confined, _ := r.boolean(key)
		if user := strings.ReplaceAll(strings.TrimPrefix(key, list+"."), `\.`, "."); user == topology.DefaultUser {
			o.RemoteGuest = !confined
		} else if confined {
			o.LoopbackUsers = append(o.LoopbackUsers, user)
		}
	}
}

// tags is nil only if the file names none: switching every tag off must not make an administrator.
func (r *reader) tags() []string {
	const list = "default_user_tags"
	keys := r.under(list)
	if keys == nil {
		return nil
	}
	tags := []string{}
	for _, key := range keys {
		if on, _ := r.boolean(key); on {
			tags = append(tags, strings.TrimPrefix(key, list+"."))
		}
	}
	return tags
}

func (r *reader) permissions() *warren.Permissions {
	const section = "default_permissions"
	keys := r.under(section)
	if keys == nil {
		return nil
	}
	first, _ := r.peek(keys[0])
	pattern := func(name string) string {
		s, set := r.take(section + "." + name)
		if !set {
			r.fail(first, "%s.%s must be set too", section, name)
		}
		return s.value
	}
	return &warren.Permissions{Configure: pattern("configure"), Write: pattern("write"), Read: pattern("read")}
}
