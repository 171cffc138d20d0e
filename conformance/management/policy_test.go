package management

import (
	"slices"
	"strings"
	"testing"

	rabbithole "github.com/michaelklishin/rabbit-hole/v3"
	amqp "github.com/rabbitmq/amqp091-go"
)

const (
	policies         = "policies"
	operatorPolicies = "operator-policies"
	// toDead is the part of a definition that dead-letters into the queue named dead.
	toDead = `"dead-letter-exchange":"","dead-letter-routing-key":"dead"`
)

// govern creates or replaces a policy of either kind for the queue q. Empty keys mean no policy.
func (s scene) govern(kind, keys string) {
	s.t.Helper()
	if keys == "" {
		return
	}
	if a := s.put(kind+"/{v}/p", `{"pattern":"^q$","apply-to":"queues","definition":{`+keys+`}}`); a.status != 204 {
		s.ok(a.differs(201))
	}
}

// newPolicyScene comes with a client and the queue named dead.
func newPolicyScene(t *testing.T) (scene, client) {
	s := newScene(t)
	c := s.connect()
	c.queue("dead", nil)
	return s, c
}

func TestPolicyEndpoints(t *testing.T) {
	for kind, other := range map[string]string{policies: operatorPolicies, operatorPolicies: policies} {
		t.Run(kind, func(t *testing.T) {
			s := newScene(t)
			path := kind + "/{v}/p"
			s.put(path, `{"pattern":"^a","definition":{"max-length":5}}`).is(201)
			s.get(path).has(`{"vhost":"{v}","name":"p","pattern":"^a","apply-to":"all","priority":0,"definition":{"max-length":5}}`)
			s.put(path, `{"pattern":"^b","apply-to":"queues","priority":-3,"definition":{"expires":1000}}`).is(204)
			const policy = `{"vhost":"{v}","pattern":"^b","apply-to":"queues","priority":-3,"definition":{"expires":1000,"max-length":"<null>"}}`
			s.get(kind + "/{v}").has(`[` + policy + `]`)
			s.get(kind).has(`["…",` + policy + `]`)
			s.get(other + "/{v}").has(`[]`)
			s.delete(path).is(204)
			s.delete(path).isMissing()
			s.get(path).isMissing()
			s.put(kind+"/{v}-none/p", `{"pattern":"","definition":{"max-length":5}}`).is(404)
		})
	}
}

func TestPoliciesThroughRabbitHole(t *testing.T) {
	s := newScene(t)
	definition := rabbithole.PolicyDefinition{"message-ttl": 60000}
	must(s.hole().PutPolicy(s.vhost, "p", rabbithole.Policy{Pattern: "^a", ApplyTo: "queues", Priority: 2, Definition: definition}))(t)
	must(s.hole().PutOperatorPolicy(s.vhost, "o", rabbithole.OperatorPolicy{Pattern: "^b", ApplyTo: "queues", Definition: definition}))(t)
	s.holds(must(s.hole().GetPolicy(s.vhost, "p"))(t), `{"pattern":"^a","priority":2,"definition":{"message-ttl":60000}}`)
	s.holds(must(s.hole().ListOperatorPoliciesIn(s.vhost))(t), `[{"name":"o","pattern":"^b"}]`)
}

func TestPolicyValidation(t *testing.T) {
	s := newScene(t)
	for _, keys := range []string{
		``, `"max-priority":5`, `"message-ttl":-1`, `"message-ttl":"5"`, `"message-ttl":1.5`, `"expires":0`,
		`"max-length":-1`, `"max-length-bytes":true`, `"overflow":"explode"`, `"dead-letter-exchange":5`, `"dead-letter-routing-key":5`,
		`"alternate-exchange":5`, `"queue-mode":"sleepy"`, `"queue-version":3`, `"delivery-limit":"x"`, `"max-length":1,"unknown":1`,
	} {
		s.put("policies/{v}/p", `{"pattern":"","definition":{`+keys+`}}`).isBad()
	}
	for _, rest := range []string{``, `,"pattern":"("`, `,"pattern":"","apply-to":"nothing"`, `,"pattern":"","priority":"high"`} {
		s.put("policies/{v}/p", `{"definition":{"max-length":1}`+rest+`}`).isBad()
	}
	s.put("policies/{v}/p", `{"pattern":""}`).isBad()
	s.put("operator-policies/{v}/p", `{"pattern":"","definition":{"dead-letter-exchange":"x"}}`).isBad()
	s.get("policies/{v}").has(`[]`)

	for _, keys := range []string{
		`"queue-mode":"lazy"`, `"queue-version":2`, `"queue-master-locator":"client-local"`, `"consumer-timeout":60000`, `"delivery-limit":-1`,
	} {
		s.govern(policies, keys)
		s.get("policies/{v}/p").has(`{"definition":{` + keys + `}}`)
	}
}

func TestMirroringKeysAreAcceptedAndReported(t *testing.T) {
	s, c := newPolicyScene(t)
	s.warrenOnly("scripts written for RabbitMQ 3 keep working, where RabbitMQ 4 refuses their policies")
	a := s.put("policies/{v}/p", `{"pattern":"^q$","definition":{"ha-mode":"all","max-length":1}}`).is(201)
	if leftOut := a.header.Get("Warren-Left-Out"); !strings.Contains(leftOut, "ha-mode") {
		t.Errorf("the answer reports %q as left out", leftOut)
	}
	c.queue("q", nil, "a", "b")
	c.yields("q", "b")
}

// Each case publishes a, b and c, and says where they end up.
func TestLimitsAndPrecedence(t *testing.T) {
	const one, two = `"max-length":1`, `"max-length":2`
	type bodies = []string
	for name, tc := range map[string]struct {
		args               amqp.Table
		policy, operator   string
		kept, dead, nacked bodies
	}{
		"max-length":              {policy: two, kept: bodies{"b", "c"}},
		"max-length-bytes":        {policy: `"max-length-bytes":1,` + toDead, kept: bodies{"c"}, dead: bodies{"a", "b"}},
		"reject-publish":          {policy: two + `,"overflow":"reject-publish",` + toDead, kept: bodies{"a", "b"}, nacked: bodies{"c"}},
		"reject-publish-dlx":      {policy: two + `,"overflow":"reject-publish-dlx",` + toDead, kept: bodies{"a", "b"}, dead: bodies{"c"}, nacked: bodies{"c"}},
		"lower argument":          {args: amqp.Table{"x-max-length": 1}, policy: two, kept: bodies{"c"}},
		"lower policy":            {args: amqp.Table{"x-max-length": 2}, policy: one, kept: bodies{"c"}},
		"lower operator policy":   {args: amqp.Table{"x-max-length": 2}, policy: two, operator: one, kept: bodies{"c"}},
		"higher operator policy":  {policy: one, operator: two, kept: bodies{"c"}},
		"the two kinds merge":     {policy: toDead, operator: two, kept: bodies{"b", "c"}, dead: bodies{"a"}},
		"lower TTL in policy":     {args: amqp.Table{"x-message-ttl": 600000}, policy: `"message-ttl":1,` + toDead, dead: bodies{"a", "b", "c"}},
		"lower TTL in argument":   {args: amqp.Table{"x-message-ttl": 1}, policy: `"message-ttl":600000,` + toDead, dead: bodies{"a", "b", "c"}},
		"lower TTL from operator": {policy: `"message-ttl":600000,` + toDead, operator: `"message-ttl":1`, dead: bodies{"a", "b", "c"}},
		"argument's overflow wins": {
			args: amqp.Table{"x-overflow": "drop-head"}, policy: two + `,"overflow":"reject-publish"`, operator: `"overflow":"reject-publish"`,
			kept: bodies{"b", "c"},
		},
		"operator's overflow beats policy's": {
			policy: two + `,"overflow":"drop-head"`, operator: `"overflow":"reject-publish"`, kept: bodies{"a", "b"}, nacked: bodies{"c"},
		},
		"argument's exchange with policy's key": {
			args: amqp.Table{"x-dead-letter-exchange": ""}, policy: two + `,"dead-letter-exchange":"amq.direct","dead-letter-routing-key":"dead"`,
			kept: bodies{"b", "c"}, dead: bodies{"a"},
		},
		"argument's key wins": {
			args:   amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"},
			policy: two + `,"dead-letter-exchange":"","dead-letter-routing-key":"elsewhere"`, kept: bodies{"b", "c"}, dead: bodies{"a"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s, c := newPolicyScene(t)
			s.govern(policies, tc.policy)
			s.govern(operatorPolicies, tc.operator)
			c.queue("q", tc.args)
			var nacked bodies
			for _, body := range (bodies{"a", "b", "c"}) {
				if c.publish("", "q", body) != nil {
					nacked = append(nacked, body)
				}
			}
			if !slices.Equal(nacked, tc.nacked) {
				t.Errorf("nacked %q, want %q", nacked, tc.nacked)
			}
			c.yields("dead", tc.dead...)
			c.yields("q", tc.kept...)
			s.report(c.declare("q", tc.args)) // policies play no part in equivalence
		})
	}
}

func TestOnePolicyIsChosen(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("my-eu-jobs", nil)
	c.queue("us-jobs", nil)
	s.put("policies/{v}/low", `{"pattern":"jobs","priority":1,"definition":{"max-length":1}}`).is(201)
	s.put("policies/{v}/high", `{"pattern":"^(?!us).*jobs","priority":2,"definition":{"max-length-bytes":2}}`).is(201)
	s.put("policies/{v}/exchanges", `{"pattern":"","priority":3,"apply-to":"exchanges","definition":{"max-length":0}}`).is(201)
	s.put("policies/{v}/quorum", `{"pattern":"","priority":4,"apply-to":"quorum_queues","definition":{"max-length":0}}`).is(201)
	s.put("policies/{v}/streams", `{"pattern":"","priority":5,"apply-to":"streams","definition":{"max-length-bytes":0}}`).is(201)
	c.fill("my-eu-jobs", "a", "b", "c")
	c.fill("us-jobs", "a", "b", "c")
	c.yields("my-eu-jobs", "b", "c")
	c.yields("us-jobs", "c")

	s.delete("policies/{v}/high").is(204)
	c.fill("my-eu-jobs", "a", "b", "c")
	c.yields("my-eu-jobs", "c")
}

func TestQueueShowsItsPolicies(t *testing.T) {
	s := newScene(t)
	s.govern(policies, `"max-length":5,"message-ttl":1000`)
	s.put("operator-policies/{v}/cap", `{"pattern":"q","apply-to":"classic_queues","definition":{"max-length":3,"message-ttl":2000}}`).is(201)
	s.connect().queue("q", nil)
	s.await("queues/{v}/q", `{"policy":"p","operator_policy":"cap","effective_policy_definition":{"max-length":3,"message-ttl":1000},
		"arguments":{"x-max-length":"<null>"}}`)
}

func TestPolicyActsOnExistingQueue(t *testing.T) {
	for _, kind := range []string{policies, operatorPolicies} {
		t.Run(kind, func(t *testing.T) {
			s, c := newPolicyScene(t)
			c.queue("q", amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}, "a", "b", "c")
			s.govern(kind, `"max-length":2`)
			c.yields("dead", "a")
			s.govern(kind, `"max-length":1`)
			c.yields("dead", "b")
			s.delete(kind + "/{v}/p").is(204)
			c.fill("q", "d")
			c.yields("q", "c", "d")

			s.govern(kind, `"expires":1`)
			s.until(func() error { return s.get("queues/{v}/q").differs(404) })
		})
	}
}

func TestNewLimitDeadLettersThroughItsOwnPolicy(t *testing.T) {
	s, c := newPolicyScene(t)
	c.queue("q", nil, "a", "b")
	s.govern(policies, `"max-length":1,`+toDead)
	s.holds(c.take("dead").Headers, `{"x-first-death-reason":"maxlen","x-first-death-queue":"q"}`)
	c.yields("q", "b")
}

func TestAlternateExchangeByPolicy(t *testing.T) {
	s, c := newPolicyScene(t)
	s.ok(c.QueueBind("dead", "", "amq.fanout", false, nil))
	s.ok(c.ExchangeDeclare("plain", "direct", true, false, false, false, nil))
	s.ok(c.ExchangeDeclare("own", "direct", true, false, false, false, amqp.Table{"alternate-exchange": "amq.topic"}))
	s.ok(c.publish("plain", "k", "before"))
	s.put("policies/{v}/p", `{"pattern":"^(?!amq\\.).","apply-to":"exchanges","definition":{"alternate-exchange":"amq.fanout"}}`).is(201)
	s.get("exchanges/{v}/plain").has(`{"policy":"p"}`)
	s.ok(c.publish("plain", "k", "during"))
	s.ok(c.publish("own", "k", "argument wins"))
	s.delete("policies/{v}/p").is(204)
	s.ok(c.publish("plain", "k", "after"))
	c.yields("dead", "during")
}

func TestDeliveryLimitByPolicy(t *testing.T) {
	s, c := newPolicyScene(t)
	s.govern(policies, `"delivery-limit":1,`+toDead)
	c.queue("q", amqp.Table{"x-queue-type": "quorum"}, "a")
	for range 2 {
		s.ok(c.take("q").Reject(true))
	}
	s.holds(c.take("dead").Headers, `{"x-first-death-reason":"delivery_limit"}`)
}

func TestConsumerTimeoutByPolicy(t *testing.T) {
	s, c := newPolicyScene(t)
	s.warrenOnly("RabbitMQ looks for late acknowledgements once a minute")
	s.govern(policies, `"consumer-timeout":50`)
	c.queue("q", nil, "a")
	closed := c.NotifyClose(make(chan *amqp.Error, 1))
	must(c.Consume("q", "", false, false, false, false, nil))(t)
	s.raised(s.exception(closed), "406 PRECONDITION_FAILED - delivery acknowledgement on channel 1 timed out…")
}
