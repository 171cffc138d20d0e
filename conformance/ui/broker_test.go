//go:build ui

package ui

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// odd is a name that breaks whatever takes it for markup, a path, a query or ASCII.
const odd = `<img src=x onerror="alert(1)">/a%2Fb%?#&é兔`

type object = map[string]any

// broker is a running broker, with a channel to its default vhost.
type broker struct {
	*warren.Broker
	t       *testing.T
	origin  string
	channel *amqp.Channel
}

func start(t *testing.T, options warren.Options) *broker {
	t.Helper()
	if options.HTTP == "" {
		options.HTTP = "127.0.0.1:0"
	}
	b := &broker{Broker: warren.StartTest(t, options), t: t}
	address, err := url.Parse(b.HTTPURL())
	b.must(err)
	b.origin = "http://" + address.Host
	b.channel = b.connect("set-up")
	return b
}

func (b *broker) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

// connect returns the channel of a new connection with that name.
func (b *broker) connect(name string) *amqp.Channel {
	b.t.Helper()
	conn, err := amqp.DialConfig(b.URL(), amqp.Config{Properties: amqp.Table{"connection_name": name}})
	b.must(err)
	b.t.Cleanup(func() { conn.Close() })
	channel, err := conn.Channel()
	b.must(err)
	return channel
}

// call makes a request such as "PUT vhosts/v" to the API, as guest.
func (b *broker) call(request string, body object) {
	b.t.Helper()
	method, path, _ := strings.Cut(request, " ")
	if body == nil {
		body = object{}
	}
	encoded, err := json.Marshal(body)
	b.must(err)
	r, err := http.NewRequest(method, b.HTTPURL()+"/api/"+path, bytes.NewReader(encoded))
	b.must(err)
	response, err := http.DefaultClient.Do(r)
	b.must(err)
	defer response.Body.Close()
	if answer, _ := io.ReadAll(response.Body); response.StatusCode >= http.StatusMultipleChoices {
		b.t.Fatalf("%s: %s: %s", request, response.Status, answer)
	}
}

func (b *broker) queue(name string, arguments amqp.Table) {
	b.t.Helper()
	_, err := b.channel.QueueDeclare(name, true, false, false, false, arguments)
	b.must(err)
}

func (b *broker) exchange(name, kind string, arguments amqp.Table) {
	b.t.Helper()
	b.must(b.channel.ExchangeDeclare(name, kind, true, false, false, false, arguments))
}

func (b *broker) bind(exchange, key, queue string) {
	b.t.Helper()
	b.must(b.channel.QueueBind(queue, key, exchange, false, nil))
}

func (b *broker) publish(queue string, bodies ...string) {
	b.t.Helper()
	for _, body := range bodies {
		b.must(b.channel.Publish("", queue, false, false, amqp.Publishing{Body: []byte(body)}))
	}
}

// holds waits for a queue to have that many ready messages.
func (b *broker) holds(queue string, want int) {
	b.t.Helper()
	var q amqp.Queue
	if !eventually(func() bool {
		var err error
		q, err = b.channel.QueueDeclarePassive(queue, true, false, false, false, nil)
		b.must(err)
		return q.Messages == want
	}) {
		b.t.Fatalf("%s holds %d messages, want %d", queue, q.Messages, want)
	}
}

func deadLetters(exchange, key string) amqp.Table {
	return amqp.Table{"x-dead-letter-exchange": exchange, "x-dead-letter-routing-key": key}
}

// visit opens the page with that address, such as "queues", and is asked to log in.
func (b *broker) visit(page string) *window {
	b.t.Helper()
	w := newWindow(b.t, b.origin)
	w.do(chromedp.Navigate(b.origin + "/#/" + page))
	return w
}

// open is visit as guest.
func (b *broker) open(page string) *window {
	b.t.Helper()
	w := b.visit(page)
	w.logIn("guest", "guest")
	w.sees("aside", "guest")
	return w
}

func queuePage(name string) string { return "queues/%2F/" + url.PathEscape(name) }

func (w *window) goTo(page string) {
	w.Helper()
	w.until("location.hash = %s", "#/"+page)
}
