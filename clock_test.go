package warren_test

import (
	"fmt"
	"math"
	"slices"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

const day = 24 * time.Hour

func newClock() *warren.ManualClock {
	return warren.NewManualClock(time.Date(2030, time.January, 1, 0, 0, 0, 0, time.UTC))
}

// newTimedClient is newClient with a manual clock.
func newTimedClient(t *testing.T, options warren.Options) (*client, *warren.ManualClock) {
	t.Helper()
	options.Clock = newClock()
	return newClient(t, options), options.Clock
}

func ttl(d time.Duration) amqp.Table { return amqp.Table{"x-message-ttl": d.Milliseconds()} }

// holds does not wait.
func (c *client) holds(q string, want int) {
	c.t.Helper()
	if got := c.ready(q); got != want {
		c.t.Fatalf("at %v, %q has %d messages, want %d", c.options.Clock.Now(), q, got, want)
	}
}

// chain declares queues, each of which dead-letters into the next after its TTL, and one more at the end.
func (c *client) chain(ttls ...time.Duration) (queues []string) {
	c.t.Helper()
	for i := range len(ttls) + 1 {
		queues = append(queues, fmt.Sprint("hop", i))
	}
	for i, d := range ttls {
		c.declare(queues[i], ttl(d), deadLettersTo(queues[i+1]))
	}
	c.declare(queues[len(ttls)])
	return queues
}

func TestAdvanceIsExactThroughAChain(t *testing.T) {
	ttls := slices.Repeat([]time.Duration{time.Millisecond, 7 * time.Millisecond, time.Second, 0, time.Hour, 30 * day}, 5)
	for _, shards := range []int{1, 4} {
		c, clock := newTimedClient(t, warren.Options{Shards: shards})
		queues := c.chain(ttls...)
		var total time.Duration
		for _, d := range ttls {
			total += d
		}
		for range 20 { // from different places in the wheel's tick
			clock.Advance(37 * time.Microsecond)
			c.send(queues[0], amqp.Publishing{}, 1)
			clock.Advance(total - 1)
			c.holds(queues[len(ttls)], 0)
			clock.Advance(1)
			c.holds(queues[len(ttls)], 1)
			c.drain(queues[len(ttls)], 1)
		}
	}
}

func TestDeathsShowTheManualTime(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{Shards: 3})
	queues, start := c.chain(time.Second, 2*time.Second, time.Hour), clock.Now()
	c.send(queues[0], persistent(), 1)
	clock.Advance(day)
	var got []time.Duration
	for _, death := range c.take(queues[3], 1)[0].Headers["x-death"].([]any) {
		got = append(got, death.(amqp.Table)["time"].(time.Time).Sub(start))
	}
	if want := []time.Duration{time.Hour + 3*time.Second, 3 * time.Second, time.Second}; !slices.Equal(got, want) {
		t.Errorf("died after %v, want %v", got, want)
	}
}

func TestAdvanceWaitsForTheDisk(t *testing.T) {
	const count = 5000
	c, clock := newTimedClient(t, warren.Options{Shards: 2, Memory: warren.MinMemory})
	queues := c.chain(time.Minute, time.Minute)
	c.send(queues[0], persistent(), span(0, count)...)
	if len(c.files("segment-*")) == 0 {
		t.Fatal("nothing was paged")
	}
	clock.Advance(2*time.Minute - 1)
	c.holds(queues[1], count)
	clock.Advance(1)
	c.holds(queues[2], count)
	c.drain(queues[2], span(0, count)...)
}

func TestAdvanceExpiresQueues(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{Shards: 2})
	for wait, survives := range map[time.Duration]bool{time.Hour - 1: true, time.Hour: false} {
		c.declare("q", amqp.Table{"x-expires": time.Hour.Milliseconds()})
		clock.Advance(wait)
		if _, err := c.another().QueueDeclarePassive("q", false, false, false, false, nil); (err == nil) != survives {
			t.Errorf("after %v: %v", wait, err)
		}
	}
}

// holdLetter leaves a dead letter that is tried every second until a queue "dead" exists.
func (c *client) holdLetter() {
	c.t.Helper()
	c.declare("held", ttl(0), deadLettersTo("dead"),
		amqp.Table{"x-queue-type": "quorum", "x-dead-letter-strategy": "at-least-once", "x-overflow": "reject-publish"})
	c.send("held", persistent(), 1)
}

func TestAdvanceRetriesHeldLetters(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{Shards: 2})
	c.holdLetter()
	clock.Advance(time.Hour)
	c.declare("dead")
	clock.Advance(time.Second - 1)
	c.holds("dead", 0)
	clock.Advance(1)
	c.holds("dead", 1)
}

func TestTimersWithoutEndDoNotHoldAdvance(t *testing.T) {
	for want, limit := range map[string]func(*warren.ManualClock){
		"fired late":      func(clock *warren.ManualClock) { clock.SetLimits(100, time.Hour) },
		"without waiting": func(clock *warren.ManualClock) { clock.SetLimits(math.MaxInt, 10*time.Millisecond) },
	} {
		var log transcript
		c, clock := newTimedClient(t, warren.Options{Logger: log.logger()})
		queues, end := c.chain(day, day), clock.Now().Add(36500*day)
		c.holdLetter()
		c.send(queues[0], persistent(), 1)
		limit(clock)
		clock.Advance(36500 * day)
		if !clock.Now().Equal(end) || !log.has(want) {
			t.Errorf("ended at %v, with no %q in the log", clock.Now(), want)
		}
		if c.awaitReady(queues[0], 0); want == "fired late" {
			c.holds(queues[2], 1)
		}
	}
}

func TestOneClockServesSeveralBrokersAndGoroutines(t *testing.T) {
	a, clock := newTimedClient(t, warren.Options{Shards: 2})
	b, closing := newClient(t, a.options), newClient(t, a.options)
	for _, c := range []*client{a, b, closing} {
		c.send(c.chain(50*time.Second, 50*time.Second, time.Millisecond)[0], persistent(), 1)
	}
	var all sync.WaitGroup
	for range 100 {
		all.Go(func() { clock.Advance(time.Second) })
	}
	succeed(t, closing.broker.Close())
	all.Wait()
	a.holds("hop2", 1)
	b.holds("hop2", 1)
}

func TestClockLimits(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{})
	for name, misuse := range map[string]func(){
		"going back":    func() { clock.Advance(-1) },
		"the zero time": func() { warren.NewManualClock(time.Time{}) },
	} {
		func() {
			defer func() {
				if recover() == nil {
					t.Errorf("%s did not panic", name)
				}
			}()
			misuse()
		}()
	}
	c.send(c.chain(3650 * day)[0], persistent(), 1)
	for range 2 {
		clock.Advance(math.MaxInt64)
		c.send("hop0", persistent(), 2)
	}
	c.holds("hop0", 2)
	c.holds("hop1", 1)
	if got := clock.Now().Format(time.DateTime); got != "2200-01-01 00:00:00" {
		t.Errorf("the clock stopped at %s", got)
	}
}
