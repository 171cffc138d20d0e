package management

import (
	"fmt"
	"net/url"
	"testing"

	rabbithole "github.com/michaelklishin/rabbit-hole/v3"
)

func TestOverview(t *testing.T) {
	s := newScene(t)
	s.connect().queue("q", nil, "a")
	s.await("overview", `{
		"product_name":"<string>", "product_version":"<string>", "rabbitmq_version":"4.…", "management_version":"<string>",
		"cluster_name":"<string>", "node":"<string>", "disable_stats":false, "rates_mode":"basic",
		"exchange_types":["…",{"name":"direct"},{"name":"fanout"},{"name":"headers"},{"name":"topic","enabled":true}],
		"listeners":["…",{"protocol":"amqp","port":"<number>","ip_address":"<string>","node":"<string>"}],
		"object_totals":{"connections":"<number>","channels":"<number>","exchanges":"<number>","queues":"<number>","consumers":"<number>"},
		"queue_totals":{"messages":"<number>","messages_ready":"<number>","messages_unacknowledged":"<number>"},
		"message_stats":{"publish":"<number>","publish_details":{"rate":"<number>"}}}`)
	s.holds(must(s.hole().ProtocolPorts())(t), `{"amqp":`+must(url.Parse(s.amqpURL))(t).Port()+`}`)
	s.get("cluster-name").has(`{"name":"<string>"}`)
}

func TestNodes(t *testing.T) {
	s := newScene(t)
	name := must(s.hole().Overview())(t).Node
	node := fmt.Sprintf(`{"name":%q, "running":true, "type":"disc", "uptime":"<number>", "partitions":[],
		"mem_used":"<number>", "mem_limit":"<number>", "mem_alarm":false,
		"disk_free":"<number>", "disk_free_limit":"<number>", "disk_free_alarm":false}`, name)
	s.get("nodes").has(`["…",` + node + `]`)
	s.get("nodes/" + name).has(node)
	s.holds(must(s.hole().ListNodes())(t), `["…",{"name":"`+name+`"}]`)
	s.holds(must(s.hole().GetNode(name))(t), `{"running":true}`)
	s.get("nodes/nobody@nowhere").isMissing()
}

func TestHealthChecks(t *testing.T) {
	s := newScene(t)
	port := must(url.Parse(s.amqpURL))(t).Port()
	for _, check := range []string{
		"alarms", "local-alarms", "virtual-hosts", "is-in-service", "ready-to-serve-clients", "node-is-quorum-critical",
		"port-listener/" + port, "protocol-listener/amqp",
	} {
		s.await("health/checks/"+check, `{"status":"ok"}`) // RabbitMQ counts a vhost that is starting as down
	}
	s.get("health/checks/certificate-expiration/1/days").has(`{"status":"ok"}`)
	s.as("", "").get("health/checks/alarms").is(401)
	s.get("health/checks/port-listener/1").is(503, `{"status":"failed","missing":1,"ports":["…",`+port+`]}`)
	s.get("health/checks/protocol-listener/mqtt").is(503, `{"status":"failed","protocols":["…","amqp"]}`)
	s.get("aliveness-test/{v}").has(`{"status":"ok"}`)
	s.holds(must(s.hole().HealthCheckAlarms())(t), `{"status":"ok"}`)
	s.holds(must(s.hole().HealthCheckProtocolListener(rabbithole.AMQP))(t), `{"status":"ok"}`)
}

func TestUnknownPathsAndMethods(t *testing.T) {
	s := newScene(t)
	s.get("nothing").isMissing()
	s.call("PATCH", "vhosts/{v}", `{}`, nil).is(405)
	s.delete("overview").is(405)
	s.call("HEAD", "vhosts/{v}", "", nil).is(200)
}

func TestVhosts(t *testing.T) {
	s := newScene(t)
	s = s.in(s.reserve("vhosts"))
	s.get("vhosts/{v}").isMissing()
	s.put("vhosts/{v}", `{"description":"first","tags":"a,b"}`).is(201)
	s.get("vhosts/{v}").has(`{"name":"{v}","description":"first","tags":["a","b"],"tracing":false}`)
	s.put("vhosts/{v}", `{"description":"second","tags":["c"]}`).is(204)
	s.holds(must(s.hole().GetVhost(s.vhost))(t), `{"description":"second"}`)
	s.get("vhosts").has(`["…",{"name":"/"},{"name":"{v}","tags":["c"]}]`)
	s.get("vhosts/%2F").has(`{"name":"/"}`)
	s.get("vhosts/{v}/permissions").has(`[{"user":"{u}","vhost":"{v}","configure":".*","write":".*","read":".*"}]`)
	s.delete("vhosts/{v}").is(204)
	s.delete("vhosts/{v}").isMissing()
	for _, list := range []string{"queues", "exchanges", "bindings", "policies"} {
		s.get(list + "/{v}").isMissing()
	}
	s.put("queues/{v}/q", `{}`).fails(404, "not_found", "vhost_not_found")
	s.put("vhosts/{v}", "").is(201)
}

func TestDefaultQueueTypeOfVhost(t *testing.T) {
	s := newScene(t)
	s = s.in(s.reserve("vhosts"))
	must(s.hole().PutVhost(s.vhost, rabbithole.VhostSettings{DefaultQueueType: "quorum"}))(t)
	s.get("vhosts/{v}").has(`{"default_queue_type":"quorum"}`)
	s.connect().queue("q", nil)
	s.get("queues/{v}/q").has(`{"type":"quorum"}`)
}
