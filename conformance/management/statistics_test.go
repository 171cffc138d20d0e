package management

import (
	"errors"
	"net/url"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

func TestQueueCounts(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil, "aa", "bb", "cc", "dd")
	s.ok(c.take("q").Ack(false))
	s.ok(c.Qos(1, 0, false))
	must(c.Consume("q", "worker", false, false, false, false, nil))(t)
	const counts = `{"messages":3,"messages_ready":2,"messages_unacknowledged":1,"consumers":1,
		"message_bytes":6,"message_bytes_ready":4,"message_bytes_unacknowledged":2,
		"message_stats":{"publish":4,"deliver_get":2,"ack":1}}`
	s.await("queues/{v}/q", counts)
	s.await("queues/{v}", `[`+counts+`]`)
	s.await("vhosts/{v}", `{"messages":3,"messages_ready":2,"messages_unacknowledged":1}`)
	s.holds(must(s.hole().GetQueue(s.vhost, "q"))(t), `{"messages":3,"consumer_details":[{"consumer_tag":"worker","prefetch_count":1}]}`)
	s.holds(must(s.hole().ListQueuesIn(s.vhost))(t), `[{"messages_ready":2}]`)
	s.get("queues/{v}/q").has(`{"memory":"<number>"}`)
}

func TestCountsAreCurrent(t *testing.T) {
	s := newScene(t)
	s.warrenOnly("RabbitMQ's counts are up to five seconds old")
	c := s.connect()
	c.queue("q", nil)
	s.get("queues/{v}/q").has(`{"messages":0,"consumers":0}`)
	c.fill("q", "a", "b")
	s.get("queues/{v}/q").has(`{"messages":2}`)
	c.take("q")
	s.get("queues/{v}").has(`[{"messages_ready":1,"messages_unacknowledged":1}]`)
}

func TestWhatKEDAReads(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("work-1", nil, "a", "b")
	c.queue("other", nil)
	c.take("work-1")
	const queue = `{"name":"work-1","messages":2,"messages_ready":1,"messages_unacknowledged":1,
		"message_stats":{"publish_details":{"rate":"<number>"},"deliver_get_details":{"rate":"<number>"}}}`
	s.await("queues/{v}/work-1", queue)
	s.await("queues/{v}?page=1&use_regex=true&pagination=false&name=%5Ework-.%2A&page_size=100", `{"page_count":1,"items":[`+queue+`]}`)
}

func TestRatesFollowTraffic(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil)
	s.until(func() error {
		c.fill("q", "a")
		s.ok(c.take("q").Ack(false))
		stats := must(s.hole().GetQueue(s.vhost, "q"))(t).MessageStats
		if stats == nil || stats.PublishDetails.Rate <= 0 || stats.DeliverGetDetails.Rate <= 0 {
			return errors.New("a rate is not above zero")
		}
		return nil
	})
}

func TestWhatNServiceBusReads(t *testing.T) {
	s := newScene(t)
	s.get("overview").has(`{"rabbitmq_version":"4.…","disable_stats":false}`)
	s.holds(must(s.hole().ListFeatureFlags())(t), `["…",{"name":"stream_queue","state":"enabled"},{"name":"quorum_queue","state":"enabled"}]`)
	s.connect().queue("q", amqp.Table{"x-queue-type": "quorum"})
	s.await("queues/{v}/q", `{"type":"quorum","arguments":{"x-queue-type":"quorum"},"delivery_limit":20,"policy":"<null>","effective_policy_definition":{}}`)
	s.put("policies/{v}/limit", `{"pattern":"^q$","apply-to":"quorum_queues","priority":100,"definition":{"delivery-limit":100000}}`).is(201)
	s.await("queues/{v}/q", `{"delivery_limit":100000,"policy":"limit","effective_policy_definition":{"delivery-limit":100000}}`)
}

func TestConnections(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser(""), "", "", "")
	c := u.connect()
	connection := u.expand(`{"name":"` + c.name() + `","vhost":"{v}","user":"{u}","state":"running","protocol":"AMQP 0-9-1","channels":1,
		"ssl":false,"auth_mechanism":"PLAIN","node":"<string>","host":"<string>","port":"<number>","peer_host":"<string>","peer_port":"<number>",
		"frame_max":131072,"channel_max":"<number>","timeout":"<number>","connected_at":"<number>","recv_oct":"<number>","send_oct":"<number>",
		"user_provided_name":"{v}","client_properties":{"connection_name":"{v}","capabilities":{"basic.nack":true}}}`)
	s.await(c.path(), connection)
	s.await("connections", `["…",`+connection+`]`)
	s.await("vhosts/{v}/connections", `[`+connection+`]`)
	s.holds(must(s.hole().GetConnection(c.name()))(t), `{"vhost":"{v}"}`)
	s.holds(must(s.hole().ListConnectionsOfUser(u.user))(t), `[{"vhost":"{v}"}]`)
	s.ok(c.conn.Close())
	s.until(func() error { return s.get(c.path()).differs(404) })
}

func TestChannelsAndConsumers(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil, "a", "b", "c")
	s.ok(c.Qos(2, 0, false))
	must(c.Consume("q", "worker", false, false, false, false, amqp.Table{"x-priority": 5}))(t)

	name := c.name() + " (1)"
	channel := `{"name":"` + name + `","number":1,"vhost":"{v}","user":"{u}","state":"running","confirm":true,"transactional":false,
		"prefetch_count":2,"consumer_count":1,"messages_unacknowledged":2,"messages_unconfirmed":0,
		"connection_details":{"name":"` + c.name() + `","peer_port":"<number>"}}`
	s.await("channels/"+url.PathEscape(name), channel)
	s.await(c.path()+"/channels", `[`+channel+`]`)
	s.await("vhosts/{v}/channels", `[`+channel+`]`)
	s.await("channels", `["…",`+channel+`]`)
	s.holds(must(s.hole().GetChannel(name))(t), `{"number":1}`)
	s.get("channels/none").isMissing()

	consumer := `{"consumer_tag":"worker","ack_required":true,"exclusive":false,"active":true,"prefetch_count":2,"arguments":{"x-priority":5},
		"queue":{"name":"q","vhost":"{v}"},"channel_details":{"name":"` + name + `","number":1,"user":"{u}","connection_name":"` + c.name() + `"}}`
	s.await("consumers/{v}", `[`+consumer+`]`)
	s.await("consumers", `["…",`+consumer+`]`)
	s.holds(must(s.hole().ListConsumersIn(s.vhost))(t), `[{"consumer_tag":"worker"}]`)
	s.ok(c.Cancel("worker", false))
	s.await("consumers/{v}", `[]`)
}

func TestClosingConnections(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser(""), ".*", ".*", ".*")
	plain, told, last, bystander := u.connect(), u.connect(), u.connect(), s.connect()
	for _, c := range []client{plain, told, last} {
		s.until(func() error { return s.get(c.path()).differs(200) })
	}
	plain.queue("q", nil, "held")
	plain.take("q")

	plain.closedBy(func() { s.delete(plain.path()).is(204) }, "320 CONNECTION_FORCED - Closed via management plugin")
	told.closedBy(func() { s.call("DELETE", told.path(), "", map[string]string{"X-Reason": "moving"}).is(204) }, "320 CONNECTION_FORCED - moving")
	last.closedBy(func() { s.delete("connections/username/" + u.user).is(204) }, "320 CONNECTION_FORCED - …")
	bystander.yields("q", "held")
	s.get("connections/none").isMissing()
}
