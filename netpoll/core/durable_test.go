package core_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/shard/store/storetest"
)

func withMemory(bytes int) func(*broker) { return func(b *broker) { b.memory = bytes } }

func oneCore(b *broker) { b.cores = 1 }

// fill publishes persistent messages.
func (c *client) fill(queue string, count, size int) {
	c.write(bytes.Repeat(publication{key: queue, persistent: true, body: make([]byte, size)}.frames(1, maxFrame), count))
}

// cutPower starts the broker again with what was synced, and perhaps some more.
func (b *broker) cutPower() {
	b.disk.PowerCut(rand.New(rand.NewPCG(1, 0)))
	b.mustStart()
}

func (b *broker) syncs() int { return b.disk.Count(storetest.Sync) + b.disk.Count(storetest.SyncDir) }

func TestOneConfirmAtATimeCostsOneSync(t *testing.T) {
	const count = 100
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	c.do(&frame.ConfirmSelect{}, &frame.BasicConsume{Queue: "q", NoAck: true})
	before := c.syncs()
	for range count {
		c.fill("q", 1, 100)
		if replies := c.replies(); len(replies) != 2 {
			t.Fatalf("got %d replies, want a delivery and a confirm", len(replies))
		}
	}
	if got := c.syncs() - before; got != count {
		t.Errorf("%d confirms took %d syncs", count, got)
	}
}

func TestFilesAndSyncsFollowTheBytesAndNotTheQueues(t *testing.T) {
	const many, messages = 4000, 12_000
	type cost struct{ files, open, syncs int }
	measure := func(queues int) cost {
		c := newBroker(t, func(b *broker) { b.memory, b.logFileSize = 1600<<10, 100<<10 }).connect(0)
		var input []byte
		for i := range queues {
			input = frame.AppendMethod(input, 1, &frame.QueueDeclare{Queue: fmt.Sprint(i), Durable: true, NoWait: true})
		}
		for i := range messages {
			input = append(input, publication{key: fmt.Sprint(i % queues), persistent: true, body: make([]byte, 100)}.frames(1, maxFrame)...)
		}
		c.write(input)
		spent := cost{len(c.files("")), c.disk.OpenFiles(), c.syncs()}
		c.cutPower()
		if got := c.connect(0).length(fmt.Sprint(queues - 1)); got != messages/queues {
			t.Errorf("the last of %d queues has %d messages, want %d", queues, got, messages/queues)
		}
		return spent
	}
	few, lots := measure(10), measure(many)
	// Messages take more memory in queues of their own, so they are paged sooner and in smaller segments.
	if lots.files > 3*few.files || lots.open > few.open || lots.syncs > 2*few.syncs {
		t.Errorf("%d queues cost %+v, and ten %+v", many, lots, few)
	}
}

func TestOldUnackedMessagePinsOnlyItsSegment(t *testing.T) {
	const logFileSize = 1 << 20
	c := newBroker(t, oneCore, withMemory(8<<20), func(b *broker) { b.logFileSize = logFileSize }).connect(0)
	c.declare("q", nil)
	c.publish(publication{key: "q", persistent: true, body: []byte("old")})
	c.checkBodies(c.do(&frame.BasicGet{Queue: "q"}), "old")
	c.fill("q", 6*store.SegmentSize/4000, 4000)
	if n := len(c.files("segment-")); n < 4 {
		t.Fatalf("the backlog has only %d segments", n)
	}
	c.do(&frame.BasicConsume{Queue: "q", NoAck: true})
	free, total, _ := c.disk.Space()
	if segments := c.files("segment-"); len(segments) != 1 || total-free > store.SegmentSize+8*logFileSize {
		t.Errorf("%d bytes are still in use, in %v", total-free, c.files(""))
	}
	c.leave()
	c.stop()
	c.mustStart()
	c = c.connect(0)
	c.checkBodies(c.do(&frame.BasicConsume{Queue: "q", NoAck: true}), "old")
}

func TestLowSpaceBlocksPublishersWhileConsumersDrain(t *testing.T) {
	const size, count, disk = 4000, 10_000, 32 << 20
	b := newBroker(t, oneCore, withMemory(4<<20), func(b *broker) { b.logFileSize, b.floor = 1<<20, disk/2 })
	b.disk.Resize(disk)
	publisher, consumer := b.connect(0), b.connect(0)
	publisher.declare("q", nil)
	publisher.fill("q", count, size)
	only[*frame.ConnectionBlocked](publisher, publisher.replies())
	taken := consumer.length("q")
	b.pass(time.Minute)
	if free, _, _ := b.disk.Space(); free == 0 || consumer.length("q") != taken || len(publisher.replies()) > 0 {
		t.Fatalf("the publisher was not held back: %d bytes are free", free)
	}

	consumer.write(methods(1, &frame.BasicConsume{Queue: "q", NoAck: true}))
	if got := countMessages(&consumer.socket.out); got != taken {
		t.Fatalf("the consumer got %d of %d messages", got, taken)
	}
	b.pass(time.Second)
	b.pass(time.Second)
	only[*frame.ConnectionUnblocked](publisher, publisher.replies())
	if got := countMessages(&consumer.socket.out); got != count-taken {
		t.Errorf("the consumer got %d more messages, want %d", got, count-taken)
	}
}

// When space is short a checkpoint follows every log file, so it must not fill one by itself.
func TestCheckpointThatIsLargerThanALogFileEnds(t *testing.T) {
	c := newBroker(t, oneCore, func(b *broker) { b.logFileSize, b.floor = 16<<10, spaceFloor }).connect(0)
	for i := range 100 {
		c.declare(fmt.Sprint(i), nil)
		c.fill(fmt.Sprint(i), 1, 100)
	}
	c.disk.Resize(0)
	c.cutPower()
	c = c.connect(0)
	for i := range 50 {
		c.do(&frame.BasicGet{Queue: fmt.Sprint(i), NoAck: true})
	}
	if logs := c.files("log-"); len(logs) != 2 || c.disk.Count(storetest.Create) > 10 {
		t.Errorf("%d files were made, and the logs are %v", c.disk.Count(storetest.Create), logs)
	}
}

func TestCleanStopFinishesDeadLettersThatAreOnDisk(t *testing.T) {
	const count = 100
	c := newBroker(t, oneCore, withMemory(4<<10)).connect(0)
	c.declare("dead", nil)
	c.declare("q", deadLetterTo("dead"))
	c.fill("q", count, 4000)
	c.do(&frame.BasicConsume{Queue: "q"})
	c.socket.arrive(methods(1, &frame.BasicNack{Multiple: true}))
	c.socket.hangUp()
	// The disk is so slow that the stop gets as far as it can without it.
	c.stopWith(func(int, *thread) {}, func() bool { return c.threads[0].step() || c.finishJobs() })
	if err := c.store.Close(); err != nil {
		t.Fatal(err)
	}
	c.mustStart()
	c = c.connect(0)
	if got, want := []int{c.length("q"), c.length("dead")}, []int{0, count}; !slices.Equal(got, want) {
		t.Errorf("the queue and its target have %v messages, want %v", got, want)
	}
}

func TestCongestedPublisherGoesOnWhenItsQueueIsEmptiedBeforePaging(t *testing.T) {
	c := newBroker(t, oneCore, withMemory(4<<10)).connect(0)
	c.do(&frame.QueueDeclare{Queue: "q"}, &frame.ConfirmSelect{})
	purger := c.connect(0)
	c.socket.arrive(publication{key: "q", body: make([]byte, 10_000)}.frames(1, maxFrame))
	purger.do(&frame.QueuePurge{Queue: "q"}) // in the same round
	only[*frame.BasicAck](c, c.replies())
}

func TestRejectedMessageThatIsStillHeldIsFlaggedAfterACleanStop(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", deadLetterTo("nowhere",
		"x-queue-type", "quorum", "x-overflow", "reject-publish", "x-dead-letter-strategy", "at-least-once"))
	c.fill("q", 1, 10)
	c.do(&frame.BasicGet{Queue: "q"}, &frame.BasicReject{DeliveryTag: 1})
	c.leave()
	c.stop()
	c.mustStart()
	c = c.connect(0)
	if !only[*frame.BasicGetOk](c, c.do(&frame.BasicGet{Queue: "q"})).Redelivered {
		t.Error("it came as if for the first time")
	}
}
