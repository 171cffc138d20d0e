package core_test

import (
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
)

// checkHappensAfter lets time pass, and fails unless happened turns true on time: not a
// nanosecond early, and at most a tick late.
func (b *broker) checkHappensAfter(d time.Duration, what string, happened func() bool) {
	b.Helper()
	if b.pass(d - 1); happened() {
		b.Fatalf("%s before %v", what, d)
	}
	if b.pass(1 + timerwheel.Tick); !happened() {
		b.Fatalf("still not so after %v: %s", d, what)
	}
}

func (c *client) hasOutput() bool { return c.socket.out.Len() > 0 }

func TestOnlyTheHeadExpires(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	for _, m := range []struct{ body, expiration string }{{"1", ""}, {"2", "100"}, {"3", ""}, {"4", "5000"}} {
		c.publish(publication{key: "q", body: []byte(m.body), expiration: m.expiration})
	}
	c.pass(time.Second)
	if n := c.length("q"); n != 4 {
		t.Fatalf("the queue counts %d messages, want 4 with the expired one behind the head", n)
	}
	c.checkBodies(c.do(&frame.BasicConsume{Queue: "q", NoAck: true}), "1", "3", "4")
}

func TestDeadLetterIsOnTime(t *testing.T) {
	for _, test := range []struct {
		name, queueType, expiration string
		want                        time.Duration
	}{
		{"by queue", "classic", "", time.Minute},
		{"by quorum queue", "quorum", "", time.Minute},
		{"message is lower", "classic", "7", 7 * time.Millisecond},
		{"queue is lower", "classic", "90000", time.Minute},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newBroker(t).connect(0)
			c.declare("due", nil)
			c.declare("delay", deadLetterTo("due", "x-message-ttl", 60_000, "x-queue-type", test.queueType))
			c.do(&frame.BasicConsume{Queue: "due", NoAck: true})
			c.pass(time.Hour) // the shard's idea of the time is stale by now
			c.publish(publication{key: "delay", body: []byte("m"), expiration: test.expiration})
			c.checkHappensAfter(test.want, "the dead letter came", c.hasOutput)
			c.checkBodies(c.replies(), "m")
		})
	}
}

func TestRequeueKeepsTheDeadline(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", table("x-message-ttl", 1000))
	c.publish(publication{key: "q", body: []byte("m")})
	c.checkBodies(c.do(&frame.BasicGet{Queue: "q"}), "m")
	c.pass(600 * time.Millisecond)
	c.do(&frame.BasicReject{DeliveryTag: 1, Requeue: true})
	c.checkHappensAfter(400*time.Millisecond, "the message expired", func() bool { return c.length("q") == 0 })
}

func TestUnusedQueueExpires(t *testing.T) {
	const expires, first = 10 * time.Second, 6 * time.Second
	for _, test := range []struct {
		name string
		act  func(*client)
		left time.Duration
	}{
		{"publishing is not use", func(c *client) { c.publish(publication{key: "q"}) }, expires - first},
		{"get is use", func(c *client) { c.do(&frame.BasicGet{Queue: "q"}) }, expires},
		{"redeclaring is use", func(c *client) { c.declare("q", table("x-expires", 10_000)) }, expires},
		{"a consumer is use until it goes", func(c *client) {
			c.do(&frame.BasicConsume{Queue: "q", ConsumerTag: "c"})
			c.pass(time.Hour)
			c.do(&frame.BasicCancel{ConsumerTag: "c"})
		}, expires},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := newBroker(t).connect(0)
			c.declare("q", table("x-expires", 10_000))
			c.pass(first)
			test.act(c)
			c.checkHappensAfter(test.left, "the queue went", func() bool { return c.definition("q") == nil })
			c.checkNothingLent()
		})
	}
}

func TestHeartbeats(t *testing.T) {
	const interval, step = 10 * time.Second, time.Second
	c := newBroker(t).connectWith(0, maxFrame, uint16(interval/time.Second))
	for range 10 {
		c.write(frame.Append(nil, frame.Frame{Type: frame.TypeHeartbeat}))
		for range interval / step {
			c.pass(step + timerwheel.Tick)
		}
		if len(c.replies()) == 0 || c.socket.closed {
			t.Fatalf("no heartbeat in the interval before %v", c.connectionTime.now)
		}
	}
	silence := interval
	for ; !c.socket.closed && silence < time.Hour; silence += step {
		c.pass(step + timerwheel.Tick)
	}
	if silence < 2*interval || silence > 3*interval {
		t.Fatalf("dropped after %v of silence, want two to three intervals of %v", silence, interval)
	}
}

func TestHandshakeTimesOut(t *testing.T) {
	whole := greeting(maxFrame, 0)
	for sent := range len(whole) {
		b := newBroker(t)
		s := b.accept(0)
		s.arrive(whole[:sent])
		b.settle()
		b.checkHappensAfter(handshakeTimeout, "the socket closed", func() bool { return s.closed })
		b.checkNothingLent()
	}
}

func TestIdleBrokerSetsNoTimer(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	c.publish(publication{key: "q"})
	for i, thread := range c.threads {
		if wait := thread.UntilTimer(); wait < forever {
			t.Errorf("core %d wants to wake in %v", i, wait)
		}
	}
}

func TestAcknowledgementTimesOut(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	c.do(&frame.BasicConsume{Queue: "q"})
	c.publish(publication{key: "q", body: []byte("acknowledged in time")})
	c.pass(time.Minute)
	c.publish(publication{key: "q", body: []byte("forgotten")})
	c.do(&frame.BasicAck{DeliveryTag: 1})

	c.checkHappensAfter(ackTimeout, "the channel closed", c.hasOutput)
	if m := only[*frame.ChannelClose](c, c.replies()); m.Code != frame.PreconditionFailed {
		t.Fatalf("closed with %+v", m)
	}
	c.checkBodies(c.connect(1).do(&frame.BasicConsume{Queue: "q"}), "forgotten")
}
