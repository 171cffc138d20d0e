package warren_test

import (
	"fmt"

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

func check(err error) {
	if err != nil {
		panic(err)
	}
}
