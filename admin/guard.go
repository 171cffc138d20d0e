package admin

import (
	"net/http"
	"slices"

	"github.com/warrenmq/warren/topology"
)

// This file says who may use a route. Whoever gets this far has a management tag of some kind.

const notYours = "User not authorised to access object"

func (r *request) isAdministrator() bool { return r.user.HasTag(topology.TagAdministrator) }

func (r *request) isMonitor() bool {
	return r.user.HasTag(topology.TagMonitoring, topology.TagAdministrator)
}

func (r *request) isPolicymaker() bool {
	return r.user.HasTag(topology.TagPolicymaker, topology.TagAdministrator)
}

func refuseUnless(allowed bool, reason string) error {
	if !allowed {
		return notAuthorised(reason)
	}
	return nil
}

func anyone(*request) error { return nil }

func monitor(r *request) error { return refuseUnless(r.isMonitor(), "Not monitor user") }

func administrator(r *request) error {
	return refuseUnless(r.isAdministrator(), "Not administrator user")
}

// member admits those who may see into the path's vhost.
func member(r *request) error {
	if err := r.findVhost(); err != nil {
		return err
	}
	return refuseUnless(r.isMember(r.vhost), "User not authorised to access virtual host")
}

// observer admits members of the path's vhost, and monitors.
func observer(r *request) error {
	if r.isMonitor() {
		return r.findVhost()
	}
	return member(r)
}

// policymaker admits those who may set policies, in the path's vhost if it has one.
func policymaker(r *request) error {
	if !r.isPolicymaker() {
		return notAuthorised(notYours)
	}
	if !slices.Contains(r.matched.segments, "{vhost}") {
		return nil
	}
	if err := r.findVhost(); err != nil {
		return err
	}
	return refuseUnless(r.isMember(r.vhost), notYours)
}

// vhostAdministrator admits administrators, if the path's vhost exists.
func vhostAdministrator(r *request) error {
	if err := administrator(r); err != nil {
		return err
	}
	return r.findVhost()
}

func (r *request) isMember(v *topology.Vhost) bool {
	return r.isAdministrator() || r.user.Permission(v.Name) != nil
}

func (r *request) findVhost() error {
	switch r.vhost = r.Topology.Vhost(r.PathValue("vhost")); {
	case r.vhost != nil:
		return nil
	case r.Method == http.MethodPut || r.Method == http.MethodPost:
		return missing("vhost_not_found")
	}
	return notFound()
}

// scope returns the vhosts whose contents a list covers: the path's, or else all of which the user is a member.
func (r *request) scope() []*topology.Vhost {
	if r.vhost != nil {
		return []*topology.Vhost{r.vhost}
	}
	return slices.DeleteFunc(slices.Collect(r.Topology.Vhosts()), func(v *topology.Vhost) bool { return !r.isMember(v) })
}

// observed returns the vhosts whose totals the user may see.
func (r *request) observed() []*topology.Vhost {
	if r.isMonitor() {
		return slices.Collect(r.Topology.Vhosts())
	}
	return r.scope()
}
