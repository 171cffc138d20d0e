package management

import "testing"

func TestVhostsAreIsolated(t *testing.T) {
	s := newScene(t)
	other := s.newVhost()
	here, there := s.connect(), other.connect()
	other.govern(policies, `"max-length":1`)
	for _, c := range []client{here, there} {
		c.queue("q", nil)
		s.ok(c.QueueBind("q", "", "amq.fanout", false, nil))
	}
	s.ok(here.publish("amq.fanout", "", "a"))
	here.fill("q", "b")
	there.fill("q", "x", "y")
	there.yields("q", "y")
	other.delete("queues/{v}/q").is(204)
	here.yields("q", "a", "b")

	other.get("queues/{v}").has(`[]`)
	s.get("policies/{v}").has(`[]`)
	other.raised(second(there.QueuePurge("q", false)), "404 NOT_FOUND - no queue 'q' in vhost '{v}'")
}

func TestDeletingAVhost(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser(""), ".*", ".*", ".*")
	c, bystander := u.connect(), s.newVhost().connect()
	c.queue("q", nil, "a")
	s.govern(policies, `"max-length":1`)
	s.put("exchanges/{v}/e", `{}`).is(201)
	s.await("connections/username/"+u.user, `["<object>"]`)

	c.closedBy(func() { s.delete("vhosts/{v}").is(204) }, "320 CONNECTION_FORCED - vhost '{v}' is deleted")
	s.raised(second(s.dial()), "530 NOT_ALLOWED - vhost {v} not found")
	bystander.queue("still-open", nil)

	s.put("vhosts/{v}", `{}`).is(201)
	for _, list := range []string{"queues/{v}", "policies/{v}", "users/" + u.user + "/permissions"} {
		s.get(list).has(`[]`)
	}
	s.get("exchanges/{v}/e").isMissing()
	again := s.connect()
	again.queue("q", nil, "b", "c")
	again.yields("q", "b", "c")
}
