package management

import (
	"slices"
	"testing"
)

func TestHTTPNeedsALogin(t *testing.T) {
	s := newScene(t)
	if s.as("", "").get("overview").is(401).header.Get("WWW-Authenticate") == "" {
		t.Error("a request without a login is not asked for one")
	}
	s.as(s.user, "wrong").get("overview").is(401)
	s.as(s.vhost, "unknown").get("overview").is(401)
}

func TestWhatEachTagAllows(t *testing.T) {
	var (
		anyTag      = []string{"management", "policymaker", "monitoring", "administrator"}
		policymaker = []string{"policymaker", "administrator"}
		monitoring  = []string{"monitoring", "administrator"}
		admin       = []string{"administrator"}
	)
	const policy = `{"pattern":"^x","definition":{"max-length":1}}`
	requests := []struct {
		method, path, body string
		tags               []string
		status             int
	}{
		{"GET", "whoami", "", anyTag, 200},
		{"GET", "overview", "", anyTag, 200},
		{"GET", "vhosts", "", anyTag, 200},
		{"GET", "queues/{v}", "", anyTag, 200},
		{"GET", "connections", "", anyTag, 200},
		{"GET", "policies/{v}", "", anyTag, 200},
		{"PUT", "queues/{v}/q", `{}`, anyTag, 201},
		{"GET", "nodes", "", monitoring, 200},
		{"PUT", "policies/{v}/p", policy, policymaker, 201},
		{"DELETE", "policies/{v}/p", "", policymaker, 204},
		{"PUT", "operator-policies/{v}/p", policy, admin, 201},
		{"GET", "users", "", admin, 200},
		{"GET", "users/{u}", "", admin, 200},
		{"GET", "permissions", "", admin, 200},
		{"GET", "topic-permissions", "", admin, 200},
		{"GET", "definitions", "", admin, 200},
		{"POST", "definitions", `{}`, admin, 204},
		{"PUT", "permissions/{v}/{u}", `{"configure":".*","write":".*","read":".*"}`, admin, 204},
		{"PUT", "users/{u}", `{"password":"secret","tags":"administrator"}`, admin, 204},
		{"PUT", "vhosts/{v}", `{}`, admin, 204},
		{"DELETE", "vhosts/{v}", "", admin, 204},
	}
	for _, tag := range append([]string{"unknown"}, anyTag...) {
		t.Run(tag, func(t *testing.T) {
			s := newScene(t)
			u := s.grant(s.newUser(tag), ".*", ".*", ".*")
			for _, r := range requests {
				if !slices.Contains(r.tags, tag) {
					r.status = 401
				}
				u.call(r.method, r.path, r.body, nil).is(r.status)
			}
		})
	}
}

func TestUsersSeeOnlyTheirVhosts(t *testing.T) {
	s := newScene(t)
	hidden := s.newVhost()
	for _, v := range []scene{s, hidden} {
		v.put("queues/{v}/q", `{"durable":true}`).is(201)
		v.govern(policies, `"max-length":1`)
	}
	u := s.grant(s.newUser("policymaker"), ".*", ".*", ".*")
	u.get("vhosts").has(`[{"name":"{v}"}]`)
	for _, list := range []string{"queues", "bindings", "policies"} {
		u.get(list).has(`[{"vhost":"{v}"}]`)
	}
	u.get("queues?page=1").has(`{"total_count":1}`)

	u = u.in(hidden.vhost)
	for _, path := range []string{"queues/{v}", "queues/{v}/q", "exchanges/{v}", "bindings/{v}", "policies/{v}/p", "definitions/{v}"} {
		u.get(path).is(401)
	}
	u.delete("policies/{v}/p").is(401)
	u.fetch("q", 1, "ack_requeue_true").is(401)

	monitor := hidden.newUser("monitoring")
	monitor.get("vhosts").has(`["…",{"name":"{v}"}]`)
	monitor.delete("queues/{v}/q").is(401)
}

func TestWhoSeesAndClosesAConnection(t *testing.T) {
	s := newScene(t)
	u, monitor := s.grant(s.newUser("management"), "", "", ""), s.newUser("monitoring")
	own, other := u.connect(), s.connect()
	monitor.await("connections", `["…",{"name":"`+own.name()+`"},{"name":"`+other.name()+`"}]`)
	u.get("connections").has(`[{"user":"{u}"}]`)
	u.await("channels", `[{"user":"{u}"}]`)
	u.get(other.path()).is(401)
	u.delete(other.path()).is(401)
	monitor.get(other.path()).is(200)
	monitor.delete(other.path()).is(401)
	own.closedBy(func() { u.delete(own.path()).is(204) }, "320 CONNECTION_FORCED - …")
	other.queue("still-open", nil)
}

func TestLosingATagOrAVhostTakesEffectAtOnce(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser("administrator"), ".*", ".*", ".*")
	u.get("users").is(200)
	s.put("users/"+u.user, `{"password":"secret","tags":"management"}`).is(204)
	u.get("users").is(401)
	u.get("queues/{v}").is(200)
	s.delete("permissions/{v}/" + u.user).is(204)
	u.get("queues/{v}").is(401)
}

func TestPagesOfOtherSitesCannotAct(t *testing.T) {
	s := newScene(t)
	s.warrenOnly("RabbitMQ leaves it to the browser to stop a request from another origin")
	s.call("PUT", "queues/{v}/q", `{}`, map[string]string{"Origin": "http://other.example", "Sec-Fetch-Site": "cross-site"}).is(403)
	s.get("queues/{v}").has(`[]`)
}
