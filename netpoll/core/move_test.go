package core_test

import (
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

func TestConnectionsFollowTheirQueue(t *testing.T) {
	b := newBroker(t)
	b.connect(0).declare("q", nil)
	home := b.definition("q").Shard
	publisher, consumer := b.connect((home+1)%coreCount), b.connect((home+2)%coreCount)
	consumer.do(&frame.BasicConsume{Queue: "q", NoAck: true})
	for range 50 {
		publisher.publish(publication{key: "q", body: []byte("m")})
		consumer.checkBodies(consumer.replies(), "m")
		b.pass(time.Millisecond)
	}
	if publisher.socket.thread != b.threads[home] || consumer.socket.thread != b.threads[home] {
		t.Error("the connections are not on the queue's core")
	}
}

func TestTimersMoveWithTheirConnection(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	c.publish(publication{key: "q", body: []byte("m")})
	c.checkBodies(c.do(&frame.BasicGet{Queue: "q"}), "m")
	silent := c.connectWith(0, maxFrame, 1)
	c.socket.moveTo(1)
	silent.socket.moveTo(2)
	if c.settle(); c.socket.thread != c.threads[1] || silent.socket.thread != c.threads[2] {
		t.Fatal("the connections have not moved")
	}
	for range 10 {
		c.pass(time.Second)
	}
	if !silent.socket.closed {
		t.Error("missed heartbeats went unnoticed")
	}
	c.checkHappensAfter(ackTimeout-10*time.Second, "the channel closed", c.hasOutput)
}
