//go:build soak

package soak

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

const delayedExchange = "later"

// flow is a publisher and a consumer, which reads the queue of the flow's name.
type flow struct {
	name      string
	arguments amqp.Table
	// road has the arguments of queues that each message dies in, one after another, before it gets there.
	road []amqp.Table

	// burst messages of up to size bytes go out at each interval.
	burst, size int
	interval    time.Duration

	transient, transactional, delayed bool
	// killed has both connections reset at random.
	killed bool
	// cycle, unless it is 0, has the consumer rest for the first half of each.
	cycle time.Duration

	ledger ledger
}

// mixedFlows come to about 2,400 messages and 3 MB a second.
func mixedFlows(cycle time.Duration) []*flow {
	const often = 100 * time.Millisecond
	atLeastOnce := amqp.Table{"x-queue-type": "quorum", "x-dead-letter-strategy": "at-least-once", "x-overflow": "reject-publish", "x-message-ttl": 300}
	return []*flow{
		{name: "transient", burst: 50, size: 200, interval: often, transient: true},
		{name: "quorum", burst: 30, size: 1000, interval: often, arguments: amqp.Table{"x-queue-type": "quorum"}},
		{name: "priority", burst: 30, size: 1000, interval: often, arguments: amqp.Table{"x-max-priority": 5}, killed: true},
		{name: "chain", burst: 30, size: 500, interval: often, road: []amqp.Table{{"x-message-ttl": 1000}, atLeastOnce, {"x-max-length": 0}}},
		{name: "delayed", burst: 30, size: 500, interval: often, delayed: true},
		{name: "backlog", burst: 50, size: 5000, interval: often, cycle: cycle},
		{name: "large", burst: 1, size: 2 << 20, interval: 5 * often, killed: true},
		{name: "transactions", burst: 20, size: 500, interval: often, transactional: true, killed: true},
	}
}

// queue returns the name of the i'th queue on the flow's road, which may be the last.
func (f *flow) queue(i int) string {
	if i == len(f.road) {
		return f.name
	}
	return f.name + "." + string(rune('a'+i))
}

func (b *broker) declare(flows []*flow) {
	conn, _, err := b.dial()
	b.must(err)
	defer conn.Close()
	ch, err := conn.Channel()
	b.must(err)
	b.must(ch.ExchangeDeclare(delayedExchange, "x-delayed-message", true, false, false, false, amqp.Table{"x-delayed-type": "direct"}))
	for _, f := range flows {
		for i, arguments := range append(f.road, f.arguments) {
			if i < len(f.road) {
				arguments["x-dead-letter-exchange"], arguments["x-dead-letter-routing-key"] = "", f.queue(i+1)
			}
			_, err := ch.QueueDeclare(f.queue(i), true, false, false, false, arguments)
			b.must(err)
		}
		b.must(ch.QueueBind(f.name, f.name, delayedExchange, false, nil))
	}
}

func (f *flow) publish(ctx context.Context, conn *amqp.Connection) error {
	ch, err := conn.Channel()
	if err != nil {
		return err
	}
	if f.transactional {
		err = ch.Tx()
	} else {
		err = ch.Confirm(false)
	}
	if err != nil {
		return err
	}
	return every(ctx, f.interval, func() error { return f.publishBurst(ch) })
}

func (f *flow) publishBurst(ch *amqp.Channel) (err error) {
	first, confirms := f.ledger.reserve(f.burst), make([]*amqp.DeferredConfirmation, f.burst)
	for i := range confirms {
		exchange, m := "", amqp.Publishing{Body: newBody(first+i, rand.N(f.size)), DeliveryMode: amqp.Persistent}
		// Only the head expires, so in a queue with no consumer the higher priorities would hold up the lower for ever.
		if f.road == nil {
			m.Priority = rand.N[uint8](6)
		}
		if f.transient {
			m.DeliveryMode = amqp.Transient
		}
		if f.delayed {
			exchange, m.Headers = delayedExchange, amqp.Table{"x-delay": rand.N(5000)}
		}
		if confirms[i], err = ch.PublishWithDeferredConfirm(exchange, f.queue(0), false, false, m); err != nil {
			return err
		}
	}
	if f.transactional {
		if err := ch.TxCommit(); err != nil {
			return err
		}
	}
	for i, confirm := range confirms {
		if !f.transactional && !confirm.Wait() {
			return errors.New("a message was not confirmed")
		}
		f.ledger.confirm(first + i)
	}
	return nil
}

func (f *flow) consume(ctx context.Context, conn *amqp.Connection) error {
	if f.cycle > 0 {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(f.cycle / 2):
		}
		var rest context.CancelFunc
		ctx, rest = context.WithTimeout(ctx, f.cycle/2)
		defer rest()
	}
	ch, err := conn.Channel()
	if err != nil {
		return err
	}
	if err := ch.Qos(100, 0, false); err != nil {
		return err
	}
	deliveries, err := ch.Consume(f.name, "", false, false, false, false, nil)
	for err == nil {
		select {
		case <-ctx.Done():
			return nil
		case d, open := <-deliveries:
			if !open {
				return errors.New("the deliveries have ended")
			}
			if !d.Redelivered && rand.N(50) == 0 {
				err = d.Reject(true)
			} else {
				f.ledger.receive(d.Body, d.Redelivered)
				err = d.Ack(false)
			}
		}
	}
	return err
}
