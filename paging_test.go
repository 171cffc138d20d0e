package warren_test

import (
	"math"
	"slices"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// backlog is a number of messages that take four times the least budget.
const backlog = 4 * warren.MinMemory / bodySize

// newPagedClient fills the queue "q" with a backlog.
func newPagedClient(t *testing.T, m amqp.Publishing, args ...amqp.Table) *client {
	t.Helper()
	c := newClient(t, warren.Options{Shards: 2, Memory: warren.MinMemory})
	c.declare("q", args...)
	c.send("q", m, span(0, backlog)...)
	c.awaitSegments()
	return c
}

func (c *client) awaitSegments() {
	c.t.Helper()
	c.eventually("messages to be paged", func() bool { return len(c.files("segment-*")) > 0 })
}

func (c *client) awaitNoSegments() {
	c.t.Helper()
	c.eventually("the segments to go", func() bool { return len(c.files("segment-*")) == 0 })
}

// inBothModes runs a test with transient and with persistent messages. Its reopen
// restarts the broker only for the latter, so that both must end the same.
func inBothModes(t *testing.T, test func(t *testing.T, m amqp.Publishing, reopen func(*client))) {
	t.Run("transient", func(t *testing.T) { test(t, amqp.Publishing{}, func(*client) {}) })
	t.Run("persistent", func(t *testing.T) { test(t, persistent(), (*client).restart) })
}

func TestPagedQueueDrainsInOrder(t *testing.T) {
	inBothModes(t, func(t *testing.T, m amqp.Publishing, reopen func(*client)) {
		c := newPagedClient(t, m)
		c.take("q", span(0, backlog/2)...)
		c.ok(c.Ack(0, true))
		reopen(c)
		m.Body = make([]byte, 2*warren.MinMemory)
		c.send("q", m, backlog, backlog+1)
		c.drain("q", span(backlog/2, backlog+2)...)
		c.awaitNoSegments()
	})
}

func TestPagedTransientMessagesDoNotSurvive(t *testing.T) {
	c := newPagedClient(t, amqp.Publishing{})
	c.send("q", persistent(), backlog)
	c.send("q", amqp.Publishing{}, span(0, backlog)...)
	c.restart()
	c.drain("q", backlog)
	c.awaitNoSegments()
}

func TestLazyQueuePagesWithinTheBudget(t *testing.T) {
	c := newClient(t, warren.Options{Shards: 1, Memory: 256 << 20})
	c.declare("q", amqp.Table{"x-queue-mode": "lazy"})
	c.send("q", amqp.Publishing{}, span(0, backlog)...)
	c.awaitSegments()
	c.drain("q", span(0, backlog)...)
}

func TestPagedQueueKeepsPriorities(t *testing.T) {
	inBothModes(t, func(t *testing.T, m amqp.Publishing, reopen func(*client)) {
		c := newPagedClient(t, m, amqp.Table{"x-max-priority": 2})
		m.Priority = 2
		c.send("q", m, span(backlog, 2*backlog)...)
		m.Priority = 1
		c.send("q", m, 2*backlog)
		reopen(c)
		c.drain("q", slices.Concat(span(backlog, 2*backlog+1), span(0, backlog))...)
	})
}

func TestUnackedMessagesPageAndComeBack(t *testing.T) {
	inBothModes(t, func(t *testing.T, m amqp.Publishing, reopen func(*client)) {
		c := newClient(t, warren.Options{Memory: warren.MinMemory})
		c.declare("q")
		var kept []int
		// Never more than a little is ready, so it is for the unacknowledged that the queue pages.
		for batch := range slices.Chunk(span(0, backlog), 32) {
			c.send("q", m, batch...)
			c.ok(c.consume("q", batch...)[0].Ack(false))
			kept = append(kept, batch[1:]...)
		}
		c.awaitSegments()
		c.ok(c.Nack(0, true, true))
		reopen(c)
		if slices.ContainsFunc(c.drain("q", kept...), func(d amqp.Delivery) bool { return !d.Redelivered }) {
			t.Error("a requeued message is not flagged")
		}
		c.awaitNoSegments()
	})
}

func TestOneUnackedMessagePinsOneSegment(t *testing.T) {
	inBothModes(t, func(t *testing.T, m amqp.Publishing, _ func(*client)) {
		c := newPagedClient(t, m)
		c.another().take("q", 0)
		c.drain("q", span(1, backlog)...)
		c.eventually("all but one segment to go", func() bool { return len(c.files("segment-*")) <= 1 })
	})
}

func TestPagedMessagesExpire(t *testing.T) {
	inBothModes(t, func(t *testing.T, m amqp.Publishing, reopen func(*client)) {
		c, clock := newTimedClient(t, warren.Options{Shards: 2, Memory: warren.MinMemory})
		c.declare("dead")
		c.declare("q", deadLettersTo("dead"))
		// Only the head expires, so this one holds the others back.
		c.send("q", m, 0)
		m.Expiration = "1"
		c.send("q", m, span(1, backlog)...)
		c.awaitSegments()
		clock.Advance(time.Millisecond)
		reopen(c)
		c.ok(c.take("q", 0)[0].Ack(false))
		c.drain("dead", span(1, backlog)...)
		c.drain("q")
		c.awaitNoSegments()
	})
}

func TestPagedQueueDropsItsHead(t *testing.T) {
	inBothModes(t, func(t *testing.T, m amqp.Publishing, reopen func(*client)) {
		const excess = backlog / 2
		c := newPagedClient(t, m, deadLettersTo("dead"), amqp.Table{"x-max-length": backlog})
		c.declare("dead")
		c.send("q", m, span(backlog, backlog+excess)...)
		reopen(c)
		c.drain("dead", span(0, excess)...)
		c.drain("q", span(excess, backlog+excess)...)
	})
}

func TestPagedQueueIsPurgedOrDeleted(t *testing.T) {
	for name, empty := range map[string]func(*client) (int, error){
		"purge":  func(c *client) (int, error) { return c.QueuePurge("q", false) },
		"delete": func(c *client) (int, error) { return c.QueueDelete("q", false, false, false) },
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, m amqp.Publishing, reopen func(*client)) {
				c := newPagedClient(t, m)
				if n, err := empty(c); n != backlog || err != nil {
					t.Fatalf("it removed %d messages: %v", n, err)
				}
				c.awaitNoSegments()
				c.declare("q")
				c.send("q", m, backlog)
				reopen(c)
				c.drain("q", backlog)
			})
		})
	}
}

func TestLowDiskBlocksPublishersOnly(t *testing.T) {
	c := newPagedClient(t, persistent())
	c.options.MinFreeDisk = math.MaxInt64
	c.restart()

	publisher := c.another()
	blocked := publisher.conn.NotifyBlocked(make(chan amqp.Blocking, 1))
	confirm, err := publisher.PublishWithDeferredConfirm("", "q", false, false, persistent())
	c.ok(err)
	if notice := await(t, "connection.blocked", blocked); !notice.Active {
		t.Fatalf("got %+v", notice)
	}
	c.drain("q", span(0, backlog)...)
	c.awaitNoSegments()
	if confirm.Acked() {
		t.Error("a blocked publish was confirmed")
	}
}
