package warren_test

import (
	"bytes"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// schedule publishes delayed messages for the queue "due", and knows when each is to arrive.
type schedule struct {
	*client
	clock   *warren.ManualClock
	random  *rand.Rand
	sent    int
	waiting map[int]time.Time
}

func newSchedule(t *testing.T, options warren.Options) *schedule {
	seed := rand.Uint64()
	t.Log("seed", seed)
	c, clock := newTimedClient(t, options)
	c.ok(c.ExchangeDeclare("later", "x-delayed-message", true, false, false, false, amqp.Table{"x-delayed-type": "fanout"}))
	c.declare("due")
	c.ok(c.QueueBind("due", "", "later", false, nil))
	return &schedule{client: c, clock: clock, random: rand.New(rand.NewPCG(seed, 0)), waiting: map[int]time.Time{}}
}

// span is from a millisecond to ten weeks, with every order of magnitude as likely.
func (s *schedule) span() time.Duration {
	return time.Duration(math.Pow(float64(70*day/time.Millisecond), s.random.Float64())) * time.Millisecond
}

func (s *schedule) add(n int) {
	for range n {
		delay, m := s.span(), persistent()
		m.Headers, m.MessageId, m.Body = amqp.Table{"x-delay": delay.Milliseconds()}, strconv.Itoa(s.sent), body(s.sent, bodySize)
		s.ok(s.Publish("later", "", false, false, m))
		s.waiting[s.sent] = s.clock.Now().Add(delay)
		s.sent++
	}
}

// expectDue checks that the queue has just those whose time has come, in the order of their times.
func (s *schedule) expectDue() {
	s.t.Helper()
	due := 0
	for _, at := range s.waiting {
		if !at.After(s.clock.Now()) {
			due++
		}
	}
	s.holds("due", due)
	var last time.Time
	for range due {
		d, _, err := s.Get("due", true)
		s.ok(err)
		n, _ := strconv.Atoi(d.MessageId)
		at, ok := s.waiting[n]
		if !ok || at.After(s.clock.Now()) || at.Before(last) || !bytes.Equal(d.Body, body(n, bodySize)) {
			s.t.Fatalf("at %v, got message %d for %v after one for %v", s.clock.Now(), n, at, last)
		}
		last = at
		delete(s.waiting, n)
	}
}

func (s *schedule) untilNext() time.Duration {
	return slices.MinFunc(slices.Collect(maps.Values(s.waiting)), time.Time.Compare).Sub(s.clock.Now())
}

func TestMixedDelaysArriveOnTheNanosecond(t *testing.T) {
	s := newSchedule(t, warren.Options{Shards: 3})
	for s.add(100); len(s.waiting) > 0; {
		if s.sent < 200 {
			s.clock.Advance(time.Duration(s.random.Int64N(int64(s.untilNext()))))
			s.add(1)
		}
		s.clock.Advance(s.untilNext() - 1)
		s.expectDue()
		s.clock.Advance(1)
		s.expectDue()
	}
}

func TestMixedDelaysOutliveRestarts(t *testing.T) {
	s := newSchedule(t, warren.Options{Shards: 2, Memory: warren.MinMemory})
	for _, shards := range []int{1, 4, 2, 3} {
		s.add(250)
		s.clock.Advance(s.span())
		s.expectDue()
		s.stop()
		s.clock.Advance(s.span())
		s.options.Shards = shards
		s.start()
		s.expectDue()
	}
	s.clock.Advance(70 * day)
	s.expectDue()
	s.awaitNoSegments()
}
