package conformance

import (
	"fmt"
	"testing"
	"time"
)

func TestQuorumQueue(t *testing.T) {
	s := newSuite(t)
	s.run("it is durable, shared and named", func(c *client) {
		q := c.name()
		for property, f := range map[string]flags{
			"non-durable":     {},
			"exclusive-owner": {durable: true, exclusive: true},
			"auto-delete":     {durable: true, autoDelete: true},
		} {
			c.refused(c.tryDeclare(q, f, quorum()), 406, "invalid property '"+property+"' for "+queueRef(q))
		}
		c.refused(c.tryQueue("", quorum()), 406, "Cannot declare a server-named queue for type rabbit_quorum_queue")
	})
	s.run("delete takes no conditions", func(c *client) {
		q := c.queue(quorum())
		detail := "cannot delete " + queueRef(q) + ". queue.delete operations with %s flag set are not supported by quorum queues"
		c.refused(errOf(c.QueueDelete(q, true, false, false)), 540, fmt.Sprintf(detail, "if-unused"))
		c.refused(errOf(c.QueueDelete(q, false, true, false)), 540, fmt.Sprintf(detail, "if-empty"))
	})
	s.run("channel prefetch is refused", func(c *client) {
		q := c.queue(quorum())
		c.sharedPrefetch(1)
		c.refused(errOf(c.tryConsume(q, consumer{})), 540, queueRef(q)+" does not support global qos")
	})
	s.run("the exclusive flag of a consumer is ignored", func(c *client) {
		q := c.queue(quorum())
		c.subscribe(q, consumer{exclusive: true})
		c.subscribe(q, consumer{exclusive: true})
	})
	s.run("messages go back in the order of their return, ahead of all", func(c *client) {
		q := c.queue(quorum())
		c.send(q, "a b c d")
		held := c.take(q, "a b c")
		c.sendRanked(q, "e9")
		for _, i := range []int{2, 0, 1} {
			c.ok(held[i].Reject(true))
		}
		c.drain(q, "c* a* b* e9 d")
	})
	s.run("TTL zero reaches only a ready consumer", func(c *client) {
		q, dlq := c.queueWithDLQ(quorum(), ttl(0))
		c.send(q, "a")
		c.drain(dlq, "a")
		sub := c.consume(q)
		c.send(q, "b")
		sub.expect("b")
	})
	s.run("reject-publish starts once the limit is passed", func(c *client) {
		q := c.queue(quorum(), rejectPublish(2))
		c.send(q, "a b c")
		// A channel that has published before hears of the overflow late; a new one asks.
		c.channel().nacked("", q, "d")
		c.drain(q, "a b c")
		c.channel().send(q, "e")
	})
	s.run("reject-publish-dlx acts as drop-head", func(c *client) {
		q := c.queue(quorum(), maxLength(1), overflow("reject-publish-dlx"))
		c.send(q, "a b")
		c.drain(q, "b")
	})
}

func TestAtLeastOnceDeadLettering(t *testing.T) {
	s := newSuite(t)
	strategy := merge(quorum(), table{"x-dead-letter-strategy": "at-least-once"})
	s.run("dead letters pass along a chain", func(c *client) {
		settings := merge(strategy, overflow("reject-publish"))
		second, dlq := c.queueWithDLQ(settings, ttl(1))
		first := c.queue(settings, deadLettersTo(second))
		c.send(first, "a b")
		c.kill(first, "a b")
		c.died(c.drain(dlq, "a b")[0], death{second, "expired", 1}, death{first, "rejected", 1})
	})
	for name, target := range map[string]func(*client) string{
		"missing": func(c *client) string { return c.name() },
		"full":    func(c *client) string { return c.queue(rejectPublish(0)) },
	} {
		s.run("those for a "+name+" target are held unseen and take room", func(c *client) {
			q := c.queue(strategy, rejectPublish(1), deadLettersTo(target(c)))
			c.send(q, "a b")
			c.kill(q, "a b")
			c.drain(q, "")
			c.holds(q, 0)
			c.equal("purged", c.purge(q), 0)
			c.channel().nacked("", q, "c")
		})
	}
	s.runTimed("those held arrive once there is a target", func(c *client) {
		c.warrenOnly("it retries held dead letters promptly, where RabbitMQ waits three minutes")
		dlq := c.name()
		q := c.queue(strategy, overflow("reject-publish"), deadLettersTo(dlq))
		c.send(q, "a b")
		c.kill(q, "a b")
		c.drain(q, "")
		c.ok(c.tryQueue(dlq, nil))
		c.pass(time.Second)
		c.died(c.drain(dlq, "a b")[0], death{q, "rejected", 1})
	})
	s.run("without reject-publish nothing is held", func(c *client) {
		q := c.queue(strategy, maxLength(1), deadLettersTo(c.name()))
		c.send(q, "a")
		c.kill(q, "a")
		c.drain(q, "")
		c.send(q, "b")
		c.drain(q, "b")
	})
}
