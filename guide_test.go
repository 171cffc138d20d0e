package warren_test

// These are the examples of docs/ttl-and-dead-letters.md.

import (
	"fmt"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// sandbox returns a channel to a new broker, and that broker's clock.
func sandbox() (_ *amqp.Channel, _ *warren.ManualClock, stop func()) {
	clock := newClock()
	broker := must(warren.Start(warren.Options{Clock: clock, Shards: 2}))
	return must(must(amqp.Dial(broker.URL())).Channel()), clock, func() { check(broker.Close()) }
}

func ready(ch *amqp.Channel, queue string) int {
	return must(ch.QueueDeclarePassive(queue, true, false, false, false, nil)).Messages
}

func next(ch *amqp.Channel, queue string) amqp.Delivery {
	d, found, err := ch.Get(queue, false)
	if check(err); !found {
		panic(queue + " is empty")
	}
	return d
}

func Example_queueTTL() {
	ch, clock, stop := sandbox()
	defer stop()

	must(ch.QueueDeclare("quotes", true, false, false, false, amqp.Table{"x-message-ttl": 60_000}))
	check(ch.Publish("", "quotes", false, false, amqp.Publishing{Body: []byte("EUR 1.08")}))

	clock.Advance(59 * time.Second)
	fmt.Println(ready(ch, "quotes"))
	clock.Advance(time.Second)
	fmt.Println(ready(ch, "quotes"))
	// Output:
	// 1
	// 0
}

func Example_messageTTL() {
	ch, clock, stop := sandbox()
	defer stop()

	must(ch.QueueDeclare("codes", true, false, false, false, amqp.Table{"x-message-ttl": 3_600_000}))
	check(ch.Publish("", "codes", false, false, amqp.Publishing{Body: []byte("491 022"), Expiration: "30000"}))

	clock.Advance(30 * time.Second)
	fmt.Println(ready(ch, "codes"))
	// Output: 0
}

func Example_headOnly() {
	ch, clock, stop := sandbox()
	defer stop()

	must(ch.QueueDeclare("mixed", true, false, false, false, nil))
	check(ch.Publish("", "mixed", false, false, amqp.Publishing{Expiration: "3600000"}))
	check(ch.Publish("", "mixed", false, false, amqp.Publishing{Expiration: "1000"}))

	clock.Advance(59 * time.Minute)
	fmt.Println(ready(ch, "mixed"))
	clock.Advance(time.Minute)
	fmt.Println(ready(ch, "mixed"))
	// Output:
	// 2
	// 0
}

func Example_queueExpiry() {
	ch, clock, stop := sandbox()
	defer stop()

	must(ch.QueueDeclare("session-42", true, false, false, false, amqp.Table{"x-expires": 1_800_000}))

	clock.Advance(30 * time.Minute)
	_, err := ch.QueueDeclarePassive("session-42", true, false, false, false, nil)
	fmt.Println(err)
	// Output: Exception (404) Reason: "NOT_FOUND - no queue 'session-42' in vhost '/'"
}

func Example_deadLetters() {
	ch, clock, stop := sandbox()
	defer stop()

	must(ch.QueueDeclare("orders.dead", true, false, false, false, nil))
	must(ch.QueueDeclare("orders", true, false, false, false, amqp.Table{
		"x-message-ttl":             60_000,
		"x-dead-letter-exchange":    "", // the default exchange, where the key names a queue
		"x-dead-letter-routing-key": "orders.dead",
	}))
	check(ch.Publish("", "orders", false, false, amqp.Publishing{Body: []byte("order 7")}))

	clock.Advance(time.Minute)
	d := next(ch, "orders.dead")
	death := d.Headers["x-death"].([]any)[0].(amqp.Table)
	fmt.Println(string(d.Body), death["reason"], death["queue"], death["count"])
	// Output: order 7 expired orders 1
}

func Example_retryWithBackOff() {
	ch, clock, stop := sandbox()
	defer stop()

	waits := []time.Duration{time.Second, 10 * time.Second, time.Minute}
	must(ch.QueueDeclare("jobs", true, false, false, false, nil))
	must(ch.QueueDeclare("jobs.failed", true, false, false, false, nil))
	for _, wait := range waits {
		must(ch.QueueDeclare("jobs.wait."+wait.String(), true, false, false, false, amqp.Table{
			"x-message-ttl": wait.Milliseconds(), "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "jobs",
		}))
	}
	check(ch.Confirm(false))
	retry := func(d amqp.Delivery) {
		failures, _ := d.Headers["failures"].(int32)
		to := "jobs.failed"
		if int(failures) < len(waits) {
			to = "jobs.wait." + waits[failures].String()
		}
		again := amqp.Publishing{Body: d.Body, DeliveryMode: amqp.Persistent, Headers: amqp.Table{"failures": failures + 1}}
		if must(ch.PublishWithDeferredConfirm("", to, false, false, again)).Wait() {
			check(d.Ack(false)) // only once the copy is safe
		} else {
			check(d.Reject(true))
		}
		fmt.Println("sent to", to)
	}

	check(ch.Publish("", "jobs", false, false, amqp.Publishing{Body: []byte("always fails")}))
	retry(next(ch, "jobs"))
	for _, wait := range waits {
		clock.Advance(wait)
		retry(next(ch, "jobs"))
	}
	// Output:
	// sent to jobs.wait.1s
	// sent to jobs.wait.10s
	// sent to jobs.wait.1m0s
	// sent to jobs.failed
}

func Example_poisonMessages() {
	ch, clock, stop := sandbox()
	defer stop()

	must(ch.QueueDeclare("tasks.poison", true, false, false, false, nil))
	must(ch.QueueDeclare("tasks", true, false, false, false, amqp.Table{
		"x-delivery-limit": 2, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "tasks.poison",
	}))
	check(ch.Publish("", "tasks", false, false, amqp.Publishing{Body: []byte("crashes its consumer")}))

	for range 3 {
		check(next(ch, "tasks").Reject(true))
	}
	clock.Advance(0) // waits for the broker to catch up
	fmt.Println(next(ch, "tasks.poison").Headers["x-first-death-reason"])
	// Output: delivery_limit
}

func Example_delays() {
	ch, clock, stop := sandbox()
	defer stop()

	check(ch.ExchangeDeclare("later", "x-delayed-message", true, false, false, false, amqp.Table{"x-delayed-type": "direct"}))
	must(ch.QueueDeclare("reminders", true, false, false, false, nil))
	check(ch.QueueBind("reminders", "remind", "later", false, nil))
	for _, delay := range []time.Duration{7 * 24 * time.Hour, time.Minute} {
		check(ch.Publish("later", "remind", false, false, amqp.Publishing{
			Headers: amqp.Table{"x-delay": delay.Milliseconds()}, DeliveryMode: amqp.Persistent, Body: []byte(delay.String()),
		}))
	}

	clock.Advance(time.Minute)
	fmt.Println(string(next(ch, "reminders").Body), ready(ch, "reminders"))
	clock.Advance(7 * 24 * time.Hour)
	fmt.Println(string(next(ch, "reminders").Body))
	// Output:
	// 1m0s 0
	// 168h0m0s
}
