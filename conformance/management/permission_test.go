package management

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

// refused is the exception for a missing permission, as in refused("read", "queue 'q'").
func refused(permission, resource string) string {
	return fmt.Sprintf("403 ACCESS_REFUSED - %s access to %s in vhost '{v}' refused for user '{u}'", permission, resource)
}

// A need is a permission on a resource.
type need struct{ permission, kind, name string }

// allowing gives a new user just these permissions.
func (s scene) allowing(needs []need) scene {
	s.t.Helper()
	patterns := map[string]string{}
	for _, n := range needs {
		patterns[n.permission] += "^" + n.name + "$|"
	}
	pattern := func(permission string) string { return strings.TrimSuffix(patterns[permission], "|") }
	return s.grant(s.newUser("management"), pattern("configure"), pattern("write"), pattern("read"))
}

// Each operation is refused without any one of its needs, and works with nothing more.
func TestWhatEachOperationNeeds(t *testing.T) {
	const message = `{"routing_key":"q","properties":{},"payload":"","payload_encoding":"string"}`
	for name, op := range map[string]struct {
		needs []need
		amqp  func(client) error
		http  func(scene) answer
	}{
		"declare a queue": {
			[]need{{"configure", "queue", "new"}},
			func(c client) error { return c.declare("new", nil) },
			func(s scene) answer { return s.put("queues/{v}/new", `{"durable":true}`) },
		},
		"declare a queue that dead-letters": {
			[]need{{"configure", "queue", "new"}, {"read", "queue", "new"}, {"write", "exchange", "e"}},
			func(c client) error { return c.declare("new", amqp.Table{"x-dead-letter-exchange": "e"}) },
			func(s scene) answer {
				return s.put("queues/{v}/new", `{"durable":true,"arguments":{"x-dead-letter-exchange":"e"}}`)
			},
		},
		"delete a queue": {
			[]need{{"configure", "queue", "q"}},
			func(c client) error { return second(c.QueueDelete("q", false, false, false)) },
			func(s scene) answer { return s.delete("queues/{v}/q") },
		},
		"declare an exchange": {
			[]need{{"configure", "exchange", "new"}},
			func(c client) error { return c.ExchangeDeclare("new", "direct", false, false, false, false, nil) },
			func(s scene) answer { return s.put("exchanges/{v}/new", `{}`) },
		},
		"declare an exchange with an alternate": {
			[]need{{"configure", "exchange", "new"}, {"read", "exchange", "new"}, {"write", "exchange", "e"}},
			func(c client) error {
				return c.ExchangeDeclare("new", "direct", false, false, false, false, amqp.Table{"alternate-exchange": "e"})
			},
			func(s scene) answer { return s.put("exchanges/{v}/new", `{"arguments":{"alternate-exchange":"e"}}`) },
		},
		"delete an exchange": {
			[]need{{"configure", "exchange", "e"}},
			func(c client) error { return c.ExchangeDelete("e", false, false) },
			func(s scene) answer { return s.delete("exchanges/{v}/e") },
		},
		"bind a queue": {
			[]need{{"write", "queue", "q"}, {"read", "exchange", "e"}},
			func(c client) error { return c.QueueBind("q", "new", "e", false, nil) },
			func(s scene) answer { return s.post("bindings/{v}/e/e/q/q", `{}`) },
		},
		"unbind a queue": {
			[]need{{"write", "queue", "q"}, {"read", "exchange", "e"}},
			func(c client) error { return c.QueueUnbind("q", "k", "e", nil) },
			func(s scene) answer { return s.delete("bindings/{v}/e/e/q/q/k") },
		},
		"bind an exchange": {
			[]need{{"write", "exchange", "e"}, {"read", "exchange", "amq.fanout"}},
			func(c client) error { return c.ExchangeBind("e", "", "amq.fanout", false, nil) },
			func(s scene) answer { return s.post("bindings/{v}/e/amq.fanout/e/e", `{}`) },
		},
		"publish": {
			[]need{{"write", "exchange", "e"}},
			func(c client) error { return c.publish("e", "k", "") },
			func(s scene) answer { return s.post("exchanges/{v}/e/publish", message) },
		},
		"publish to the default exchange": {
			[]need{{"write", "exchange", "amq.default"}},
			func(c client) error { return c.publish("", "q", "") },
			func(s scene) answer { return s.send("q", `{}`, "") },
		},
		"get": {
			[]need{{"read", "queue", "q"}},
			func(c client) error { _, _, err := c.Get("q", true); return err },
			func(s scene) answer { return s.fetch("q", 1, "ack_requeue_true") },
		},
		"consume": {
			needs: []need{{"read", "queue", "q"}},
			amqp:  func(c client) error { return second(c.Consume("q", "", true, false, false, false, nil)) },
		},
		"purge": {
			[]need{{"read", "queue", "q"}},
			func(c client) error { return second(c.QueuePurge("q", false)) },
			func(s scene) answer { return s.delete("queues/{v}/q/contents") },
		},
		"declare passively": {
			amqp: func(c client) error { return second(c.QueueDeclarePassive("q", true, false, false, false, nil)) },
			http: func(s scene) answer { return s.get("queues/{v}/q") },
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.put("queues/{v}/q", `{"durable":true}`).is(201)
			s.put("exchanges/{v}/e", `{}`).is(201)
			s.post("bindings/{v}/e/e/q/q", `{"routing_key":"k"}`).is(201)
			for i, lacking := range op.needs {
				u := s.allowing(slices.Delete(slices.Clone(op.needs), i, i+1))
				u.raised(op.amqp(u.connect()), refused(lacking.permission, lacking.kind+" '"+lacking.name+"'"))
				if op.http != nil {
					// RabbitMQ reports a refused publish as it does any that fails.
					if a := op.http(u); a.status != 400 || !strings.HasPrefix(name, "publish") {
						a.is(401)
					}
				}
			}
			u := s.allowing(op.needs)
			if op.http != nil {
				if a := op.http(u); a.status >= 300 {
					t.Errorf("%s: status %d: %s", a.request, a.status, a.body)
				}
			}
			s.report(op.amqp(u.connect()))
		})
	}
}

func TestPermissionPatterns(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser(""), "jobs(?!-secret)", "", "")
	c := u.connect()
	s.report(c.declare("my-jobs-1", nil))
	u.raised(c.declare("jobs-secret", nil), refused("configure", "queue 'jobs-secret'"))
	u.raised(c.fresh().declare("JOBS", nil), refused("configure", "queue 'JOBS'"))
	u.raised(c.fresh().declare("", nil), "403 ACCESS_REFUSED - configure access to queue 'amq.gen-…")
}

func TestVhostNeedsAPermission(t *testing.T) {
	s := newScene(t)
	for _, tags := range []string{"", "administrator"} {
		u := s.newUser(tags)
		u.raised(second(u.dial()), "530 NOT_ALLOWED - access to vhost '{v}' refused for user '{u}'")
		u.put("queues/{v}/q", `{}`).is(401)
		s.grant(u, "", "", "").connect()
	}
}

func TestTopicPermissions(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser("management"), ".*", ".*", ".*")
	for _, exchange := range []string{"amq.topic", "amq.direct"} {
		s.put("topic-permissions/{v}/"+u.user, `{"exchange":"`+exchange+`","write":"^{username}\\.","read":"^eu\\."}`)
	}
	refusedTopic := func(permission, key string) string {
		return refused(permission, "topic '"+key+"' in exchange 'amq.topic'")
	}
	c := u.connect()
	c.queue("q", nil)
	s.report(c.publish("amq.topic", u.user+".news", ""))
	u.raised(c.fresh().publish("amq.topic", "other.news", ""), refusedTopic("write", "other.news"))
	s.report(c.QueueBind("q", "eu.#", "amq.topic", false, nil))
	u.raised(c.fresh().QueueBind("q", "#", "amq.topic", false, nil), refusedTopic("read", "#"))
	u.raised(c.fresh().ExchangeBind("amq.fanout", "#", "amq.topic", false, nil), refusedTopic("read", "#"))
	u.post("bindings/{v}/e/amq.topic/q/q", `{"routing_key":"#"}`).is(401)

	// They bind only topic exchanges, and only those that they name.
	s.ok(c.ExchangeDeclare("free", "topic", false, false, false, false, nil))
	s.report(c.publish("free", "other.news", ""))
	s.report(c.publish("amq.direct", "other.news", ""))

	s.delete("topic-permissions/{v}/" + u.user).is(204)
	s.report(c.fresh().publish("amq.topic", "other.news", ""))
}

func TestPermissionsChangeOnAnOpenConnection(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser(""), ".*", ".*", ".*")
	c := u.connect()
	c.queue("q", nil, "a")
	s.grant(u, ".*", "", ".*")
	u.raised(c.fresh().publish("", "q", "b"), refused("write", "exchange 'amq.default'"))
	s.grant(u, ".*", ".*", ".*")
	c.fresh().fill("q", "c")
	c.yields("q", "a", "c")
}

func TestRevokingReachesAnOpenChannel(t *testing.T) {
	s := newScene(t)
	s.warrenOnly("a RabbitMQ channel remembers for a while what it was allowed")
	u := s.grant(s.newUser(""), ".*", ".*", ".*")
	direct, topic := u.connect(), u.connect()
	direct.queue("q", nil, "a")
	s.ok(topic.publish("amq.topic", "k", ""))

	s.put("topic-permissions/{v}/"+u.user, `{"exchange":"amq.topic","write":"^x","read":""}`).is(201)
	u.raised(topic.publish("amq.topic", "k", ""), refused("write", "topic 'k' in exchange 'amq.topic'"))
	s.grant(u, ".*", "", ".*")
	u.raised(direct.publish("", "q", "b"), refused("write", "exchange 'amq.default'"))
	s.connect().yields("q", "a")
}

func TestRevokingStopsAConsumer(t *testing.T) {
	s := newScene(t)
	s.warrenOnly("RabbitMQ checks a consumer's permission only when it subscribes")
	u := s.grant(s.newUser(""), "", "", ".*")
	owner, c := s.connect(), u.connect()
	owner.queue("q", nil)
	must(c.Consume("q", "", true, false, false, false, nil))(t)
	closed := c.NotifyClose(make(chan *amqp.Error, 1))

	s.delete("permissions/{v}/" + u.user).is(204)
	u.raised(u.exception(closed), refused("read", "queue 'q'"))
	owner.fill("q", "unread")
	owner.yields("q", "unread")
}
