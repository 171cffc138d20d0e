package management

import (
	"net/url"
	"path"
	"testing"

	rabbithole "github.com/michaelklishin/rabbit-hole/v3"
	amqp "github.com/rabbitmq/amqp091-go"
)

func TestExchanges(t *testing.T) {
	s := newScene(t)
	s.get("exchanges/{v}").has(`["…", {"name":"","type":"direct","durable":true}, {"name":"amq.direct"}, {"name":"amq.fanout"},
		{"name":"amq.headers"}, {"name":"amq.match","type":"headers"}, {"name":"amq.topic","type":"topic"}]`)
	s.get("exchanges/{v}/amq.default").has(`{"name":""}`)

	s.put("exchanges/{v}/plain", `{}`).is(201)
	s.put("exchanges/{v}/plain", `{"type":"direct"}`).is(204)
	s.get("exchanges/{v}/plain").has(`{"name":"plain","vhost":"{v}","type":"direct","durable":false,"auto_delete":false,"internal":false,"arguments":{}}`)
	s.put("exchanges/{v}/full", `{"type":"topic","durable":"true","auto_delete":true,"internal":true,"arguments":{"alternate-exchange":"plain"}}`).is(201)
	s.report(s.connect().ExchangeDeclare("full", "topic", true, true, true, false, amqp.Table{"alternate-exchange": "plain"}))
	s.holds(must(s.hole().GetExchange(s.vhost, "full"))(t), `{"type":"topic","durable":true,"internal":true,"arguments":{"alternate-exchange":"plain"}}`)
	s.holds(must(s.hole().ListExchanges())(t), `["…",{"name":"full","vhost":"{v}"}]`)

	s.delete("exchanges/{v}/plain").is(204)
	s.delete("exchanges/{v}/plain").isMissing()
	s.get("exchanges/{v}/plain").isMissing()
}

func TestExchangeRefusals(t *testing.T) {
	s := newScene(t)
	s.put("exchanges/{v}/e", `{"type":"nope"}`).fails(400, "bad_request", "unknown exchange type 'nope'")
	s.put("exchanges/{v}/e", `{"type":"fanout"}`).is(201)
	s.put("exchanges/{v}/e", `{"type":"topic"}`).
		fails(400, "bad_request", "inequivalent arg 'type' for exchange 'e' in vhost '{v}': received 'topic' but current is 'fanout'")
	s.put("exchanges/{v}/amq.mine", `{}`).is(401)
	s.delete("exchanges/{v}/amq.direct").is(401)
	s.delete("exchanges/{v}/amq.default").is(401)
	s.post("bindings/{v}/e/e/e/amq.topic", `{}`).is(201)
	s.delete("exchanges/{v}/e?if-unused=true").fails(400, "bad_request", "…")
	s.get("exchanges/{v}/e").is(200)
}

func TestQueues(t *testing.T) {
	s := newScene(t)
	s.get("queues/{v}").has(`[]`)
	s.put("queues/{v}/plain", `{}`).is(201)
	s.put("queues/{v}/plain", `{}`).is(204)
	s.get("queues/{v}/plain").has(`{"name":"plain","vhost":"{v}","type":"classic","state":"running","node":"<string>",
		"durable":false,"auto_delete":false,"exclusive":false,"arguments":{"x-queue-type":"classic"}}`)

	s.put("queues/{v}/full", `{"durable":"true","arguments":{"x-max-length":5,"x-single-active-consumer":true,"mine":[1.5,{"k":"v"}]}}`).is(201)
	s.report(s.connect().declare("full", amqp.Table{"x-max-length": int32(5), "x-single-active-consumer": true}))
	s.get("queues/{v}/full").has(`{"durable":true,"arguments":{"x-max-length":5,"x-single-active-consumer":true,"mine":[1.5,{"k":"v"}]}}`)
	s.get("queues").has(`["…",{"name":"full","vhost":"{v}"}]`)

	s.delete("queues/{v}/plain").is(204)
	s.delete("queues/{v}/plain").isMissing()
	s.get("queues/{v}/plain").isMissing()
}

func TestQueueRefusals(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil, "a")
	s.put("queues/{v}/q", `{"durable":false}`).
		fails(400, "bad_request", "inequivalent arg 'durable' for queue 'q' in vhost '{v}': received 'false' but current is 'true'")
	s.put("queues/{v}/bad", `{"arguments":{"x-message-ttl":-1}}`).fails(400, "bad_request", "invalid arg 'x-message-ttl' for queue 'bad' in vhost '{v}'…")
	s.put("queues/{v}/bad", `{"arguments":{"x-message-ttl":"5"}}`).isBad()
	s.put("queues/{v}/bad", `{"durable":"perhaps"}`).isBad()
	s.put("queues/{v}/bad", `{"durable":`).isBad()
	s.put("queues/{v}/amq.mine", `{}`).is(401)
	s.delete("queues/{v}/q?if-empty=true").isBad()
	must(c.Consume("q", "", false, false, false, false, nil))(t)
	s.delete("queues/{v}/q?if-unused=true").isBad()
	s.get("queues/{v}").has(`[{"name":"q"}]`)
}

func TestExclusiveQueueIsShownAndLocked(t *testing.T) {
	s := newScene(t)
	must(s.connect().QueueDeclare("q", false, false, true, false, nil))(t)
	s.get("queues/{v}/q").has(`{"exclusive":true}`)
	s.post("queues/{v}/q/get", `{"count":1,"ackmode":"ack_requeue_true","encoding":"auto"}`).is(400)
}

func TestNamesAreEscapedInPaths(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	for _, name := range []string{"a/b", "a b", "a+b", "100%", "a%2Fb", "q?#", "grüße", "a/../b"} {
		must(s.hole().DeclareQueue(s.vhost, name, rabbithole.QueueSettings{Durable: true}))(t)
		c.yields(name)
		s.get("queues/{v}/" + url.PathEscape(name)).has(`{"name":"` + name + `"}`)
		s.delete("queues/{v}/" + url.PathEscape(name)).is(204)
	}
}

func TestQueueBindings(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil)
	const between = "bindings/{v}/e/amq.topic/q/q"
	const binding = `{"source":"amq.topic","vhost":"{v}","destination":"q","destination_type":"queue","routing_key":"eu.#","arguments":{},"properties_key":"eu.%23"}`
	const implicit = `{"source":"","destination":"q","routing_key":"q","properties_key":"q"}`
	s.post(between, `{"routing_key":"eu.#"}`).is(201)
	s.post(between, `{"routing_key":"eu.#"}`).is(201)
	s.get(between).has(`[` + binding + `]`)
	s.get(between + "/eu.%2523").has(binding)
	s.get("exchanges/{v}/amq.topic/bindings/source").has(`[` + binding + `]`)
	s.get("queues/{v}/q/bindings").has(`[` + implicit + `,` + binding + `]`)
	s.get("bindings/{v}").has(`[` + implicit + `,` + binding + `]`)
	s.holds(must(s.hole().ListBindings())(t), `["…",{"vhost":"{v}","routing_key":"eu.#"}]`)

	s.ok(c.publish("amq.topic", "eu.west", "bound"))
	s.delete(between + "/eu.%2523").is(204)
	s.ok(c.publish("amq.topic", "eu.west", "unbound"))
	c.yields("q", "bound")
	s.get(between + "/eu.%2523").isMissing()
	s.delete(between + "/eu.%2523").isMissing()

	s.post("bindings/{v}/e/amq.topic/q/none", `{}`).fails(404, "not_found", "no queue 'none' in vhost '{v}'")
	s.post("bindings/{v}/e/none/q/q", `{}`).fails(404, "not_found", "no exchange 'none' in vhost '{v}'")
	s.post("bindings/{v}/e/amq.default/q/q", `{}`).is(401)
}

func TestExchangeBindings(t *testing.T) {
	s := newScene(t)
	const between = "bindings/{v}/e/amq.fanout/e/amq.direct"
	const list = `[{"source":"amq.fanout","destination":"amq.direct","destination_type":"exchange","routing_key":"","properties_key":"~"}]`
	s.post(between, `{}`).is(201)
	s.get(between).has(list)
	s.get("exchanges/{v}/amq.fanout/bindings/source").has(list)
	s.get("exchanges/{v}/amq.direct/bindings/destination").has(list)
	s.get("exchanges/{v}/amq.direct/bindings/source").has(`[]`)
	s.delete(between + "/~").is(204)
	s.get(between).has(`[]`)
}

// Terraform takes a binding's id from the Location, and later looks for it among the properties keys.
func TestBindingLocationIsItsPropertiesKey(t *testing.T) {
	s := newScene(t)
	s.connect().queue("q", nil)
	for _, b := range []rabbithole.BindingInfo{
		{}, {RoutingKey: "eu.#"}, {RoutingKey: "a/b c~d"}, {RoutingKey: "k", Arguments: map[string]any{"x-match": "any", "n": 1}},
	} {
		b.Source, b.Destination, b.DestinationType = "amq.headers", "q", "queue"
		location := must(s.hole().DeclareBinding(s.vhost, b))(t).Header.Get("Location")
		b.PropertiesKey = must(url.PathUnescape(path.Base(location)))(t)
		s.get("bindings/{v}/e/amq.headers/q/q").has(`[{"routing_key":"` + b.RoutingKey + `","properties_key":"` + b.PropertiesKey + `"}]`)
		must(s.hole().DeleteBinding(s.vhost, b))(t)
		s.get("bindings/{v}/e/amq.headers/q/q").has(`[]`)
	}
}
