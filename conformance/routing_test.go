package conformance

import (
	"fmt"
	"strings"
	"testing"
)

func TestRouting(t *testing.T) {
	s := newSuite(t)
	s.run("direct", func(c *client) {
		x := c.exchange("direct")
		first, second, literal := c.boundQueue(x, "a"), c.boundQueue(x, "a"), c.boundQueue(x, "#")
		for _, key := range []string{"a", "A", "#", "b"} {
			c.publish(x, key, text(key))
		}
		c.drain(first, "a")
		c.drain(second, "a")
		c.drain(literal, "#")
	})
	s.run("fanout", func(c *client) {
		x := c.exchange("fanout")
		var queues []string
		for i := range 8 {
			queues = append(queues, c.boundQueue(x, fmt.Sprint(i)))
		}
		c.publish(x, "any", text("a"))
		for _, q := range queues {
			c.drain(q, "a")
		}
	})
	s.run("exchange to exchange", func(c *client) {
		source, x := c.exchange("topic"), c.exchange("direct")
		c.bindExchange(x, source, "a.*")
		q := c.boundQueue(x, "a.b")
		c.publish(source, "a.b", text("a"))
		c.publish(source, "a.c", text("b"))
		c.ok(c.ExchangeUnbind(x, "a.*", source, false, nil))
		c.publish(source, "a.b", text("c"))
		d := c.drain(q, "a")[0]
		c.equal("exchange and key", []string{d.Exchange, d.RoutingKey}, []string{source, "a.b"})
	})
	s.run("one copy whatever the bindings, paths and cycles", func(c *client) {
		x, other := c.exchange("topic"), c.exchange("fanout")
		q := c.boundQueue(x, "#")
		c.bind(q, x, "*")
		c.bind(q, other, "")
		c.bindExchange(other, x, "#")
		c.bindExchange(x, other, "")
		c.bindExchange(x, x, "#")
		c.publish(x, "k", withHeaders("a", table{"CC": []any{"k", "l"}}))
		c.drain(q, "a")
	})
}

func TestTopicExchange(t *testing.T) {
	s := newSuite(t)
	for pattern, keys := range map[string]struct{ hits, misses []string }{
		"":        {[]string{""}, []string{"a", "."}},
		"#":       {[]string{"", "a", "a.b.c", "."}, nil},
		"*":       {[]string{"a", "#"}, []string{"", "a.b", "."}},
		"*.*":     {[]string{"a.b", ".", "a."}, []string{"a", "a.b.c"}},
		"a.b":     {[]string{"a.b"}, []string{"a", "a.b.c", "a.B", "a.*"}},
		"a.*.c":   {[]string{"a.b.c", "a..c"}, []string{"a.c", "a.b.b.c"}},
		"a.#":     {[]string{"a", "a.", "a.b.c"}, []string{"ab", "b.a"}},
		"#.c":     {[]string{"c", "a.b.c", "c.c"}, []string{"c.a"}},
		"a.#.c":   {[]string{"a.c", "a.b.b.c", "a.c.c"}, []string{"a", "a.c.b"}},
		"#.b.#":   {[]string{"b", "a.b", "a.b.c"}, []string{"a.c"}},
		"#.#":     {[]string{"", "a", "a.b.c"}, nil},
		"#.*":     {[]string{"a", "a.b"}, []string{""}},
		"*.#.*":   {[]string{"a.b", "a.b.c.d"}, []string{"a"}},
		"a*.b#.c": {[]string{"a*.b#.c"}, []string{"ax.bx.c", "a.b.c"}},
	} {
		s.run(fmt.Sprintf("pattern %q", pattern), func(c *client) {
			x := c.exchange("topic")
			c.boundQueue(x, pattern)
			for _, key := range keys.hits {
				c.equal("matches "+key, c.routable(x, key), true)
			}
			for _, key := range keys.misses {
				c.equal("matches "+key, c.routable(x, key), false)
			}
		})
	}
	s.run("a key of many words", func(c *client) {
		x := c.exchange("topic")
		c.boundQueue(x, strings.Repeat("*.", 27)+"1.#")
		c.equal("matches", c.routable(x, strings.Repeat("0.", 27)+"1.a.b"), true)
		c.equal("matches", c.routable(x, strings.Repeat("1.", 27)+"0.a.b"), false)
	})
}

func TestHeadersExchange(t *testing.T) {
	s := newSuite(t)
	for name, h := range map[string]struct {
		binding      table
		hits, misses []table
	}{
		"all is the default":   {table{"a": 1, "b": "x"}, []table{{"a": 1, "b": "x", "c": 3}}, []table{nil, {"a": 1}, {"a": 1, "b": "y"}}},
		"any":                  {table{"x-match": "any", "a": 1, "b": 2}, []table{{"a": 1}, {"a": 0, "b": 2}}, []table{nil, {"a": 2}}},
		"all of nothing":       {table{"x-match": "all"}, []table{nil, {"a": 1}}, nil},
		"any of nothing":       {table{"x-match": "any"}, nil, []table{nil, {"a": 1}}},
		"all skips x- keys":    {table{"a": 1, "x-b": 2}, []table{{"a": 1}, {"a": 1, "x-b": 3}}, []table{{"x-b": 2}}},
		"any skips x- keys":    {table{"x-match": "any", "a": 1, "x-b": 2}, []table{{"a": 1}}, []table{{"x-b": 2}}},
		"all-with-x":           {table{"x-match": "all-with-x", "a": 1, "x-b": 2}, []table{{"a": 1, "x-b": 2}}, []table{{"a": 1}}},
		"any-with-x":           {table{"x-match": "any-with-x", "a": 1, "x-b": 2}, []table{{"x-b": 2}}, []table{{"x-b": 3}}},
		"integers of any size": {table{"a": int8(1)}, []table{{"a": int64(1)}, {"a": uint16(1)}}, []table{{"a": "1"}, {"a": true}}},
		"void tests presence":  {table{"a": nil}, []table{{"a": 1}, {"a": "x"}}, []table{{"b": 1}}},
	} {
		s.run(name, func(c *client) {
			x := c.exchange("headers")
			q := c.boundQueue(x, "ignored", h.binding)
			for _, headers := range h.misses {
				c.publish(x, "", withHeaders("miss", headers))
			}
			for _, headers := range h.hits {
				c.publish(x, "", withHeaders("hit", headers))
			}
			c.drain(q, strings.Repeat("hit ", len(h.hits)))
		})
	}
	s.run("bad x-match", func(c *client) {
		x, q := c.exchange("headers"), c.queue()
		c.refused(c.QueueBind(q, "", x, false, table{"x-match": "some"}),
			406, `Invalid x-match field value <<"some">>; expected all, any, all-with-x, or any-with-x`)
		c.refused(c.QueueBind(q, "", x, false, table{"x-match": 5}),
			406, "Invalid x-match field type signedint (value 5); expected longstr")
	})
}

func alternate(x string) table { return table{"alternate-exchange": x} }

func TestAlternateExchange(t *testing.T) {
	s := newSuite(t)
	s.run("a chain takes only what is unroutable", func(c *client) {
		last := c.exchange("fanout")
		middle := c.exchange("direct", alternate(last))
		first := c.exchange("direct", alternate(middle))
		queues := map[string]string{"a": c.boundQueue(first, "a"), "b": c.boundQueue(middle, "b"), "c": c.boundQueue(last, "")}
		for key := range queues {
			c.publish(first, key, text(key))
		}
		for key, q := range queues {
			c.equal("exchange", c.drain(q, key)[0].Exchange, first)
		}
	})
	s.run("a message counts as routed only if it reaches a queue", func(c *client) {
		fallback := c.name()
		x := c.exchange("direct", alternate(fallback))
		c.equal("routable while missing", c.routable(x, "k"), false)
		c.ok(c.tryExchange(fallback, "fanout", flags{}, alternate(x)))
		c.equal("routable while circular", c.routable(x, "k"), false)
		c.boundQueue(fallback, "")
		c.equal("routable once bound", c.routable(x, "k"), true)
	})
	s.run("a binding to an exchange with no queue keeps it out", func(c *client) {
		fallback := c.exchange("fanout")
		c.boundQueue(fallback, "")
		x := c.exchange("direct", alternate(fallback))
		c.bindExchange(c.exchange("fanout"), x, "k")
		c.equal("routable", c.routable(x, "k"), false)
	})
}

func TestExtraRoutingKeys(t *testing.T) {
	s := newSuite(t)
	s.run("CC and BCC add keys, and BCC is hidden", func(c *client) {
		x := c.exchange("direct")
		queues := []string{c.boundQueue(x, "to"), c.boundQueue(x, "cc"), c.boundQueue(x, "bcc")}
		c.publish(x, "to", withHeaders("a", table{"CC": []any{"cc"}, "BCC": []any{"bcc"}}))
		for _, q := range queues {
			d := c.drain(q, "a")[0]
			c.equal("key", d.RoutingKey, "to")
			c.equal("headers", d.Headers, table{"CC": []any{"cc"}})
		}
	})
	s.run("on the default exchange, skipping what is no string", func(c *client) {
		cc, bcc := c.queue(), c.queue()
		c.publish("", "nowhere", withHeaders("a", table{"CC": []any{7, cc, cc}, "BCC": []any{bcc}}))
		c.drain(cc, "a")
		c.drain(bcc, "a")
	})
	s.run("BCC is hidden in a return", func(c *client) {
		c.verdict("", "nowhere", true, withHeaders("a", table{"BCC": []any{"elsewhere"}, "k": "v"}))
		c.equal("headers", await(c.scenario, "a return", c.returns).Headers, table{"k": "v"})
	})
	for _, header := range []string{"CC", "BCC"} {
		s.run(header+" must be an array", func(c *client) {
			c.refused(c.tryPublish("", "nowhere", withHeaders("a", table{header: "k"})),
				406, `invalid message: {unacceptable_type_in_header,"`+header+`",longstr}`)
		})
	}
}
