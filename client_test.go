package warren_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// patience is how long a test waits for what should be prompt.
const patience = 30 * time.Second

// client is a broker with a data directory of its own, and a channel to it in confirm mode.
// Its messages are numbered, and its helpers fail the test on any error.
type client struct {
	*amqp.Channel
	t       *testing.T
	options warren.Options
	broker  *warren.Broker
	conn    *amqp.Connection
}

func newClient(t *testing.T, options warren.Options) *client {
	t.Helper()
	options.DataDir = filepath.Join(t.TempDir(), "data")
	c := &client{t: t, options: options}
	c.start()
	return c
}

func (c *client) start() {
	c.t.Helper()
	c.broker = warren.StartTest(c.t, c.options)
	c.connect()
}

func (c *client) stop() {
	c.t.Helper()
	c.ok(c.Qos(0, 0, false)) // a round trip, so that the broker has seen every ack
	c.ok(c.broker.Close())
}

func (c *client) restart() {
	c.t.Helper()
	c.stop()
	c.start()
}

func (c *client) connect() {
	c.t.Helper()
	var err error
	c.conn, err = amqp.Dial(c.broker.URL())
	c.ok(err)
	c.Channel, err = c.conn.Channel()
	c.ok(err)
	c.ok(c.Confirm(false))
}

// another returns a second connection to the same broker.
func (c *client) another() *client {
	c.t.Helper()
	other := *c
	other.connect()
	return &other
}

func (c *client) ok(err error) {
	c.t.Helper()
	succeed(c.t, err)
}

func (c *client) eventually(what string, condition func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(patience); !condition(); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("gave up waiting for %s", what)
		}
	}
}

func await[T any](t *testing.T, what string, from <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-from:
	case <-time.After(patience):
		t.Fatalf("gave up waiting for %s", what)
	}
	return v
}

// declare declares a durable queue with all the given arguments.
func (c *client) declare(q string, args ...amqp.Table) {
	c.t.Helper()
	all := amqp.Table{}
	for _, some := range args {
		maps.Copy(all, some)
	}
	_, err := c.QueueDeclare(q, true, false, false, false, all)
	c.ok(err)
}

func deadLettersTo(q string) amqp.Table {
	return amqp.Table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": q}
}

// span returns the numbers that count up from first and stop short of end.
func span(first, end int) (numbers []int) {
	for n := first; n < end; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

const bodySize = 1 << 10

// body repeats the number, so that no part of one message can pass for another's.
func body(number, size int) []byte {
	b := fmt.Appendf(nil, "<%d>", number)
	for len(b) < size {
		b = append(b, b...)
	}
	return b[:size]
}

func persistent() amqp.Publishing { return amqp.Publishing{DeliveryMode: amqp.Persistent} }

// publish sends numbered copies of m, and waits until they are acked. Of m's body, only the size counts.
func (c *client) publish(exchange, key string, m amqp.Publishing, numbers ...int) {
	c.t.Helper()
	size := max(len(m.Body), bodySize)
	var confirms []*amqp.DeferredConfirmation
	for _, n := range numbers {
		m.MessageId, m.Body = strconv.Itoa(n), body(n, size)
		confirm, err := c.PublishWithDeferredConfirm(exchange, key, false, false, m)
		c.ok(err)
		confirms = append(confirms, confirm)
	}
	for i, confirm := range confirms {
		if await(c.t, "a confirm", confirm.Done()); !confirm.Acked() {
			c.t.Fatalf("message %d was not acked", numbers[i])
		}
	}
}

func (c *client) send(q string, m amqp.Publishing, numbers ...int) {
	c.t.Helper()
	c.publish("", q, m, numbers...)
}

func (c *client) ready(q string) int {
	c.t.Helper()
	state, err := c.QueueDeclarePassive(q, false, false, false, false, nil)
	c.ok(err)
	return state.Messages
}

func (c *client) awaitReady(q string, n int) {
	c.t.Helper()
	c.eventually(fmt.Sprintf("%d ready messages in %q", n, q), func() bool { return c.ready(q) == n })
}

func (c *client) collect(want []int, next func() amqp.Delivery) (got []amqp.Delivery) {
	c.t.Helper()
	for _, n := range want {
		d := next()
		if d.MessageId != strconv.Itoa(n) || len(d.Body) < bodySize || string(d.Body) != string(body(n, len(d.Body))) {
			c.t.Fatalf("got message %q with the body %.20q, want %d", d.MessageId, d.Body, n)
		}
		got = append(got, d)
	}
	return got
}

// take gets messages one by one, and leaves them unacknowledged.
func (c *client) take(q string, want ...int) []amqp.Delivery {
	c.t.Helper()
	return c.collect(want, func() amqp.Delivery {
		d, _, err := c.Get(q, false)
		c.ok(err)
		return d
	})
}

// consume receives messages, which must be all that q has, and leaves them unacknowledged.
func (c *client) consume(q string, want ...int) []amqp.Delivery {
	c.t.Helper()
	c.awaitReady(q, len(want))
	deliveries, err := c.Consume(q, "consumer", false, false, false, false, nil)
	c.ok(err)
	got := c.collect(want, func() amqp.Delivery { return await(c.t, "a delivery", deliveries) })
	c.ok(c.Cancel("consumer", false))
	for extra := range deliveries {
		c.t.Fatalf("%q also had message %s", q, extra.MessageId)
	}
	return got
}

// drain is consume with acknowledgements.
func (c *client) drain(q string, want ...int) []amqp.Delivery {
	c.t.Helper()
	got := c.consume(q, want...)
	for _, d := range got {
		c.ok(d.Ack(false))
	}
	return got
}

// files returns the paths in the data directory that match a pattern.
func (c *client) files(pattern string) []string {
	c.t.Helper()
	paths, err := filepath.Glob(filepath.Join(c.options.DataDir, pattern))
	c.ok(err)
	return paths
}

// snapshot returns the contents of a stopped broker's files, by path.
func (c *client) snapshot() map[string]string {
	c.t.Helper()
	contents := make(map[string]string)
	for _, path := range c.files("*") {
		data, err := os.ReadFile(path)
		c.ok(err)
		contents[path] = string(data)
	}
	return contents
}
