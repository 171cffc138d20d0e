package core_test

import (
	"testing"
	"time"
)

func TestClockThatWasSetWhileDownLosesNothing(t *testing.T) {
	const year = 365 * 24 * time.Hour
	for _, jump := range []time.Duration{-year, year} {
		b := newBroker(t)
		b.pass(2 * year)
		c := b.connect(0)
		c.declare("dead", nil)
		c.declare("q", deadLetterTo("dead", "x-message-ttl", 1000))
		c.publish(publication{key: "q", persistent: true, body: []byte("m")})
		c.leave()
		b.stop()
		b.messageTime.now += jump
		b.mustStart()
		c = b.connect(0)
		if jump < 0 {
			if b.pass(-jump); c.length("q") != 1 {
				t.Fatal("the message did not last until its deadline")
			}
			b.pass(2 * time.Second)
		}
		if c.length("q") != 0 || c.length("dead") != 1 {
			t.Errorf("after a jump of %v the message was not dead-lettered once", jump)
		}
	}
}
