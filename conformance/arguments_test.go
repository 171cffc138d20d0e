package conformance

import (
	"fmt"
	"testing"
)

const tenYearsMs = int64(315_360_000_000)

func TestValidArguments(t *testing.T) {
	s := newSuite(t)
	for arg, values := range map[string][]any{
		"x-message-ttl":            {0, int8(1), uint8(1), int16(1), uint16(1), uint32(1), tenYearsMs},
		"x-expires":                {hourMs, tenYearsMs},
		"x-max-length":             {0, int64(1) << 40},
		"x-max-length-bytes":       {0, int64(1) << 40},
		"x-max-priority":           {0, 10},
		"x-overflow":               {"drop-head", "reject-publish", "reject-publish-dlx"},
		"x-dead-letter-exchange":   {"", "missing"},
		"x-single-active-consumer": {true, false},
		"x-queue-mode":             {"default", "lazy"},
		"x-queue-version":          {1, 2},
		"x-queue-leader-locator":   {"client-local", "balanced", "random", "least-leaders", "min-masters"},
		"x-queue-master-locator":   {"client-local", "min-masters", "random", "anything", 7},
		"x-queue-type":             {"classic"},
		"x-ha-policy":              {"all", 7},
		"x-ha-nodes":               {[]any{"a", "b"}},
		"x-consumer-timeout":       {hourMs, "text"},
		"x-unknown":                {nil, table{"k": 1}},
	} {
		s.run(arg, func(c *client) {
			for _, value := range values {
				args := table{arg: value}
				c.ok(c.tryQueue(c.queue(args), args))
			}
		})
	}
	s.run("all that a quorum queue takes", func(c *client) {
		args := merge(quorum(), deadLettersTo("missing"), table{
			"x-dead-letter-strategy": "at-most-once", "x-expires": hourMs, "x-message-ttl": hourMs,
			"x-max-length": 1, "x-max-length-bytes": 1, "x-max-in-memory-length": 1, "x-max-in-memory-bytes": 1,
			"x-overflow": "reject-publish", "x-single-active-consumer": true, "x-delivery-limit": 1,
			"x-quorum-initial-group-size": 3, "x-queue-leader-locator": "balanced", "x-ha-policy": "all",
		})
		c.ok(c.tryQueue(c.queue(args), args))
	})
}

func TestInvalidArguments(t *testing.T) {
	s := newSuite(t)
	for _, bad := range []struct {
		kind   table
		arg    string
		value  any
		reason string
	}{
		{nil, "x-message-ttl", -1, "{value_negative,-1}"},
		{nil, "x-message-ttl", tenYearsMs + 1, "{value_too_large,315360000001}"},
		{nil, "x-message-ttl", "1000", `"expected integer, got longstr"`},
		{nil, "x-message-ttl", 1.5, `"expected integer, got double"`},
		{nil, "x-message-ttl", true, `"expected integer, got bool"`},
		{nil, "x-message-ttl", nil, `"expected integer, got void"`},
		{nil, "x-expires", 0, "{value_zero,0}"},
		{nil, "x-expires", -1, "{value_negative,-1}"},
		{nil, "x-expires", tenYearsMs + 1, "{value_too_large,315360000001}"},
		{nil, "x-max-length", -1, "{value_negative,-1}"},
		{nil, "x-max-length", "1", `"expected integer, got longstr"`},
		{nil, "x-max-length-bytes", -1, "{value_negative,-1}"},
		{nil, "x-max-priority", -1, "{value_negative,-1}"},
		{nil, "x-max-priority", 256, "{max_value_exceeded,256}"},
		{nil, "x-overflow", "other", "invalid_overflow"},
		{nil, "x-overflow", 1, "{unacceptable_type,signedint}"},
		{nil, "x-dead-letter-routing-key", "k", "routing_key_but_no_dlx_defined"},
		{nil, "x-dead-letter-routing-key", 1, "{unacceptable_type,signedint}"},
		{nil, "x-single-active-consumer", "true", "{unacceptable_type,longstr}"},
		{nil, "x-queue-mode", "other", `"unsupported queue mode 'other'"`},
		{nil, "x-queue-version", 3, `"unsupported queue version '3'"`},
		{nil, "x-queue-leader-locator", "other", "invalid_queue_locator_arg"},
		{nil, "x-queue-type", "other", `"unsupported queue type 'other'"`},
		{nil, "x-queue-type", 1, "{unacceptable_type,signedint}"},
		{quorum(), "x-dead-letter-strategy", "other", "invalid_dlx_strategy"},
		{quorum(), "x-quorum-initial-group-size", 0, "{value_zero,0}"},
		{quorum(), "x-max-in-memory-length", -1, "{value_negative,-1}"},
	} {
		s.run(fmt.Sprint(bad.arg, "=", bad.value), func(c *client) {
			q := c.name()
			c.refused(c.tryQueue(q, merge(bad.kind, table{bad.arg: bad.value})),
				406, fmt.Sprintf("invalid arg '%s' for %s: %s", bad.arg, queueRef(q), bad.reason))
			c.equal("declared all the same", c.routable("", q), false)
		})
	}
	s.run("x-dead-letter-exchange=1", func(c *client) {
		q := c.name()
		c.refused(c.tryQueue(q, table{"x-dead-letter-exchange": 1}),
			406, "invalid type 'signedint' for arg 'x-dead-letter-exchange' in "+queueRef(q))
	})
	streamOnly := table{"x-max-age": "1D", "x-initial-cluster-size": 1, "x-stream-max-segment-size-bytes": 1}
	for kind, foreign := range map[string]table{
		"classic": {"x-dead-letter-strategy": "at-most-once", "x-max-in-memory-length": 1, "x-quorum-initial-group-size": 1},
		"quorum":  {"x-max-priority": 1, "x-queue-mode": "lazy", "x-queue-version": 2, "x-queue-master-locator": "random"},
	} {
		s.run("arguments foreign to a "+kind+" queue", func(c *client) {
			q := c.name()
			for arg, value := range merge(foreign, streamOnly) {
				c.refused(c.tryQueue(q, table{"x-queue-type": kind, arg: value}),
					406, fmt.Sprintf("invalid arg '%s' for %s of queue type rabbit_%s_queue", arg, queueRef(q), kind))
			}
		})
	}
	s.run("stream", func(c *client) {
		c.warrenOnly("it has no streams")
		c.refused(c.tryDeclare(c.name(), flags{durable: true}, table{"x-queue-type": "stream"}), 406, "…stream…")
	})
}

func TestArgumentEquivalence(t *testing.T) {
	s := newSuite(t)
	for _, e := range []struct {
		base           table
		arg, fieldType string
		value, other   any
	}{
		{nil, "x-message-ttl", "signedint", 1000, 2000},
		{nil, "x-expires", "long", tenYearsMs, hourMs},
		{nil, "x-max-length", "short", int16(1), 2},
		{nil, "x-max-length-bytes", "signedint", 1, 2},
		{nil, "x-max-priority", "signedint", 0, 1},
		{nil, "x-overflow", "longstr", "drop-head", "reject-publish"},
		{nil, "x-dead-letter-exchange", "longstr", "", "x"},
		{table{"x-dead-letter-exchange": ""}, "x-dead-letter-routing-key", "longstr", "a", "b"},
		{nil, "x-single-active-consumer", "bool", false, true},
		{nil, "x-queue-mode", "longstr", "default", "lazy"},
		{nil, "x-queue-version", "signedint", 2, 1},
		{nil, "x-queue-leader-locator", "longstr", "balanced", "random"},
		{nil, "x-queue-master-locator", "longstr", "min-masters", "random"},
		{quorum(), "x-delivery-limit", "signedint", 20, 5},
		{quorum(), "x-dead-letter-strategy", "longstr", "at-most-once", "at-least-once"},
		{quorum(), "x-quorum-initial-group-size", "signedint", 1, 3},
	} {
		s.run(e.arg, func(c *client) {
			args := merge(e.base, table{e.arg: e.value})
			with, without := c.queue(args), c.queue(e.base)
			typed := fmt.Sprintf("the value '%v' of type '%s'", e.value, e.fieldType)
			c.refused(c.tryQueue(with, e.base), 406, inequivalent(e.arg, queueRef(with), "none", typed))
			c.refused(c.tryQueue(without, args), 406, inequivalent(e.arg, queueRef(without), typed, "none"))
			c.refused(c.tryQueue(with, merge(e.base, table{e.arg: e.other})),
				406, inequivalent(e.arg, queueRef(with), fmt.Sprintf("'%v'", e.other), fmt.Sprintf("'%v'", e.value)))
		})
	}
	s.run("integers compare by value", func(c *client) {
		q := c.queue(table{"x-max-length": 5})
		for _, five := range []any{int8(5), uint8(5), int16(5), uint16(5), uint32(5), int64(5)} {
			c.ok(c.tryQueue(q, table{"x-max-length": five}))
		}
	})
	s.run("comparison comes before validation", func(c *client) {
		q := c.queue(table{"x-message-ttl": 5})
		c.refused(c.tryQueue(q, table{"x-message-ttl": "5"}), 406, inequivalent("x-message-ttl", queueRef(q), "'5'", "'5'"))
	})
	s.run("no type means classic", func(c *client) {
		classic := table{"x-queue-type": "classic"}
		c.ok(c.tryQueue(c.queue(), classic))
		c.ok(c.tryQueue(c.queue(classic), nil))
		q := c.queue(quorum())
		c.refused(c.tryDeclare(q, flags{durable: true}, nil), 406, inequivalent("x-queue-type", queueRef(q), "'classic'", "'quorum'"))
		q = c.queueWith(flags{durable: true})
		c.refused(c.tryQueue(q, quorum()), 406, inequivalent("x-queue-type", queueRef(q), "'quorum'", "'classic'"))
	})
	s.run("other arguments are not compared", func(c *client) {
		q := c.queue(table{"x-ha-policy": "all", "x-consumer-timeout": hourMs, "unknown": 1})
		c.ok(c.tryQueue(q, table{"x-ha-policy": "nodes", "x-ha-nodes": []any{"a"}}))
	})
}
