package management

import (
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

func TestEveryWayToSetATTL(t *testing.T) {
	deadLettering := amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}
	for way, publish := range map[string]func(scene, client){
		"argument": func(_ scene, c client) {
			c.queue("q", amqp.Table{"x-message-ttl": 20, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}, "a")
		},
		"policy": func(s scene, c client) {
			s.govern(policies, `"message-ttl":20`)
			c.queue("q", deadLettering, "a")
		},
		"operator policy": func(s scene, c client) {
			s.govern(operatorPolicies, `"message-ttl":20`)
			c.queue("q", deadLettering, "a")
		},
		"queue declared over HTTP": func(s scene, c client) {
			s.put("queues/{v}/q", `{"durable":true,"arguments":{"x-message-ttl":20,"x-dead-letter-exchange":"","x-dead-letter-routing-key":"dead"}}`).is(201)
			c.fill("q", "a")
		},
		"message published over HTTP": func(s scene, c client) {
			c.queue("q", deadLettering)
			s.send("q", `{"expiration":"20"}`, "a").has(`{"routed":true}`)
		},
	} {
		t.Run(way, func(t *testing.T) {
			s, c := newPolicyScene(t)
			publish(s, c)
			s.ok(c.take("dead").Reject(true))
			c.yields("q")
			s.fetch("dead", 1, "ack_requeue_false").has(`[{"payload":"a","properties":{"expiration":"<null>",
				"headers":{"x-death":[{"reason":"expired","queue":"q","count":1,"routing-keys":["q"],"time":"<number>"}]}}}]`)
		})
	}
}

func TestNewTTLSparesExistingMessages(t *testing.T) {
	s, c := newPolicyScene(t)
	c.queue("q", nil, "old")
	s.govern(policies, `"message-ttl":1,`+toDead)
	old := c.take("q")
	// Once a later message has expired, the old one would have too.
	c.fill("q", "new")
	c.yields("dead", "new")
	s.ok(old.Reject(true))
	c.yields("q", "old")
}

func TestRemovedTTLStillExpiresExistingMessages(t *testing.T) {
	s, c := newPolicyScene(t)
	// Only the head expires, so the first message shields the second until it is taken.
	c.queue("q", nil, "shield")
	s.govern(policies, `"message-ttl":1,`+toDead)
	c.fill("q", "doomed")
	s.govern(policies, toDead)
	c.fill("q", "safe")
	s.ok(c.take("q").Ack(false))
	c.yields("dead", "doomed")
	c.yields("q", "safe")
}

func TestQueueDeclaredOverHTTPExpires(t *testing.T) {
	s := newScene(t)
	s.put("queues/{v}/q", `{"durable":true,"arguments":{"x-expires":200}}`).is(201)
	s.until(func() error { return s.get("queues/{v}/q").differs(404) })
}
