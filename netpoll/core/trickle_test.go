package core_test

import (
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
)

// trickler is a publisher each of whose reads keeps its core busy for a while.
func trickler(t *testing.T) (c *client, send func(), reads *int) {
	c = newBroker(t, oneCore).connect(0)
	c.declare("q", nil)
	reads = new(int)
	c.socket.onRead = func(int) {
		*reads++
		c.connectionTime.now += 15 * time.Microsecond
	}
	one := publication{key: "q"}.frames(1, maxFrame)
	return c, func() {
		c.write(one)
		c.pass(5 * time.Microsecond)
	}, reads
}

func TestTrickleIsReadInBatches(t *testing.T) {
	const messages = 5000
	c, send, reads := trickler(t)
	for range messages {
		before := *reads
		if send(); *reads == before {
			c.pass(15 * time.Microsecond) // the peer keeps its pace
		}
	}
	if *reads > messages/5 {
		t.Errorf("%d messages took %d reads", messages, *reads)
	}
	for range 200 {
		c.pass(time.Millisecond)
	}
	if wait := c.threads[0].UntilTimer(); wait < forever {
		t.Errorf("after a silence, the core still wants to wake in %v", wait)
	}
	if n := c.length("q"); n != messages {
		t.Errorf("the queue has %d of %d messages", n, messages)
	}
}

func TestTrickleThatSlowsDownIsNoLongerPolled(t *testing.T) {
	c, send, _ := trickler(t)
	for c.socket.thread != nil {
		send()
	}
	for range 200 { // a message now and then, so that it is never silent for long
		send()
		for range 20 {
			c.pass(300 * time.Microsecond)
		}
	}
	if wait := c.threads[0].UntilTimer(); wait < forever {
		t.Errorf("the core still wants to wake in %v", wait)
	}
}

func TestPeerThatWaitsForAnswersIsSeldomKeptWaiting(t *testing.T) {
	const messages = 20_000
	c, send, _ := trickler(t)
	c.do(&frame.ConfirmSelect{})
	kept := 0
	for range messages {
		if send(); !c.hasOutput() {
			kept++
		}
		for !c.hasOutput() {
			c.pass(20 * time.Microsecond)
		}
		c.socket.out.Reset()
	}
	if kept == 0 || kept > messages/200 {
		t.Errorf("%d of %d confirms waited for a timer", kept, messages)
	}
}

func TestFloodDoesNotKeepOthersFromBeingRead(t *testing.T) {
	b := newBroker(t, oneCore)
	flooder, other := b.connect(0), b.connect(0)
	for range 2000 {
		flooder.socket.in.Write(publication{key: "nowhere", body: make([]byte, 1000)}.frames(1, maxFrame))
	}
	flooder.socket.signal()
	b.threads[0].step()
	other.socket.arrive(methods(1, &frame.BasicQos{}))
	if b.threads[0].step(); !other.hasOutput() || flooder.socket.in.Len() == 0 {
		t.Error("the answer did not come in the next round, ahead of the flood")
	}
}
