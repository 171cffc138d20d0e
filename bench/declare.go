package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// ErrNoExchangeType is wrapped by the error of a run on a broker that lacks the workload's type of exchange.
var ErrNoExchangeType = errors.New("the broker has no exchange type")

// declare builds the topology. Even if it fails, remove is due.
func (t *topology) declare(ctx context.Context, d wire.Dialer) error {
	c, err := d.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, m := range t.declarations() {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Abandoning a call would leave it unknown whether there is something to remove.
		if err := t.apply(context.WithoutCancel(ctx), c, m); err != nil {
			return err
		}
	}
	return c.Shutdown(ctx)
}

func (t *topology) apply(ctx context.Context, c *wire.Conn, m frame.Method) (err error) {
	switch m := m.(type) {
	case *frame.ExchangeDeclare:
		if _, err = wire.Call[*frame.ExchangeDeclareOk](ctx, c, m); err == nil {
			t.exchanges = append(t.exchanges, m.Exchange)
		} else if text := err.Error(); strings.Contains(text, "unknown exchange type") || strings.Contains(text, "invalid exchange type") {
			err = fmt.Errorf("%w %s", ErrNoExchangeType, m.Type) // its reply code differs between versions of RabbitMQ
		}
	case *frame.QueueDeclare:
		if _, err = wire.Call[*frame.QueueDeclareOk](ctx, c, m); err == nil {
			t.queues = append(t.queues, m.Queue)
		}
	default:
		_, err = wire.Call[*frame.QueueBindOk](ctx, c, m)
	}
	return err
}

// remove deletes what declare created, even once ctx is done, and returns how many messages
// the queues held. It makes its own connection, as the run's may be broken or blocked.
func (t *topology) remove(ctx context.Context, d wire.Dialer) (held uint64, _ error) {
	if len(t.queues)+len(t.exchanges) == 0 {
		return 0, nil
	}
	ctx = context.WithoutCancel(ctx)
	c, err := d.Dial(ctx)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	for _, name := range slices.Backward(t.queues) {
		deleted, err := wire.Call[*frame.QueueDeleteOk](ctx, c, &frame.QueueDelete{Queue: name})
		if err != nil {
			return 0, err
		}
		held += uint64(deleted.Messages)
	}
	for _, name := range t.exchanges {
		if _, err := wire.Call[*frame.ExchangeDeleteOk](ctx, c, &frame.ExchangeDelete{Exchange: name}); err != nil {
			return 0, err
		}
	}
	return held, c.Shutdown(ctx)
}
