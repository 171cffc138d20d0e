package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

const directReplyTo = "amq.rabbitmq.reply-to"

// caller is a conversation that waits for the answer to each thing it sends.
type caller struct {
	*party
	conns []*wire.Conn // its own, then for RPC the server's
	in    wire.Message
	out   []byte
}

func (c *caller) open(ctx context.Context) error {
	switch c.w.Pattern {
	case ChurnConnections:
		return nil
	case RPC:
		for _, queue := range []string{directReplyTo, c.queue} {
			conn, err := c.dial(ctx)
			if err == nil {
				err = subscribe(ctx, conn, queue)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	_, err := c.dial(ctx)
	return err
}

func (c *caller) dial(ctx context.Context) (*wire.Conn, error) {
	conn, err := c.dialer.Dial(ctx)
	if err == nil {
		c.conns = append(c.conns, conn)
	}
	return conn, err
}

func subscribe(ctx context.Context, conn *wire.Conn, queue string) error {
	_, err := wire.Call[*frame.BasicConsumeOk](ctx, conn, &frame.BasicConsume{Queue: queue, ConsumerTag: consumerTag, NoAck: true})
	return err
}

// step does one whole operation. Those that carry no message count as one that came straight back.
func (c *caller) step(ctx context.Context, _ bool) (err error) {
	delivered, body := c.tally.delivered(), c.next()
	switch c.w.Pattern {
	case RPC:
		body, err = c.call(ctx, body)
	case ChurnQueues:
		body, err = c.useQueue(ctx, body)
	case ChurnChannels:
		err = c.useChannel(ctx)
	default:
		err = c.useConnection(ctx)
	}
	if err == nil {
		err = c.accept(body)
	}
	if err == nil && c.tally.delivered() == delivered {
		err = errors.New("a message arrived twice")
	}
	return err
}

// call plays both the client and the server, and returns the body of the reply.
func (c *caller) call(ctx context.Context, body []byte) ([]byte, error) {
	client, server := c.conns[0], c.conns[1]
	none, id := frame.Properties(frame.NoProperties), strconv.AppendUint(nil, c.tally.published, 10)
	c.publish(client, c.queue, none.AppendWith(nil, frame.CorrelationID, id).AppendWith(nil, frame.ReplyTo, []byte(directReplyTo)), body)
	if err := server.Receive(ctx, &c.in); err != nil {
		return nil, fmt.Errorf("waiting for a request: %w", err)
	}
	request := c.in.Properties
	c.publish(server, string(request.Get(frame.ReplyTo)), none.AppendWith(nil, frame.CorrelationID, request.Get(frame.CorrelationID)), c.in.Body)
	if err := client.Receive(ctx, &c.in); err != nil {
		return nil, fmt.Errorf("waiting for a reply: %w", err)
	}
	if got := c.in.Properties.Get(frame.CorrelationID); !bytes.Equal(got, id) {
		return nil, fmt.Errorf("request %s got the reply to %q", id, got)
	}
	return c.in.Body, nil
}

func (c *caller) publish(conn *wire.Conn, queue string, props frame.Properties, body []byte) {
	c.out = frame.AppendMethod(c.out[:0], wire.Channel, &frame.BasicPublish{RoutingKey: queue})
	c.out = frame.AppendHeader(c.out, wire.Channel, len(body), props)
	c.out = frame.AppendBody(c.out, wire.Channel, body, conn.FrameMax)
	conn.Write(c.out)
}

// useQueue passes body through a new queue, which a failure leaves to go with the connection.
func (c *caller) useQueue(ctx context.Context, body []byte) ([]byte, error) {
	conn := c.conns[0]
	declared, err := wire.Call[*frame.QueueDeclareOk](ctx, conn, &frame.QueueDeclare{Exclusive: true})
	if err != nil {
		return nil, err
	}
	if err := subscribe(ctx, conn, declared.Queue); err != nil {
		return nil, err
	}
	c.publish(conn, declared.Queue, frame.Properties(frame.NoProperties), body)
	if err := conn.Receive(ctx, &c.in); err != nil {
		return nil, err
	}
	if _, err := wire.Call[*frame.BasicCancelOk](ctx, conn, &frame.BasicCancel{ConsumerTag: consumerTag}); err != nil {
		return nil, err
	}
	deleted, err := wire.Call[*frame.QueueDeleteOk](ctx, conn, &frame.QueueDelete{Queue: declared.Queue})
	if err != nil {
		return nil, err
	}
	c.tally.verdicts[duplicate] += uint64(deleted.Messages)
	return c.in.Body, nil
}

func (c *caller) useChannel(ctx context.Context) error {
	const channel = wire.Channel + 1
	_, err := wire.CallOn[*frame.ChannelOpenOk](ctx, c.conns[0], channel, &frame.ChannelOpen{})
	if err == nil {
		_, err = wire.CallOn[*frame.ChannelCloseOk](ctx, c.conns[0], channel, &frame.ChannelClose{Code: frame.ReplySuccess})
	}
	return err
}

func (c *caller) useConnection(ctx context.Context) error {
	conn, err := c.dialer.Dial(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Shutdown(ctx)
}

// close fails on any further delivery.
func (c *caller) close(ctx context.Context) error {
	for _, conn := range c.conns {
		if err := conn.Shutdown(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c *caller) drop() {
	for _, conn := range c.conns {
		conn.Close()
	}
}
