package warren_test

import (
	"fmt"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

func Example() {
	broker, err := warren.Start(warren.Options{})
	check(err)
	defer broker.Close()

	conn, err := amqp.Dial(broker.URL())
	check(err)
	defer conn.Close()
	ch, err := conn.Channel()
	check(err)

	queue, err := ch.QueueDeclare("", false, false, true, false, nil)
	check(err)
	check(ch.Publish("", queue.Name, false, false, amqp.Publishing{Body: []byte("hello")}))
	deliveries, err := ch.Consume(queue.Name, "", true, false, false, false, nil)
	check(err)
	fmt.Printf("%s\n", (<-deliveries).Body)
	// Output: hello
}

func ExampleManualClock() {
	clock := warren.NewManualClock(time.Date(2030, time.January, 1, 9, 0, 0, 0, time.UTC))
	broker := must(warren.Start(warren.Options{Clock: clock}))
	defer broker.Close()
	ch := must(must(amqp.Dial(broker.URL())).Channel())

	must(ch.QueueDeclare("due", true, false, false, false, nil))
	must(ch.QueueDeclare("waiting", true, false, false, false, amqp.Table{
		"x-message-ttl": time.Hour.Milliseconds(), "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "due",
	}))
	check(ch.Publish("", "waiting", false, false, amqp.Publishing{}))
	clock.Advance(24 * time.Hour)

	death := next(ch, "due").Headers["x-death"].([]any)[0].(amqp.Table)
	fmt.Println("died at", death["time"].(time.Time).UTC())
	fmt.Println("it is", clock.Now())
	// Output:
	// died at 2030-01-01 10:00:00 +0000 UTC
	// it is 2030-01-02 09:00:00 +0000 UTC
}

func TestOfferLapsesAfterADay(t *testing.T) {
	t.Parallel()
	clock := warren.NewManualClock(time.Now())
	broker := warren.StartTest(t, warren.Options{Clock: clock})

	ch := must(must(amqp.Dial(broker.URL())).Channel())
	must(ch.QueueDeclare("offers", true, false, false, false, amqp.Table{"x-message-ttl": 86_400_000}))
	check(ch.Publish("", "offers", false, false, amqp.Publishing{Body: []byte("10% off")}))

	clock.Advance(24*time.Hour - time.Millisecond)
	if must(ch.QueueDeclarePassive("offers", true, false, false, false, nil)).Messages != 1 {
		t.Error("the offer lapsed early")
	}
	clock.Advance(time.Millisecond)
	if must(ch.QueueDeclarePassive("offers", true, false, false, false, nil)).Messages != 0 {
		t.Error("the offer is still there")
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
