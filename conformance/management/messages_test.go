package management

import (
	"fmt"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

// send publishes text to a queue over HTTP.
func (s scene) send(queue, properties, payload string) answer {
	return s.post("exchanges/{v}/amq.default/publish",
		fmt.Sprintf(`{"routing_key":%q,"properties":%s,"payload":%q,"payload_encoding":"string"}`, queue, properties, payload))
}

// fetch gets messages over HTTP.
func (s scene) fetch(queue string, count int, ackMode string) answer {
	return s.post("queues/{v}/"+queue+"/get", fmt.Sprintf(`{"count":%d,"ackmode":%q,"encoding":"auto"}`, count, ackMode))
}

func TestPublishAndGetKeepProperties(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil)
	const properties = `{"content_type":"text/plain","content_encoding":"utf-8","delivery_mode":2,"priority":3,"correlation_id":"c",
		"reply_to":"r","expiration":"600000","message_id":"m","timestamp":1700000000,"type":"t","user_id":"{u}","app_id":"a",
		"headers":{"text":"x","number":7,"fraction":1.5,"flag":true,"list":[1,"two"],"table":{"k":"v"}}}`
	s.send("q", properties, "héllo").has(`{"routed":true}`)
	s.send("nowhere", `{}`, "lost").has(`{"routed":false}`)
	s.fetch("q", 5, "ack_requeue_true").has(`[{"payload":"héllo","payload_encoding":"string","payload_bytes":6,"redelivered":false,
		"exchange":"","routing_key":"q","message_count":0,"properties":` + properties + `}]`)

	d := c.take("q")
	if d.Headers["number"] != int64(7) || d.Priority != 3 || d.Timestamp.Unix() != 1700000000 || !d.Redelivered {
		t.Errorf("over AMQP the message is %+v", d)
	}
}

func TestPayloadEncodings(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil)
	s.post("exchanges/{v}/amq.default/publish", `{"routing_key":"q","properties":{},"payload":"/wAB","payload_encoding":"base64"}`).is(200)
	s.fetch("q", 1, "ack_requeue_true").has(`[{"payload":"/wAB","payload_encoding":"base64","payload_bytes":3}]`)
	c.yields("q", "\xff\x00\x01")

	c.fill("q", "abcdef")
	s.post("queues/{v}/q/get", `{"count":1,"ackmode":"ack_requeue_true","encoding":"base64"}`).has(`[{"payload":"YWJjZGVm","payload_encoding":"base64"}]`)
	s.post("queues/{v}/q/get", `{"count":"1","ackmode":"ack_requeue_true","encoding":"auto","truncate":2}`).has(`[{"payload":"ab","payload_bytes":6}]`)
}

func TestAckModes(t *testing.T) {
	for mode, want := range map[string]struct{ left, dead []string }{
		"ack_requeue_true":     {left: []string{"a", "b", "c"}},
		"reject_requeue_true":  {left: []string{"a", "b", "c"}},
		"ack_requeue_false":    {left: []string{"c"}},
		"reject_requeue_false": {left: []string{"c"}, dead: []string{"a", "b"}},
	} {
		t.Run(mode, func(t *testing.T) {
			s := newScene(t)
			c := s.connect()
			c.queue("dead", nil)
			c.queue("q", amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}, "a", "b", "c")
			s.fetch("q", 2, mode).has(`[{"payload":"a","message_count":2},{"payload":"b","message_count":1}]`)
			c.yields("q", want.left...)
			c.yields("dead", want.dead...)
			s.fetch("q", 1, mode).has(`[]`)
		})
	}
}

func TestMessageRefusals(t *testing.T) {
	s := newScene(t)
	s.connect().queue("full", amqp.Table{"x-max-length": 0, "x-overflow": "reject-publish"})
	s.send("full", `{}`, "a").is(400)
	s.send("full", `{"expiration":"soon"}`, "a").is(400)
	s.post("exchanges/{v}/amq.direct/publish", `{"routing_key":"k"}`).isBad()
	s.post("exchanges/{v}/amq.direct/publish", `{"routing_key":"k","properties":{},"payload":"a","payload_encoding":"rot13"}`).isBad()
	s.post("exchanges/{v}/none/publish", `{"routing_key":"k","properties":{},"payload":"a","payload_encoding":"string"}`).is(404)
	s.post("queues/{v}/full/get", `{"count":1}`).isBad()
	s.fetch("none", 1, "ack_requeue_true").is(404)
	s.delete("queues/{v}/none/contents").is(404)
}

func TestPurgeSparesUnacknowledged(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil, "held", "b", "c")
	held := c.take("q")
	s.delete("queues/{v}/q/contents").is(204)
	s.ok(held.Reject(true))
	c.yields("q", "held")
}
