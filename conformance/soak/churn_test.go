//go:build soak

package soak

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"
)

// churn uses a connection for a second, with new channels, queues and bindings, whose names never recur.
func churn(ctx context.Context, conn *amqp.Connection) error {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	round := 0
	return every(ctx, 50*time.Millisecond, func() error {
		ch, err := conn.Channel()
		if err != nil {
			return err
		}
		round++
		return errors.Join(useAndLeave(ch, round), ch.Close())
	})
}

// useAndLeave leaves a queue with messages, which goes in one of four ways.
func useAndLeave(ch *amqp.Channel, round int) error {
	const deleted, expired, exclusive, autoDeleted, ways = 0, 1, 2, 3, 4
	name, way := rand.Text(), round%ways
	// Each also expires, in case its client is killed.
	_, err := ch.QueueDeclare(name, way == deleted || way == expired, way == autoDeleted, way == exclusive, false, amqp.Table{"x-expires": 10_000})
	exchange := "churn." + name[:1]
	err = errors.Join(err, ch.ExchangeDeclare(exchange, "topic", false, false, false, false, nil), ch.QueueBind(name, name+".#", exchange, false, nil))
	for _, key := range []string{name, name + ".a", name + ".a.b", "nowhere." + name} {
		err = errors.Join(err, ch.Publish(exchange, key, true, false, amqp.Publishing{Body: make([]byte, 5000), DeliveryMode: amqp.Persistent}))
	}
	_, _, getErr := ch.Get(name, false)
	_, consumeErr := ch.Consume(name, "", false, false, false, false, nil)
	if err = errors.Join(err, getErr, consumeErr); err == nil && way == deleted {
		_, err = ch.QueueDelete(name, false, false, false)
	}
	return err
}
