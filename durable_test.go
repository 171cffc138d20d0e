package warren_test

import (
	"errors"
	"reflect"
	"slices"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// refused checks that a call closed the channel with a code, and connects again.
func (c *client) refused(code int, err error) {
	c.t.Helper()
	if e, ok := errors.AsType[*amqp.Error](err); !ok || e.Code != code {
		c.t.Fatalf("got %v, want %d", err, code)
	}
	c.connect()
}

func errOf[T any](_ T, err error) error { return err }

func TestRestartKeepsDefinitions(t *testing.T) {
	const q = "../a name/that is no path"
	c := newClient(t, warren.Options{})
	c.ok(c.ExchangeDeclare("front", "topic", true, false, false, false, amqp.Table{"alternate-exchange": "amq.fanout"}))
	c.ok(c.ExchangeDeclare("back", "headers", true, false, true, false, nil))
	c.declare(q, amqp.Table{"x-max-length": 2})
	c.declare("rest")
	c.ok(c.ExchangeBind("back", "a.*", "front", false, nil))
	c.ok(c.QueueBind(q, "", "back", false, amqp.Table{"colour": "red"}))
	c.ok(c.QueueBind("rest", "", "amq.fanout", false, nil))
	c.ok(c.QueueBind(q, "unbound", "front", false, nil))
	c.ok(c.QueueUnbind(q, "unbound", "front", nil))

	c.restart()
	c.restart() // the second run has only what the first carried over
	red := amqp.Publishing{Headers: amqp.Table{"colour": "red"}}
	c.publish("front", "a.b", red, 1, 2, 3)
	c.publish("front", "unbound", red, 4)
	c.publish("front", "a.b", amqp.Publishing{}, 5)
	c.drain(q, 2, 3)
	c.drain("rest", 4)
	c.refused(amqp.PreconditionFailed, c.ExchangeDeclare("back", "headers", true, false, false, false, nil))
}

func TestRestartDropsWhatIsTransientOrDeleted(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.ok(c.ExchangeDeclare("transient", "fanout", false, false, false, false, nil))
	c.ok(c.ExchangeDeclare("deleted", "fanout", true, false, false, false, nil))
	c.ok(c.ExchangeDelete("deleted", false, false))
	c.ok(errOf(c.QueueDeclare("transient", false, false, false, false, nil)))
	c.ok(errOf(c.QueueDeclare("exclusive", true, false, true, false, nil)))
	for _, q := range []string{"deleted", "declared again", "purged", "mixed"} {
		c.declare(q)
		c.send(q, persistent(), 1)
	}
	c.ok(errOf(c.QueueDelete("deleted", false, false, false)))
	c.ok(errOf(c.QueueDelete("declared again", false, false, false)))
	c.declare("declared again")
	c.ok(errOf(c.QueuePurge("purged", false)))
	c.send("transient", persistent(), 1)
	c.send("mixed", amqp.Publishing{}, 2)
	c.send("mixed", persistent(), 3)

	c.restart()
	for _, q := range []string{"transient", "exclusive", "deleted"} {
		c.refused(amqp.NotFound, errOf(c.QueueDeclarePassive(q, false, false, false, false, nil)))
	}
	for _, x := range []string{"transient", "deleted"} {
		c.refused(amqp.NotFound, c.ExchangeDeclarePassive(x, "fanout", false, false, false, false, nil))
	}
	c.drain("declared again")
	c.drain("purged")
	c.drain("mixed", 1, 3)
}

func TestQuorumQueueKeepsMessagesOfAnyDeliveryMode(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("q", amqp.Table{"x-queue-type": "quorum"})
	c.send("q", amqp.Publishing{}, 1)
	c.send("q", persistent(), 2)
	c.restart()
	c.drain("q", 1, 2)
}

func TestRestartKeepsOrderAndPriority(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("q", amqp.Table{"x-max-priority": 5})
	urgent, large := persistent(), persistent()
	urgent.Priority, large.Body = 5, make([]byte, 1<<20)
	c.send("q", persistent(), span(200, 300)...)
	c.send("q", urgent, span(0, 100)...)
	c.send("q", large, 300)

	c.restart()
	c.send("q", persistent(), span(301, 400)...)
	c.send("q", urgent, span(100, 200)...)
	c.restart()
	if got := len(c.drain("q", span(0, 400)...)[300].Body); got != len(large.Body) {
		t.Errorf("the large body has %d bytes", got)
	}
}

func TestRestartKeepsFlagsAndForgetsAcks(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("q")
	c.send("q", persistent(), span(0, 7)...)
	_, _, err := c.Get("q", true)
	c.ok(err)
	taken := c.take("q", 1, 2, 3, 4) // 1 stays unacknowledged
	c.ok(taken[1].Ack(false))
	c.ok(taken[2].Reject(true))
	c.ok(taken[3].Reject(false))

	c.restart()
	c.restart()
	for i, d := range c.drain("q", 1, 3, 5, 6) {
		if want := i < 2; d.Redelivered != want {
			t.Errorf("message %s has redelivered = %t", d.MessageId, d.Redelivered)
		}
	}
	c.restart()
	c.drain("q")
}

func TestRestartKeepsDeliveryCounts(t *testing.T) {
	const limit = 3
	c := newClient(t, warren.Options{})
	c.declare("dead")
	c.declare("q", deadLettersTo("dead"), amqp.Table{"x-queue-type": "quorum", "x-delivery-limit": limit})
	c.send("q", persistent(), 1)
	for want := range int64(limit + 1) {
		d := c.take("q", 1)[0]
		if got, _ := d.Headers["x-delivery-count"].(int64); got != want {
			t.Fatalf("the delivery count is %v, want %d", d.Headers["x-delivery-count"], want)
		}
		if want%2 == 0 { // otherwise it is the stop that gives it back
			c.ok(d.Reject(true))
		}
		c.restart()
	}
	c.drain("dead", 1)
	c.drain("q")
}

func TestRestartKeepsDeathHistory(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("here", deadLettersTo("there"))
	c.declare("there", deadLettersTo("here"))
	c.send("here", persistent(), 1)
	c.ok(c.consume("here", 1)[0].Reject(false))
	before := c.consume("there", 1)[0]

	c.restart()
	after := c.consume("there", 1)[0]
	if !reflect.DeepEqual(after.Headers, before.Headers) {
		t.Errorf("the headers went from %v to %v", before.Headers, after.Headers)
	}
	c.ok(after.Reject(false))
	c.ok(c.consume("here", 1)[0].Reject(false))
	if death := lastDeath(c.consume("there", 1)[0]); death["queue"] != "here" || death["count"] != int64(2) {
		t.Errorf("the last death is %v", death)
	}
}

func lastDeath(d amqp.Delivery) (death amqp.Table) {
	if deaths, _ := d.Headers["x-death"].([]any); len(deaths) > 0 {
		death, _ = deaths[0].(amqp.Table)
	}
	return death
}

func TestWhatExpiredWhileDownIsDeadLettered(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{})
	c.declare("dead")
	c.declare("q", deadLettersTo("dead"))
	brief, lasting := persistent(), persistent()
	brief.Expiration, lasting.Expiration = "60000", "3600000"
	c.send("q", brief, 1, 2)
	c.send("q", lasting, 3)
	c.stop()
	clock.Advance(time.Minute)

	c.start()
	c.holds("dead", 2)
	c.take("q", 3) // a lifetime that began again at the start would put 1 here
	for _, d := range c.drain("dead", 1, 2) {
		if death := lastDeath(d); death["reason"] != "expired" {
			t.Errorf("message %s died of %v", d.MessageId, death)
		}
	}
}

func TestExpiryAfterRestartNeedsNoClient(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("dead")
	c.declare("q", deadLettersTo("dead"), amqp.Table{"x-message-ttl": 300})
	c.send("q", persistent(), 1, 2)
	c.restart()
	c.drain("dead", 1, 2)
}

func TestRestartWithOtherShardCounts(t *testing.T) {
	const each = 100
	queues := []string{"a", "b", "c", "d", "e", "f", "g"}
	c := newClient(t, warren.Options{Shards: 3, Memory: warren.MinMemory})
	for _, q := range queues {
		c.declare(q)
		c.ok(c.QueueBind(q, "", "amq.fanout", false, nil))
	}
	var want []int
	for round, shards := range []int{1, 5, 2, 3} {
		fresh := span(round*each, (round+1)*each)
		c.publish("amq.fanout", "", persistent(), fresh...)
		want = slices.Concat(want, fresh)
		for _, q := range queues {
			c.ok(c.take(q, want[:each/4]...)[each/4-1].Ack(true))
		}
		want = want[each/4:]
		c.options.Shards = shards
		c.restart()
	}
	for _, q := range queues {
		c.drain(q, want...)
	}
	c.awaitNoSegments()
}
