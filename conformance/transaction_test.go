package conformance

import "testing"

func (c *client) transactional() *client {
	c.t.Helper()
	tx := c.plainChannel()
	c.ok(tx.Tx())
	return tx
}

func TestTransactions(t *testing.T) {
	s := newSuite(t)
	for name, kind := range queueTypes() {
		s.run("publishes reach a "+name+" queue at commit", func(c *client) {
			q, tx := c.queue(kind), c.transactional()
			tx.stream(q, "lost")
			c.ok(tx.TxRollback())
			tx.stream(q, "a b")
			tx.drain(q, "")
			c.ok(tx.TxCommit())
			c.holds(q, 2)
			c.ok(tx.TxCommit())
			c.drain(q, "a b")
		})
	}
	s.run("acks, requeues and rejects apply at commit", func(c *client) {
		q, dlq := c.queueWithDLQ()
		c.send(q, "a b c")
		tx := c.transactional()
		held := tx.take(q, "a b c")
		c.ok(held[0].Ack(false))
		c.ok(held[1].Reject(true))
		c.ok(held[2].Reject(false))
		tx.drain(q, "")
		tx.drain(dlq, "")
		c.ok(tx.TxCommit())
		c.ok(tx.Close())
		c.drain(dlq, "c")
		c.drain(q, "b*")
	})
	s.run("rollback leaves messages unacknowledged", func(c *client) {
		q, tx := c.queue(), c.transactional()
		c.send(q, "a b")
		held := tx.take(q, "a b")
		c.ok(held[1].Ack(true))
		c.ok(tx.TxRollback())
		tx.drain(q, "")
		c.ok(held[0].Ack(false))
		c.ok(tx.TxCommit())
		c.ok(tx.Close())
		c.drain(q, "b*")
	})
	s.run("closing the channel abandons the transaction", func(c *client) {
		q, tx := c.queue(), c.transactional()
		c.send(q, "a")
		c.ok(tx.take(q, "a")[0].Ack(false))
		tx.stream(q, "lost")
		c.ok(tx.Close())
		c.drain(q, "a*")
	})
	s.run("an ack frees prefetch room only at commit", func(c *client) {
		q, tx := c.queue(), c.transactional()
		tx.prefetch(1)
		sub := tx.consume(q)
		c.send(q, "a b")
		c.ok(sub.expect("a")[0].Ack(false))
		tx.holds(q, 1)
		c.ok(tx.TxCommit())
		sub.expect("b")
	})
	s.run("a return waits for the commit", func(c *client) {
		tx := c.transactional()
		c.ok(tx.Publish("", "nowhere", true, false, text("a")))
		c.ok(tx.trySync())
		c.equal("returns before commit", len(tx.returns), 0)
		c.ok(tx.TxCommit())
		c.equal("returns after commit", len(tx.returns), 1)
	})
	s.run("a missing exchange or tag fails at once", func(c *client) {
		tx := c.transactional()
		tx.refused(tx.tryPublish("missing", "", text("a")), 404, "no "+exchangeRef("missing"))
		tx = c.transactional()
		tx.refused(tx.Ack(1, false), 406, "unknown delivery tag 1")
	})
	s.run("a full queue fails the commit and others keep their share", func(c *client) {
		q, full, tx := c.queue(), c.queue(rejectPublish(0)), c.transactional()
		tx.stream(q, "a")
		tx.stream(full, "b")
		tx.refused(tx.TxCommit(), 406, "partial tx completion")
		c.drain(q, "a")
	})
	s.run("the modes exclude each other", func(c *client) {
		c.refused(c.Tx(), 406, "cannot switch from confirm to tx mode")
		tx := c.transactional()
		c.ok(tx.Tx())
		tx.refused(tx.Confirm(false), 406, "cannot switch from tx to confirm mode")
	})
}
