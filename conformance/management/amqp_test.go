package management

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// client is a channel in confirm mode, on a connection that lasts until the case ends.
type client struct {
	*amqp.Channel
	s    scene
	conn *amqp.Connection
}

func (s scene) dial() (*amqp.Connection, error) {
	conn, err := amqp.DialConfig(s.amqpURL, amqp.Config{
		Vhost:      s.vhost,
		SASL:       []amqp.Authentication{&amqp.PlainAuth{Username: s.user, Password: s.password}},
		Properties: amqp.Table{"connection_name": s.vhost},
	})
	if err == nil {
		s.t.Cleanup(func() { _ = conn.Close() }) // the broker may have closed it
	}
	return conn, err
}

func (s scene) connect() client {
	s.t.Helper()
	return client{s: s, conn: must(s.dial())(s.t)}.fresh()
}

// fresh opens another channel on the same connection.
func (c client) fresh() client {
	c.s.t.Helper()
	c.Channel = must(c.conn.Channel())(c.s.t)
	c.s.ok(c.Confirm(false))
	return c
}

// name is what the HTTP API calls the connection.
func (c client) name() string {
	return fmt.Sprintf("%s -> %s", c.conn.LocalAddr(), c.conn.RemoteAddr())
}

func (c client) path() string { return "connections/" + url.PathEscape(c.name()) }

func (c client) declare(queue string, args amqp.Table) error {
	return second(c.QueueDeclare(queue, true, false, false, false, args))
}

// queue declares a durable queue and fills it.
func (c client) queue(name string, args amqp.Table, bodies ...string) {
	c.s.t.Helper()
	c.s.ok(c.declare(name, args))
	c.fill(name, bodies...)
}

var errNacked = errors.New("the message was nacked")

// publish waits for the confirm. If the broker closes the channel instead, it returns the exception.
func (c client) publish(exchange, key, body string) error {
	closed := c.NotifyClose(make(chan *amqp.Error, 1))
	confirm, err := c.PublishWithDeferredConfirm(exchange, key, false, false, amqp.Publishing{Body: []byte(body)})
	switch {
	case err != nil || confirm.Wait():
		return err
	case c.IsClosed():
		return c.s.exception(closed)
	}
	return errNacked
}

func (c client) fill(queue string, bodies ...string) {
	c.s.t.Helper()
	for _, body := range bodies {
		c.s.ok(c.publish("", queue, body))
	}
}

// take waits for a message and leaves it unacknowledged.
func (c client) take(queue string) (d amqp.Delivery) {
	c.s.t.Helper()
	c.s.until(func() (err error) {
		var found bool
		if d, found, err = c.Get(queue, false); err == nil && !found {
			return fmt.Errorf("%s is empty", queue)
		}
		return err
	})
	return d
}

// yields waits until a queue holds as many messages as are given, and takes and compares them.
func (c client) yields(queue string, want ...string) {
	c.s.t.Helper()
	c.s.until(func() error {
		if n := must(c.QueueDeclarePassive(queue, true, false, false, false, nil))(c.s.t).Messages; n != len(want) {
			return fmt.Errorf("%s holds %d messages, want %q", queue, n, want)
		}
		return nil
	})
	for _, body := range want {
		d := c.take(queue)
		c.s.ok(d.Ack(false))
		if string(d.Body) != body {
			c.s.t.Fatalf("%s yields %q, want %q of %q", queue, d.Body, body, want)
		}
	}
}

// raised checks that err is the exception with this code and text, as in "403 ACCESS_REFUSED - why".
// A final "…" stands for anything.
func (s scene) raised(err error, want string) {
	s.t.Helper()
	got := fmt.Sprint(err)
	if exception, ok := errors.AsType[*amqp.Error](err); ok && exception != nil {
		got = fmt.Sprintf("%d %s", exception.Code, exception.Reason)
	}
	if prefix, open := strings.CutSuffix(s.expand(want), "…"); got != prefix && (!open || !strings.HasPrefix(got, prefix)) {
		s.t.Errorf("got %s\nwant %s", got, s.expand(want))
	}
}

// closedBy runs act, and checks the exception with which the broker then closes the connection.
func (c client) closedBy(act func(), want string) {
	c.s.t.Helper()
	closed := c.conn.NotifyClose(make(chan *amqp.Error, 1))
	act()
	c.s.raised(c.s.exception(closed), want)
}

// exception waits for the broker to close a channel or a connection.
func (s scene) exception(closed <-chan *amqp.Error) error {
	select {
	case err := <-closed:
		return err
	case <-time.After(patience):
		return errors.New("it is still open")
	}
}
