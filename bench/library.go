package bench

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// libraryClient is a conversation that publishes and consumes through amqp091-go, on a connection each.
type libraryClient struct {
	*party
	sockets            []net.Conn
	conns              []*amqp.Connection
	publisher, reader  *amqp.Channel
	deliveries         <-chan amqp.Delivery
	closed             chan *amqp.Error
	lastTag, lastAcked uint64
	// watchdog closes the sockets when a step takes too long, as the library's calls cannot be abandoned.
	watchdog *time.Timer
}

func (c *libraryClient) open(ctx context.Context) (err error) {
	if c.publisher, err = c.channel(ctx); err != nil {
		return err
	}
	if c.reader, err = c.channel(ctx); err != nil {
		return err
	}
	c.closed = c.reader.NotifyClose(make(chan *amqp.Error, 1))
	c.watchdog = time.AfterFunc(c.dialer.Timeout, c.drop)
	defer c.watchdog.Stop()
	if err := c.reader.Qos(c.w.Prefetch, 0, false); err != nil {
		return err
	}
	c.deliveries, err = c.reader.Consume(c.queue, consumerTag, c.w.AckEvery == 0, false, false, false, nil)
	return err
}

func (c *libraryClient) channel(ctx context.Context) (*amqp.Channel, error) {
	config := amqp.Config{TLSClientConfig: c.dialer.TLS.Clone(), Dial: func(network, address string) (net.Conn, error) {
		socket, err := (&net.Dialer{Timeout: c.dialer.Timeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		c.sockets = append(c.sockets, socket)
		return socket, socket.SetDeadline(time.Now().Add(c.dialer.Timeout)) // the library lifts it after the handshake
	}}
	conn, err := amqp.DialConfig(c.dialer.Address.URL(), config)
	if err != nil {
		return nil, err
	}
	c.conns = append(c.conns, conn)
	defer time.AfterFunc(c.dialer.Timeout, c.drop).Stop()
	return conn.Channel()
}

func (c *libraryClient) step(ctx context.Context, more bool) error {
	c.watchdog.Reset(c.dialer.Timeout)
	err := c.exchange(ctx, more)
	if !c.watchdog.Stop() {
		return c.stalled()
	}
	return err
}

// exchange takes a delivery that is waiting, or else publishes if it may, or else waits for one.
func (c *libraryClient) exchange(ctx context.Context, more bool) error {
	if more && (c.w.Window == 0 || c.undelivered() < uint64(c.w.Window)) {
		select {
		case d, ok := <-c.deliveries:
			return c.take(d, ok)
		default:
			message := amqp.Publishing{Body: c.next()}
			if c.w.Persistent {
				message.DeliveryMode = amqp.Persistent
			}
			return c.publisher.PublishWithContext(ctx, "", c.queue, false, false, message)
		}
	}
	select {
	case d, ok := <-c.deliveries:
		return c.take(d, ok)
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *libraryClient) take(d amqp.Delivery, ok bool) error {
	if !ok {
		select {
		case reason := <-c.closed:
			return fmt.Errorf("the consumer's channel closed: %w", reason)
		default:
			return errors.New("the broker cancelled a consumer")
		}
	}
	if err := c.accept(d.Body); err != nil {
		return err
	}
	c.lastTag = d.DeliveryTag
	return c.ack(uint64(c.w.AckEvery))
}

// ack settles the unacked deliveries if there are at least that many.
func (c *libraryClient) ack(least uint64) error {
	unacked := c.lastTag - c.lastAcked
	if c.w.AckEvery == 0 || unacked < least {
		return nil
	}
	c.lastAcked = c.lastTag
	return c.reader.Ack(c.lastTag, unacked > 1)
}

func (c *libraryClient) close(context.Context) error {
	c.watchdog.Reset(c.dialer.Timeout)
	defer c.watchdog.Stop()
	if err := c.reader.Cancel(consumerTag, false); err != nil {
		return err
	}
	for d := range c.deliveries {
		if err := c.take(d, true); err != nil {
			return err
		}
	}
	return errors.Join(c.ack(1), c.reader.Close(), c.conns[0].Close(), c.conns[1].Close())
}

func (c *libraryClient) drop() {
	for _, socket := range c.sockets {
		_ = socket.Close()
	}
}
