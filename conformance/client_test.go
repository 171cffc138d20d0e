package conformance

import (
	"maps"
	"net"
	"strconv"
	"strings"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

type table = amqp.Table

// client is one amqp091-go channel. Its helpers fail the test on any error, except those
// named try, which return it.
type client struct {
	*scenario
	*amqp.Channel
	link
	closed  <-chan *amqp.Error
	returns <-chan amqp.Return
	cancels <-chan string
}

type link struct {
	conn   *amqp.Connection
	socket net.Conn
}

// connect returns a channel in confirm mode on a new connection.
func (s *scenario) connect() *client {
	s.t.Helper()
	socket := s.dial()
	conn, err := amqp.DialConfig(s.broker.url, amqp.Config{
		Heartbeat: patience,
		Dial:      func(_, _ string) (net.Conn, error) { return socket, nil },
	})
	s.ok(err)
	return (&client{scenario: s, link: link{conn, socket}}).channel()
}

// channel returns a new channel in confirm mode on c's connection.
func (c *client) channel() *client {
	c.t.Helper()
	next := c.plainChannel()
	c.ok(next.Confirm(false))
	return next
}

func (c *client) plainChannel() *client {
	c.t.Helper()
	// The library stops reading the socket while a listener is full.
	const backlog = 16
	ch, err := c.conn.Channel()
	c.ok(err)
	return &client{
		scenario: c.scenario, Channel: ch, link: c.link,
		closed:  ch.NotifyClose(make(chan *amqp.Error, 1)),
		returns: ch.NotifyReturn(make(chan amqp.Return, backlog)),
		cancels: ch.NotifyCancel(make(chan string, backlog)),
	}
}

// refused checks that the call which returned err closes the channel or the connection,
// whichever the code demands, and gives c a new one. Methods with no reply return no error.
func (c *client) refused(err error, code frame.ReplyCode, detail string) {
	c.t.Helper()
	if err == nil && c.trySync() == nil {
		c.t.Fatalf("accepted, want %d %s", code, detail)
	}
	e := await(c.scenario, "an exception", c.closed)
	c.isException(e.Code, e.Reason, code, detail)
	if code.ClosesChannel() {
		*c = *c.channel()
		return
	}
	c.eventually("the connection to close", c.conn.IsClosed)
	*c = *c.connect()
}

// trySync makes a round trip that changes nothing.
func (c *client) trySync() error {
	return c.ExchangeDeclarePassive("amq.direct", "direct", true, false, false, false, nil)
}

// flags are those of a declare.
type flags struct{ durable, autoDelete, exclusive, internal bool }

func (c *client) tryDeclare(q string, f flags, args table) error {
	return errOf(c.QueueDeclare(q, f.durable, f.autoDelete, f.exclusive, false, args))
}

// tryQueue declares q with the flags that its type needs.
func (c *client) tryQueue(q string, args table) error {
	return c.tryDeclare(q, flags{durable: args["x-queue-type"] == "quorum"}, args)
}

// queue declares a new queue with all the given arguments.
func (c *client) queue(args ...table) string {
	c.t.Helper()
	q := c.name()
	c.ok(c.tryQueue(q, merge(args...)))
	return q
}

func (c *client) queueWith(f flags) string {
	c.t.Helper()
	q := c.name()
	c.ok(c.tryDeclare(q, f, nil))
	return q
}

func merge(tables ...table) table {
	all := table{}
	for _, t := range tables {
		maps.Copy(all, t)
	}
	return all
}

func quorum() table { return table{"x-queue-type": "quorum"} }

// queueTypes maps each type's name to the arguments that choose it.
func queueTypes() map[string]table { return map[string]table{"classic": nil, "quorum": quorum()} }

func deadLettersTo(q string) table {
	return table{"x-dead-letter-exchange": "", "x-dead-letter-routing-key": q}
}

// queueWithDLQ declares a queue and the one that receives its dead letters.
func (c *client) queueWithDLQ(args ...table) (q, dlq string) {
	c.t.Helper()
	dlq = c.queue()
	return c.queue(merge(args...), deadLettersTo(dlq)), dlq
}

func (c *client) tryInspect(q string) (amqp.Queue, error) {
	return c.QueueDeclarePassive(q, false, false, false, false, nil)
}

func (c *client) inspect(q string) amqp.Queue {
	c.t.Helper()
	state, err := c.tryInspect(q)
	c.ok(err)
	return state
}

// holds checks how many messages are ready in q.
func (c *client) holds(q string, n int) {
	c.t.Helper()
	c.equal("ready messages", c.inspect(q).Messages, n)
}

func (c *client) awaitReady(q string, n int) {
	c.t.Helper()
	c.eventually(strconv.Itoa(n)+" ready messages", func() bool { return c.inspect(q).Messages == n })
}

// awaitGone waits until q is deleted. It asks by publishing, as a declare would count as use.
func (c *client) awaitGone(q string) {
	c.t.Helper()
	c.eventually("the queue to go", func() bool { return !c.routable("", q) })
	c.refused(errOf(c.tryInspect(q)), 404, "no "+queueRef(q))
}

func (c *client) purge(q string) int {
	c.t.Helper()
	n, err := c.QueuePurge(q, false)
	c.ok(err)
	return n
}

func (c *client) deleteQueue(q string) int {
	c.t.Helper()
	n, err := c.QueueDelete(q, false, false, false)
	c.ok(err)
	return n
}

func (c *client) tryExchange(x, kind string, f flags, args table) error {
	return c.ExchangeDeclare(x, kind, f.durable, f.autoDelete, f.internal, false, args)
}

func (c *client) tryInspectExchange(x string) error {
	return c.ExchangeDeclarePassive(x, "", false, false, false, false, nil)
}

func (c *client) exchange(kind string, args ...table) string {
	c.t.Helper()
	return c.exchangeWith(kind, flags{}, args...)
}

func (c *client) exchangeWith(kind string, f flags, args ...table) string {
	c.t.Helper()
	x := c.name()
	c.ok(c.tryExchange(x, kind, f, merge(args...)))
	return x
}

func (c *client) bind(q, x, key string, args ...table) {
	c.t.Helper()
	c.ok(c.QueueBind(q, key, x, false, merge(args...)))
}

// boundQueue declares a queue and binds it to x. The arguments are the binding's.
func (c *client) boundQueue(x, key string, args ...table) string {
	c.t.Helper()
	q := c.queue()
	c.bind(q, x, key, args...)
	return q
}

func (c *client) bindExchange(destination, source, key string) {
	c.t.Helper()
	c.ok(c.ExchangeBind(destination, key, source, false, nil))
}

func text(body string) amqp.Publishing { return amqp.Publishing{Body: []byte(body)} }

func withHeaders(body string, headers table) amqp.Publishing {
	return amqp.Publishing{Body: []byte(body), Headers: headers}
}

// tryPublish does not wait for a confirm.
func (c *client) tryPublish(x, key string, m amqp.Publishing) error {
	return c.Publish(x, key, false, false, m)
}

// verdict publishes m and reports whether the broker acks it.
func (c *client) verdict(x, key string, mandatory bool, m amqp.Publishing) bool {
	c.t.Helper()
	confirm, err := c.PublishWithDeferredConfirm(x, key, mandatory, false, m)
	c.ok(err)
	receive(c.scenario, "a confirm", confirm.Done())
	if c.IsClosed() {
		c.t.Fatalf("closed by a publish: %v", await(c.scenario, "an exception", c.closed))
	}
	return confirm.Acked()
}

// publish waits until m is acked.
func (c *client) publish(x, key string, m amqp.Publishing) {
	c.t.Helper()
	c.equal("acked", c.verdict(x, key, false, m), true)
}

// send publishes a list of messages straight to q.
func (c *client) send(q, bodies string) {
	c.t.Helper()
	for body := range strings.FieldsSeq(bodies) {
		c.publish("", q, text(body))
	}
}

// stream is send without waiting for confirms.
func (c *client) stream(q, bodies string) {
	c.t.Helper()
	for body := range strings.FieldsSeq(bodies) {
		c.ok(c.tryPublish("", q, text(body)))
	}
}

// numbers returns a list of messages that count up from first and stop short of end.
func numbers(first, end int) string {
	var bodies []string
	for n := first; n < end; n++ {
		bodies = append(bodies, strconv.Itoa(n))
	}
	return strings.Join(bodies, " ")
}

func (c *client) nacked(x, key, body string) {
	c.t.Helper()
	c.equal("acked", c.verdict(x, key, false, text(body)), false)
}

// routable reports whether a mandatory publish is kept. A return always precedes its confirm.
func (c *client) routable(x, key string) bool {
	c.t.Helper()
	c.verdict(x, key, true, text("probe"))
	select {
	case <-c.returns:
		return false
	default:
		return true
	}
}

func (c *client) tryGet(q string) error {
	_, _, err := c.Get(q, true)
	return err
}

// next gets a message from q, waiting for one if need be.
func (c *client) next(q string, autoAck bool) (d amqp.Delivery) {
	c.t.Helper()
	c.eventually("a message to get", func() (found bool) {
		var err error
		d, found, err = c.Get(q, autoAck)
		c.ok(err)
		return found
	})
	return d
}

// take gets a list of messages and leaves them unacknowledged.
func (c *client) take(q, want string) []amqp.Delivery {
	c.t.Helper()
	return c.collect(want, func() amqp.Delivery { return c.next(q, false) })
}

// drain gets a list of messages, after which q must be empty.
func (c *client) drain(q, want string) []amqp.Delivery {
	c.t.Helper()
	got := c.collect(want, func() amqp.Delivery { return c.next(q, true) })
	extra, found, err := c.Get(q, true)
	c.ok(err)
	if found {
		c.t.Fatalf("got %q after %q", label(extra), want)
	}
	return got
}

// kill takes a list of messages and rejects each for good.
func (c *client) kill(q, want string) {
	c.t.Helper()
	for _, d := range c.take(q, want) {
		c.ok(d.Reject(false))
	}
}

// requeueAll returns every unacknowledged message of the channel.
func (c *client) requeueAll() {
	c.t.Helper()
	c.ok(c.Nack(0, true, true))
}

func (c *client) recoverAll() {
	c.t.Helper()
	c.ok(c.Recover(true)) //nolint:staticcheck // Deprecated, but php-amqplib and others still send it.
}

func (s *scenario) collect(want string, next func() amqp.Delivery) (got []amqp.Delivery) {
	s.t.Helper()
	for wanted := range strings.FieldsSeq(want) {
		d := next()
		if label(d) != wanted {
			s.t.Fatalf("got %q as message %d of %q", label(d), len(got)+1, want)
		}
		got = append(got, d)
	}
	return got
}

func label(d amqp.Delivery) string {
	if d.Redelivered {
		return string(d.Body) + "*"
	}
	return string(d.Body)
}

// consumer holds the settings of a basic.consume.
type consumer struct {
	tag                string
	autoAck, exclusive bool
	args               table
}

func ranked(priority int) consumer { return consumer{args: table{"x-priority": priority}} }

type subscription struct {
	c          *client
	tag        string
	deliveries <-chan amqp.Delivery
}

func (c *client) tryConsume(q string, how consumer) (<-chan amqp.Delivery, error) {
	return c.Consume(q, how.tag, how.autoAck, how.exclusive, false, false, how.args)
}

func (c *client) subscribe(q string, how consumer) subscription {
	c.t.Helper()
	if how.tag == "" {
		how.tag = uniqueName()
	}
	deliveries, err := c.tryConsume(q, how)
	c.ok(err)
	// A quorum queue answers consume-ok before it has registered the consumer.
	c.ok(c.trySync())
	return subscription{c, how.tag, deliveries}
}

// consume starts a consumer that acknowledges by hand.
func (c *client) consume(q string) subscription {
	c.t.Helper()
	return c.subscribe(q, consumer{})
}

func (c *client) prefetch(n int) {
	c.t.Helper()
	c.ok(c.Qos(n, 0, false))
}

func (c *client) sharedPrefetch(n int) {
	c.t.Helper()
	c.ok(c.Qos(n, 0, true))
}

func (sub subscription) next() amqp.Delivery {
	sub.c.t.Helper()
	return await(sub.c.scenario, "a delivery", sub.deliveries)
}

// expect waits for a list of deliveries.
func (sub subscription) expect(want string) []amqp.Delivery {
	sub.c.t.Helper()
	return sub.c.collect(want, sub.next)
}

// stop cancels the consumer and returns the deliveries that came before cancel-ok and are yet unread.
func (sub subscription) stop() (unread []amqp.Delivery) {
	sub.c.t.Helper()
	sub.c.ok(sub.c.Cancel(sub.tag, false))
	// A quorum queue answers cancel-ok before it has removed the consumer.
	sub.c.ok(sub.c.trySync())
	for d := range sub.deliveries {
		unread = append(unread, d)
	}
	return unread
}

// cancel stops a consumer that must have received nothing beyond what was expected.
func (sub subscription) cancel() {
	sub.c.t.Helper()
	if unread := sub.stop(); len(unread) > 0 {
		sub.c.t.Fatalf("unexpected delivery %q", label(unread[0]))
	}
}
