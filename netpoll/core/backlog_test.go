package core_test

import (
	"bytes"
	"strconv"
	"testing"

	"github.com/warrenmq/warren/frame"
)

func TestConsumerThatNeverReadsGetsABoundedBuffer(t *testing.T) {
	const size, count, bound = 1000, 10_000, 2 << 20
	b := newBroker(t)
	publisher, consumer := b.connect(0), b.connect(1)
	publisher.declare("q", table("x-queue-master-locator", "client-local"))
	consumer.do(&frame.BasicConsume{Queue: "q", NoAck: true})
	consumer.socket.allow(0)
	publisher.write(bytes.Repeat(publication{key: "q", body: make([]byte, size)}.frames(1, maxFrame), count))

	if taken := (count - publisher.length("q")) * size; taken > bound {
		t.Errorf("%d bytes have left the queue, want at most %d", taken, bound)
	}
	if lent := b.threads[1].Sessions.Lent(); lent > bound {
		t.Errorf("the consumer's core holds %d bytes, want at most %d", lent, bound)
	}
	consumer.socket.allow(unlimited)
	b.settle()
	if got := countMessages(&consumer.socket.out); got != count {
		t.Errorf("got %d messages on reading again, want %d", got, count)
	}
	b.checkNothingLent()
}

// One message can be fetched any number of times, so a short input can ask for any amount of output.
func TestPipelinedGetsThatAreNeverReadGetABoundedBuffer(t *testing.T) {
	const size, gets, bound = 1 << 20, 100, 48 << 20
	c := newBroker(t).connectWith(0, frame.MinSize, 0)
	c.declare("q", nil)
	c.publish(publication{key: "q", body: make([]byte, size)})
	c.socket.allow(0)
	c.write(bytes.Repeat(methods(1, &frame.BasicGet{Queue: "q"}, &frame.BasicRecoverAsync{Requeue: true}), gets))
	if lent := c.threads[0].Sessions.Lent(); lent > bound {
		t.Errorf("the core holds %d bytes, want at most %d", lent, bound)
	}
	c.leave()
	c.connect(0).do(&frame.QueueDelete{Queue: "q"})
	c.checkNothingLent()
}

func TestManyConsumersThatNeverReadShareOneBound(t *testing.T) {
	const queues, size, count, bound = 40, 1000, 400, 4 << 20
	b := newBroker(t)
	publisher, consumer := b.connect(0), b.connect(1)
	for i := range queues {
		publisher.declare(strconv.Itoa(i), nil)
		consumer.do(&frame.BasicConsume{Queue: strconv.Itoa(i), NoAck: true})
	}
	consumer.socket.allow(0)
	taken := 0
	for i := range queues {
		publisher.write(bytes.Repeat(publication{key: strconv.Itoa(i), body: make([]byte, size)}.frames(1, maxFrame), count))
		taken += (count - publisher.length(strconv.Itoa(i))) * size
	}
	if taken > bound {
		t.Errorf("%d bytes have left the queues, want at most %d", taken, bound)
	}
	consumer.socket.allow(unlimited)
	b.settle()
	if got := countMessages(&consumer.socket.out); got != queues*count {
		t.Errorf("got %d messages on reading again, want %d", got, queues*count)
	}
	b.checkNothingLent()
}
