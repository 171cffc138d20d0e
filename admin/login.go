package admin

import (
	"net/netip"
	"time"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/topology"
)

// authenticate returns the request's user, or nil. Failures count together with those over AMQP.
func (r *request) authenticate() *topology.User {
	name, password, given := r.BasicAuth()
	if !given {
		return nil
	}
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // if that fails, it is not loopback
	user, slow := r.Sessions.LogIn(name, password, peer)
	if slow {
		select {
		case <-time.After(session.LoginDelay):
		case <-r.Context().Done(): // a peer that has only half closed is still listening
			return nil
		}
	}
	if user != nil {
		r.crowd.keep(r.Context())
	}
	return user
}

// logIn admits only a user with a management tag of some kind.
func (r *request) logIn() error {
	if r.user = r.authenticate(); r.user == nil {
		if r.Header.Get("X-Requested-With") == "" { // a page with a login form does not want the browser's too
			r.out.Header().Set("WWW-Authenticate", `Basic realm="Warren"`)
		}
		return badLogin()
	}
	if !r.user.HasTag(topology.TagManagement, topology.TagPolicymaker) && !r.isMonitor() {
		return notAuthorised("Not management user")
	}
	return nil
}
