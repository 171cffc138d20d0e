package core_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/netpoll/session"
)

// pausedWorkers returns consumers on core 0 that have no prefetch limit, and have stopped reading.
func (b *broker) pausedWorkers(n, frameMax int, subscribe ...frame.Method) (all []*client) {
	for range n {
		c := b.connectWith(0, frameMax, 0)
		c.socket.allow(0)
		c.write(methods(1, subscribe...))
		all = append(all, c)
	}
	return all
}

func ownFanoutQueue() []frame.Method {
	return []frame.Method{&frame.QueueDeclare{Exclusive: true}, &frame.QueueBind{Exchange: "amq.fanout"}, &frame.BasicConsume{NoAck: true}}
}

func (b *broker) passMinutes(n int) {
	for range 6 * n {
		b.pass(10*time.Second + time.Millisecond)
	}
}

func countClosed(all []*client) (n int) {
	for _, c := range all {
		if c.socket.closed {
			n++
		}
	}
	return n
}

func TestPausedWorkersAreSlowedAndNotClosed(t *testing.T) {
	b := newSmallMessageBroker(t)
	publisher := b.connect(1)
	workers := b.pausedWorkers(120, maxFrame, ownFanoutQueue()...)
	publisher.write(bytes.Repeat(publication{exchange: "amq.fanout", body: make([]byte, 4000)}.frames(1, maxFrame), 200))
	b.passMinutes(2)
	if closed, lent := countClosed(workers), b.threads[0].Sessions.Lent(); closed > 0 || lent > 2*hostileRoom {
		t.Fatalf("%d workers were closed, and %d bytes are held", closed, lent)
	}
	workers[0].socket.allow(unlimited)
	if b.settle(); countMessages(&workers[0].socket.out) != 200 {
		t.Error("a worker that went on did not get all its messages")
	}
}

func TestCrowdedCoreLeavesABacklogInItsQueue(t *testing.T) {
	const messages, size = 300, 32 << 10
	b := newSmallMessageBroker(t)
	c := b.connect(1)
	b.pausedWorkers(10, maxFrame, ownFanoutQueue()...)
	c.publish(publication{exchange: "amq.fanout", body: make([]byte, hostileMessageSize)})
	c.declare("q", nil)
	c.fill("q", messages, size)
	b.pausedWorkers(50, maxFrame, &frame.BasicConsume{Queue: "q", NoWait: true})
	if out := messages - c.length("q"); out > 50*3 {
		t.Errorf("50 workers took %d messages", out)
	}
}

func TestBodyCountsOnceHoweverManyWaitForIt(t *testing.T) {
	b := newSmallMessageBroker(t)
	workers, publisher := b.pausedWorkers(20, maxFrame, ownFanoutQueue()...), b.connect(0)
	publisher.declare("q", nil)
	next := publication{key: "q", body: make([]byte, 100<<10)}.frames(1, maxFrame)
	publisher.write(next[:len(next)/2])
	large := publication{exchange: "amq.fanout", body: make([]byte, hostileMessageSize)}.frames(1, maxFrame)
	b.connect(1).write(bytes.Repeat(large, 2))
	if b.passMinutes(2); countClosed(workers) > 0 {
		t.Errorf("%d workers were closed", countClosed(workers))
	}
	if publisher.write(next[len(next)/2:]); publisher.length("q") != 1 {
		t.Error("a message that was half sent meanwhile did not arrive")
	}
}

// With small frames, each worker's output has a copy of the body.
func TestLargeDeliveriesCloseOnlyThoseWhoLongReadNothing(t *testing.T) {
	b := newSmallMessageBroker(t)
	workers := b.pausedWorkers(25, frame.MinSize, ownFanoutQueue()...)
	b.passMinutes(2) // having had nothing to read is no fault
	b.connect(1).publish(publication{exchange: "amq.fanout", body: make([]byte, hostileMessageSize)})
	if b.linger(55 * time.Second); countClosed(workers) > 0 {
		t.Fatalf("%d workers were closed early", countClosed(workers))
	}
	workers[0].socket.allow(1)
	b.linger(20 * time.Second)
	if closed := countClosed(workers); closed == 0 || closed > 10 || workers[0].socket.closed {
		t.Errorf("%d workers were closed, and the one that reads: %t", closed, workers[0].socket.closed)
	}
}

func TestBlockedConnectionIsReadAgainOnceItsCoreHasRoom(t *testing.T) {
	b := newBroker(t, oneCore, func(b *broker) { b.floor = 1 << 20 })
	c, workers := b.connect(0), b.pausedWorkers(10, maxFrame, ownFanoutQueue()...)
	c.publish(publication{exchange: "amq.fanout", body: make([]byte, hostileMessageSize)})
	b.disk.Resize(1 << 19)
	b.messageTime.now += time.Second
	b.operate(func(*session.Host) { b.threads[0].Shard.Disk.CheckSpace() })
	c.write(append(publication{body: make([]byte, 200<<10)}.frames(1, frame.MinSize), methods(2, &frame.ChannelOpen{})...))
	only[*frame.ConnectionBlocked](c, c.replies())
	for _, w := range workers {
		w.leave()
	}
	b.linger(time.Second)
	only[*frame.ChannelOpenOk](c, c.replies())
}
