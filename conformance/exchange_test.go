package conformance

import "testing"

func TestExchangeDeclare(t *testing.T) {
	s := newSuite(t)
	s.run("the built-in exchanges", func(c *client) {
		for x, kind := range map[string]string{
			"amq.direct": "direct", "amq.fanout": "fanout", "amq.topic": "topic", "amq.headers": "headers", "amq.match": "headers",
		} {
			c.ok(c.tryExchange(x, kind, flags{durable: true}, nil))
			c.refused(c.tryExchange(x, kind, flags{}, nil), 406, inequivalent("durable", exchangeRef(x), "'false'", "'true'"))
		}
		c.ok(c.tryExchange("amq.rabbitmq.trace", "topic", flags{durable: true, internal: true}, nil))
	})
	s.run("the amq prefix is reserved", func(c *client) {
		x := "amq." + uniqueName()
		c.refused(c.tryExchange(x, "direct", flags{}, nil), 403, "exchange name '"+x+"' contains reserved prefix 'amq.*'")
		c.refused(c.ExchangeDelete(x, false, false), 403, "deletion of system "+exchangeRef(x)+" not allowed")
	})
	s.run("the default exchange cannot be touched", func(c *client) {
		const detail = "operation not permitted on the default exchange"
		q, x := c.queue(), c.exchange("direct")
		c.refused(c.tryExchange("", "direct", flags{durable: true}, nil), 403, detail)
		c.refused(c.tryInspectExchange(""), 403, detail)
		c.refused(c.ExchangeDelete("", false, false), 403, detail)
		c.refused(c.QueueBind(q, "k", "", false, nil), 403, detail)
		c.refused(c.QueueUnbind(q, q, "", nil), 403, detail)
		c.refused(c.ExchangeBind(x, "k", "", false, nil), 403, detail)
		c.refused(c.ExchangeBind("", "k", x, false, nil), 403, detail)
		c.refused(c.ExchangeUnbind("", "k", x, false, nil), 403, detail)
	})
	s.run("settings must match", func(c *client) {
		x := c.exchange("direct")
		ref := exchangeRef(x)
		c.refused(c.tryExchange(x, "fanout", flags{}, nil), 406, inequivalent("type", ref, "'fanout'", "'direct'"))
		for arg, f := range map[string]flags{"durable": {durable: true}, "auto_delete": {autoDelete: true}, "internal": {internal: true}} {
			c.refused(c.tryExchange(x, "direct", f, nil), 406, inequivalent(arg, ref, "'true'", "'false'"))
		}
		c.refused(c.tryExchange(x, "direct", flags{}, alternate("a")),
			406, inequivalent("alternate-exchange", ref, "the value 'a' of type 'longstr'", "none"))
		c.ok(c.tryExchange(x, "direct", flags{}, table{"unknown": 1}))
		c.ok(c.ExchangeDeclarePassive(x, "other", true, true, true, false, nil))
	})
	s.run("bad settings", func(c *client) {
		x := c.name()
		c.refused(c.tryExchange(x, "x-no-such-type", flags{}, nil), 406, "unknown exchange type 'x-no-such-type'")
		c.refused(c.tryExchange(x, "direct", flags{}, table{"alternate-exchange": 1}),
			406, "invalid type 'signedint' for arg 'alternate-exchange' in "+exchangeRef(x))
	})
	s.run("CR and LF are stripped", func(c *client) {
		x := c.name()
		c.ok(c.tryExchange(x+"\r\n", "fanout", flags{}, nil))
		c.boundQueue("\n"+x, "")
		c.equal("routable", c.routable(x, ""), true)
	})
	s.run("an internal exchange takes messages only from other exchanges", func(c *client) {
		front, x := c.exchange("fanout"), c.exchangeWith("fanout", flags{internal: true})
		q := c.boundQueue(x, "")
		c.refused(c.tryPublish(x, "", text("a")), 403, "cannot publish to internal "+exchangeRef(x))
		c.bindExchange(x, front, "")
		c.publish(front, "", text("b"))
		c.drain(q, "b")
	})
}

func TestExchangeDelete(t *testing.T) {
	s := newSuite(t)
	s.run("a missing exchange", func(c *client) { c.ok(c.ExchangeDelete(c.name(), true, false)) })
	s.run("a publisher finds it gone", func(c *client) {
		x := c.exchange("fanout")
		c.publish(x, "", text("a"))
		c.ok(c.connect().ExchangeDelete(x, false, false))
		c.refused(c.tryPublish(x, "", text("b")), 404, "no "+exchangeRef(x))
	})
	s.run("if-unused looks at outgoing bindings", func(c *client) {
		source, x := c.exchange("fanout"), c.exchange("fanout")
		c.bindExchange(x, source, "")
		c.refused(c.ExchangeDelete(source, true, false), 406, exchangeRef(source)+" in use")
		c.ok(c.ExchangeDelete(x, true, false))
		c.ok(c.ExchangeDelete(source, true, false))
	})
	s.run("bindings on both sides go with it", func(c *client) {
		source, x := c.exchange("fanout"), c.exchange("fanout")
		c.bindExchange(x, source, "")
		q := c.boundQueue(x, "")
		c.ok(c.ExchangeDelete(x, false, false))
		c.ok(c.tryExchange(x, "fanout", flags{}, nil))
		c.equal("routable from it", c.routable(x, ""), false)
		c.bind(q, x, "")
		c.equal("routable to it", c.routable(source, ""), false)
	})
	s.run("auto-delete follows the last binding", func(c *client) {
		x := c.exchangeWith("direct", flags{autoDelete: true})
		first, last := c.boundQueue(x, "a"), c.boundQueue(x, "b")
		c.deleteQueue(first)
		c.ok(c.tryInspectExchange(x))
		c.ok(c.QueueUnbind(last, "b", x, nil))
		c.refused(c.tryInspectExchange(x), 404, "no "+exchangeRef(x))
	})
	s.run("auto-delete cascades to sources", func(c *client) {
		source, x := c.exchangeWith("fanout", flags{autoDelete: true}), c.exchangeWith("fanout", flags{autoDelete: true})
		c.bindExchange(x, source, "")
		c.deleteQueue(c.boundQueue(x, ""))
		c.refused(c.tryInspectExchange(x), 404, "no "+exchangeRef(x))
		c.refused(c.tryInspectExchange(source), 404, "no "+exchangeRef(source))
	})
	s.run("auto-delete ignores incoming bindings", func(c *client) {
		source, x := c.exchange("fanout"), c.exchangeWith("fanout", flags{autoDelete: true})
		c.bindExchange(x, source, "")
		c.ok(c.ExchangeUnbind(x, "", source, false, nil))
		c.ok(c.tryInspectExchange(x))
	})
}

func TestBindings(t *testing.T) {
	s := newSuite(t)
	s.run("a missing source is reported before a missing destination", func(c *client) {
		source, destination := c.name(), c.name()
		c.refused(c.QueueBind(destination, "", source, false, nil), 404, "no "+exchangeRef(source))
		c.refused(c.ExchangeBind(destination, "", source, false, nil), 404, "no "+exchangeRef(source))
		c.refused(c.ExchangeBind(destination, "", "amq.direct", false, nil), 404, "no "+exchangeRef(destination))
	})
	s.run("removing what is not there succeeds", func(c *client) {
		c.ok(c.QueueUnbind(c.queue(), "k", c.exchange("direct"), nil))
		c.ok(c.QueueUnbind(c.name(), "k", c.name(), nil))
		c.ok(c.ExchangeUnbind(c.name(), "k", c.name(), false, nil))
	})
	s.run("binding twice makes one binding", func(c *client) {
		x := c.exchange("direct")
		q := c.boundQueue(x, "k")
		c.bind(q, x, "k")
		c.ok(c.QueueUnbind(q, "k", x, nil))
		c.equal("routable", c.routable(x, "k"), false)
	})
	for _, kind := range []string{"direct", "fanout", "topic"} {
		s.run("arguments tell "+kind+" bindings apart", func(c *client) {
			x, args := c.exchange(kind), table{"a": 1, "b": 2, "c": 3, "d": 4}
			q := c.boundQueue(x, "k")
			c.bind(q, x, "k", args)
			c.ok(c.QueueUnbind(q, "k", x, nil))
			c.equal("routable with one left", c.routable(x, "k"), true)
			c.ok(c.QueueUnbind(q, "k", x, args))
			c.equal("routable with none left", c.routable(x, "k"), false)
		})
	}
	s.run("a publisher on another connection sees each change at once", func(c *client) {
		x, q, publisher := c.exchange("topic"), c.queue(), c.connect()
		for range 10 {
			c.bind(q, x, "a.*")
			c.equal("routable once bound", publisher.routable(x, "a.b"), true)
			c.ok(c.QueueUnbind(q, "a.*", x, nil))
			c.equal("routable once unbound", publisher.routable(x, "a.b"), false)
		}
	})
}
