package core_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/timerwheel"
)

const later = "later"

func (c *client) declareDelayed() {
	c.Helper()
	c.declare("q", nil)
	c.do(
		&frame.ExchangeDeclare{Exchange: later, Type: "x-delayed-message", Durable: true, Arguments: table("x-delayed-type", "fanout")},
		&frame.QueueBind{Queue: "q", Exchange: later},
	)
}

func delayed(ms int, body string) publication {
	return publication{exchange: later, headers: table("x-delay", ms), persistent: true, body: []byte(body)}
}

func (b *broker) pendingDelays() (n int64) {
	for _, t := range b.threads {
		n += t.Shard.Totals().Delayed
	}
	return n
}

func TestDelayIsOnTime(t *testing.T) {
	for _, ms := range []int{1, 99, 100, 101, 999, 1000, 3250, 86_400_001, 1 << 32, 315_360_000_000} {
		t.Run(strconv.Itoa(ms), func(t *testing.T) {
			c := newBroker(t).connect(0)
			c.declareDelayed()
			c.do(&frame.BasicConsume{Queue: "q", NoAck: true})
			c.publish(delayed(ms, "m"))
			c.checkHappensAfter(time.Duration(ms)*time.Millisecond, "the message came", c.hasOutput)
			if got, _ := c.replies()[0].props.Headers().Get("x-delay").Int(); got != int64(-ms) {
				t.Errorf("it has the delay %d", got)
			}
		})
	}
}

// Whatever the memory, the stops and the leaps of time, messages come in the order
// of their due times, and exactly those that are due have come.
func TestMixedDelays(t *testing.T) {
	type pending struct {
		due  time.Duration
		body string
	}
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			d := dice{rand.New(rand.NewPCG(seed, 0))}
			c := newBroker(t, func(b *broker) { b.memory, b.logFileSize = []int{16 << 10, 1 << 20, 256 << 20}[seed], 32<<10 }).connect(0)
			c.messageTime.now = time.Hour
			c.declareDelayed()
			var waiting []pending
			for round := 0; round < 60 || len(waiting) > 0; round++ {
				var frames []byte
				for i := range max(0, 60-round) * d.IntN(4) / 2 {
					ms := 1 + d.IntN(pick(d, 3, 150, 5000, 1_000_000))
					m := pending{c.messageTime.now + time.Duration(ms)*time.Millisecond, fmt.Sprint(round, "-", i, strings.Repeat(" ", pick(d, 0, 0, 50, 5000)))}
					frames, waiting = append(frames, delayed(ms, m.body).frames(1, maxFrame)...), append(waiting, m)
				}
				c.write(frames)
				leap := time.Duration(1+d.IntN(pick(d, 2, 100, 3000*(1+round/10)))) * time.Millisecond
				if round%20 == 7 {
					c.leave()
					c.stop()
					c.messageTime.now, c.cores = c.messageTime.now+leap, 1+d.IntN(coreCount)
					c.mustStart()
					c = c.connect(0)
				}
				// Rounds differ by a nanosecond, so that only equal delays can be due together.
				c.pass(leap + 1)
				c.lookAtDelays()

				slices.SortStableFunc(waiting, func(a, b pending) int { return cmp.Compare(a.due, b.due) })
				var want []string
				for ; len(waiting) > 0 && waiting[0].due <= c.messageTime.now; waiting = waiting[1:] {
					want = append(want, waiting[0].body)
				}
				c.checkBodies(c.takeAll("q"), want...)
				if n := c.pendingDelays(); n != int64(len(waiting)) {
					t.Fatalf("%d are counted as pending, want %d", n, len(waiting))
				}
			}
			if segments := c.files("segment-"); len(segments) > 0 {
				t.Errorf("nothing waits, but there are still %v", segments)
			}
			c.leave()
			c.checkNothingLent()
		})
	}
}

// lookAtDelays has the delay line act on what is due within the wheel's current tick.
func (b *broker) lookAtDelays() {
	line := b.topology.Vhost("/").Snapshot().Exchange(later).DelayLine
	t := b.threads[line.Shard]
	t.Post(func() {
		t.Shard.Refresh()
		t.Shard.Queue(line).Len()
	})
	b.settle()
}

func (c *client) takeAll(queue string) []reply {
	c.Helper()
	replies := c.do(&frame.BasicConsume{Queue: queue, ConsumerTag: "all", NoAck: true})
	c.do(&frame.BasicCancel{ConsumerTag: "all"})
	return replies
}

func TestConfirmedDelaysSurviveAPowerCutAtAnyMove(t *testing.T) {
	for _, elapsed := range []time.Duration{0, 3000, 3200, 3250} {
		c := newBroker(t).connect(0)
		c.messageTime.now = time.Hour
		c.declareDelayed()
		c.do(&frame.ConfirmSelect{})
		c.publish(delayed(3250, "m"))
		only[*frame.BasicAck](c, c.replies())
		c.pass(elapsed*time.Millisecond + timerwheel.Tick)
		c.cutPower()
		c = c.connect(0)
		if n := c.length("q"); elapsed < 3250 && n != 0 {
			t.Fatalf("it came early after a cut at %d ms", elapsed)
		}
		c.pass((3250 - elapsed) * time.Millisecond)
		if n := c.length("q"); n < 1 || n > 1 && elapsed < 3250 {
			t.Errorf("%d copies came after a cut at %d ms", n, elapsed)
		}
	}
}

func TestDelaysGoWithTheirExchange(t *testing.T) {
	for name, end := range map[string]frame.Method{
		"deleted":      &frame.ExchangeDelete{Exchange: later},
		"auto-deleted": &frame.QueueDelete{Queue: "q"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newBroker(t, func(b *broker) { b.memory = 16 << 10 }).connect(0)
			c.declare("q", nil)
			c.do(
				&frame.ExchangeDeclare{Exchange: later, Type: "x-delayed-message", Durable: true, AutoDelete: true, Arguments: table("x-delayed-type", "direct")},
				&frame.QueueBind{Queue: "q", Exchange: later},
			)
			for ms := range 200 {
				c.publish(delayed(1000+ms, strings.Repeat("m", 500)))
			}
			if c.do(end); c.pendingDelays() != 0 || len(c.files("segment-")) > 0 {
				t.Fatalf("%d messages and %v are left", c.pendingDelays(), c.files("segment-"))
			}
			c.declareDelayed()
			if c.pass(time.Hour); c.length("q") != 0 {
				t.Error("an exchange of the same name got them")
			}
			c.checkNothingLent()
		})
	}
}
