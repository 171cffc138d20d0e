package admin_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/admin/metrics"
)

func (b broker) scrape() string { return b.root().expect(http.StatusOK, "GET metrics", "").body }

func (b broker) root() broker {
	b.url = strings.TrimSuffix(b.url, "api/")
	return b
}

func (b broker) hasSeries(want string) {
	b.Helper()
	page := b.scrape()
	for line := range strings.Lines(strings.TrimSpace(want) + "\n") {
		if line = strings.TrimLeft(line, "\t"); !strings.Contains(page, "\n"+line) {
			name, _, _ := strings.Cut(line, " ")
			_, got, _ := strings.Cut(page, "\n"+name+" ")
			b.Errorf("want %s got %.12q", line, got)
		}
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func TestMetricsCountWhatClientsDo(t *testing.T) {
	b := start(t, warren.Options{})
	conn := must(amqp.Dial(b.amqp))
	ch := must(conn.Channel())
	check(must(conn.Channel()).Close())
	for name, args := range map[string]amqp.Table{
		"plain": nil, "idle": nil, "doomed": nil, "short": {"x-max-length": 1},
		"lossy": {"x-message-ttl": 0, "x-dead-letter-exchange": "missing"},
	} {
		must(ch.QueueDeclare(name, true, false, false, false, args))
	}
	must(ch.QueueDeclare("plain", true, false, false, false, nil))
	must(ch.QueueDelete("doomed", false, false, false))
	must(ch.Consume("idle", "", true, false, false, false, nil))
	must(ch.Consume("amq.rabbitmq.reply-to", "", true, false, false, false, nil))
	check(ch.Publish("", "nowhere", false, false, amqp.Publishing{}))
	check(ch.Confirm(false))
	for key, sizes := range map[string][]int{"plain": {100, 101, 1000, 20_000}, "short": {0, 0}, "lossy": {0}, "nowhere": {0}} {
		for _, size := range sizes {
			must(ch.PublishWithDeferredConfirm("", key, true, false, amqp.Publishing{Body: make([]byte, size)})).Wait()
		}
	}
	get := func(queue string, autoAck bool) amqp.Delivery {
		d, _, err := ch.Get(queue, autoAck)
		return must(d, err)
	}
	get("plain", true)
	check(get("plain", false).Ack(false))
	check(get("plain", false).Reject(true))
	get("plain", false)
	get("idle", true)

	b.hasSeries(`
		rabbitmq_connections 1
		rabbitmq_channels 1
		rabbitmq_channels_opened_total 2
		rabbitmq_channels_closed_total 1
		rabbitmq_queues 4
		rabbitmq_queues_declared_total 6
		rabbitmq_queues_created_total 5
		rabbitmq_queues_deleted_total 1
		rabbitmq_global_consumers{protocol="amqp091"} 1
		rabbitmq_global_publishers{protocol="amqp091"} 1
		rabbitmq_queue_messages_ready 2
		rabbitmq_queue_messages_unacked 1
		rabbitmq_global_messages_received_total{protocol="amqp091"} 9
		rabbitmq_global_messages_received_confirm_total{protocol="amqp091"} 8
		rabbitmq_global_messages_confirmed_total{protocol="amqp091"} 8
		rabbitmq_global_messages_routed_total{protocol="amqp091"} 7
		rabbitmq_global_messages_unroutable_dropped_total{protocol="amqp091"} 1
		rabbitmq_global_messages_unroutable_returned_total{protocol="amqp091"} 1
		rabbitmq_global_messages_delivered_total{protocol="amqp091"} 4
		rabbitmq_global_messages_delivered_get_auto_ack_total{protocol="amqp091"} 1
		rabbitmq_global_messages_delivered_get_manual_ack_total{protocol="amqp091"} 3
		rabbitmq_global_messages_get_empty_total{protocol="amqp091"} 1
		rabbitmq_global_messages_redelivered_total{protocol="amqp091"} 1
		rabbitmq_global_messages_acknowledged_total{protocol="amqp091"} 1
		rabbitmq_message_size_bytes_bucket{protocol="amqp091",le="100"} 6
		rabbitmq_message_size_bytes_bucket{protocol="amqp091",le="1000"} 8
		rabbitmq_message_size_bytes_bucket{protocol="amqp091",le="10000"} 8
		rabbitmq_message_size_bytes_bucket{protocol="amqp091",le="100000"} 9
		rabbitmq_message_size_bytes_sum{protocol="amqp091"} 21201
		warren_dead_letters_total{reason="expired"} 1
		warren_dead_letters_total{reason="maxlen"} 1
		warren_dead_letters_dropped_total{cause="no_route",reason="expired"} 1
		warren_dead_letters_dropped_total{cause="no_exchange",reason="maxlen"} 1`)

	check(conn.Close())
	b.expect(http.StatusNoContent, "DELETE queues/%2F/short", "")
	b.hasSeries(`
		rabbitmq_connections 0
		rabbitmq_connections_opened_total 1
		rabbitmq_connections_closed_total 1
		rabbitmq_channels_closed_total 2
		rabbitmq_global_consumers{protocol="amqp091"} 0
		rabbitmq_global_publishers{protocol="amqp091"} 0
		rabbitmq_queue_messages_ready 2
		rabbitmq_queue_messages_unacked 0`)
}

func TestMetricsAreWellFormedAndForMonitors(t *testing.T) {
	b := start(t, warren.Options{})
	if problems := must(promlint.New(strings.NewReader(b.scrape())).Lint()); len(problems) > 0 {
		t.Error(problems)
	}
	b.expect(http.StatusCreated, "PUT users/u", `{"password":"p","tags":"management"}`)
	b.root().expect(http.StatusUnauthorized, "GET metrics", "", "Authorization", "Basic dTpw")
}

func TestMetricsPortHasNothingElse(t *testing.T) {
	started := warren.StartTest(t, warren.Options{Metrics: metrics.Serve, Listeners: []warren.Listener{{Protocol: warren.Metrics, Address: "127.0.0.1:0"}}})
	b := broker{TB: t, url: "http://" + started.URLs(warren.Metrics)[0].Host + "/"}
	b.hasSeries("rabbitmq_queues 0")
	b.expect(http.StatusNotFound, "GET api/overview", "", "Authorization", "Basic Z3Vlc3Q6Z3Vlc3Q=")
}

func TestTheOpenPortTimesItsAnswers(t *testing.T) {
	b := warren.StartTest(t, warren.Options{Metrics: metrics.Serve, Listeners: []warren.Listener{{Protocol: warren.Metrics, Address: "127.0.0.1:0"}}})
	began := time.Now()
	timing := broker{TB: t, url: b.URLs(warren.Metrics)[0].String()}.expect(http.StatusOK, "GET ", "").header.Get("Server-Timing")
	if claimed := must(time.ParseDuration(strings.TrimPrefix(timing, "total;dur=") + "ms")); claimed > time.Since(began)+time.Millisecond {
		t.Errorf("it claims %v", claimed)
	}
}
