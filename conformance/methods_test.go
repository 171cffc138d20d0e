package conformance

import (
	"slices"
	"testing"

	"github.com/warrenmq/warren/frame"
)

func TestPipelining(t *testing.T) {
	s := newSuite(t)
	s.runUnconnected("no-wait methods get no reply and apply in order", func(sc *scenario) {
		w, source, x, q := sc.wire(), sc.name(), sc.name(), sc.name()
		publish := func(body string) []byte {
			return message(&frame.BasicPublish{Exchange: source}, frame.Properties(frame.NoProperties), body)
		}
		w.write(slices.Concat(
			methods(1,
				&frame.ExchangeDeclare{Exchange: source, Type: "fanout", NoWait: true},
				&frame.ExchangeDeclare{Exchange: x, Type: "fanout", NoWait: true},
				&frame.QueueDeclare{Queue: q, NoWait: true},
				&frame.ExchangeBind{Destination: x, Source: source, NoWait: true},
				&frame.QueueBind{Queue: q, Exchange: x, NoWait: true}),
			publish("purged"),
			methods(1, &frame.QueuePurge{Queue: q, NoWait: true}),
			publish("kept"),
			methods(1, &frame.ExchangeUnbind{Destination: x, Source: source, NoWait: true}),
			publish("unroutable"),
		))
		w.equal("body", w.get(q).body, "kept")
		call[*frame.BasicGetEmpty](w, &frame.BasicGet{Queue: q})
		w.send(1,
			&frame.BasicConsume{Queue: q, ConsumerTag: "t", NoWait: true},
			&frame.BasicCancel{ConsumerTag: "t", NoWait: true},
			&frame.QueueDelete{Queue: q, NoWait: true},
			&frame.ExchangeDelete{Exchange: x, NoWait: true},
			&frame.ConfirmSelect{NoWait: true},
			&frame.BasicGet{Queue: q})
		w.channelRefused(404, "no "+queueRef(q), frame.IDBasicGet)
	})
	s.run("a no-wait consumer gets deliveries", func(c *client) {
		q := c.queue()
		c.send(q, "a")
		got := call[*frame.BasicDeliver](c.wire(), &frame.BasicConsume{Queue: q, ConsumerTag: "t", NoWait: true})
		c.equal("deliver", *got, frame.BasicDeliver{ConsumerTag: "t", DeliveryTag: 1, RoutingKey: q})
	})
	s.runUnconnected("replies come in the order of their requests", func(sc *scenario) {
		w := sc.wire()
		var queues []string
		for range 12 {
			q := sc.name()
			queues = append(queues, q)
			w.write(slices.Concat(methods(1, &frame.QueueDeclare{Queue: q}), plainMessage(q, "a"),
				methods(1, &frame.BasicQos{}, &frame.QueueDelete{Queue: q})))
		}
		for _, q := range queues {
			w.equal("declared", expect[*frame.QueueDeclareOk](w, 1).Queue, q)
			expect[*frame.BasicQosOk](w, 1)
			w.equal("deleted messages", expect[*frame.QueueDeleteOk](w, 1).Messages, uint32(1))
		}
	})
}

func TestLegacyMethods(t *testing.T) {
	s := newSuite(t)
	s.runUnconnected("access.request", func(sc *scenario) {
		call[*frame.AccessRequestOk](sc.wire(), &frame.AccessRequest{Realm: "/data"})
	})
	s.runUnconnected("resuming the flow", func(sc *scenario) {
		sc.equal("active", call[*frame.ChannelFlowOk](sc.wire(), &frame.ChannelFlow{Active: true}).Active, true)
	})
	s.run("recover-async", func(c *client) {
		q, w := c.queue(), c.wire()
		c.send(q, "a")
		call[*frame.BasicGetOk](w, &frame.BasicGet{Queue: q})
		w.content()
		w.send(1, &frame.BasicRecoverAsync{Requeue: true})
		c.drain(q, "a*")
		w.quiet()
	})
	s.run("no-local is ignored", func(c *client) {
		q, w := c.queue(), c.wire()
		call[*frame.BasicConsumeOk](w, &frame.BasicConsume{Queue: q, NoLocal: true})
		w.write(plainMessage(q, "a"))
		expect[*frame.BasicDeliver](w, 1)
	})
}

// Spring AMQP tells errors apart by the method that the close names.
func TestFailedMethod(t *testing.T) {
	s := newSuite(t)
	for name, c := range map[string]struct {
		method frame.Method
		code   frame.ReplyCode
		detail string
	}{
		"queue.declare":    {&frame.QueueDeclare{Queue: "missing", Passive: true}, 404, "no " + queueRef("missing")},
		"queue.bind":       {&frame.QueueBind{Queue: "missing", Exchange: "amq.direct"}, 404, "no " + queueRef("missing")},
		"queue.purge":      {&frame.QueuePurge{Queue: "missing"}, 404, "no " + queueRef("missing")},
		"basic.consume":    {&frame.BasicConsume{Queue: "missing"}, 404, "no " + queueRef("missing")},
		"no-wait consume":  {&frame.BasicConsume{Queue: "missing", NoWait: true}, 404, "no " + queueRef("missing")},
		"exchange.declare": {&frame.ExchangeDeclare{Exchange: "missing", Passive: true}, 404, "no " + exchangeRef("missing")},
		"basic.ack":        {&frame.BasicAck{DeliveryTag: 7}, 406, "unknown delivery tag 7"},
		"basic.nack":       {&frame.BasicNack{DeliveryTag: 7}, 406, "unknown delivery tag 7"},
		"basic.reject":     {&frame.BasicReject{DeliveryTag: 7}, 406, "unknown delivery tag 7"},
		"tx.commit":        {&frame.TxCommit{}, 406, "channel is not transactional"},
		"tx.rollback":      {&frame.TxRollback{}, 406, "channel is not transactional"},
	} {
		s.runUnconnected(name, func(sc *scenario) {
			w := sc.wire()
			w.send(1, c.method)
			w.channelRefused(c.code, c.detail, frame.ID(c.method))
		})
	}
	s.runUnconnected("basic.publish", func(sc *scenario) {
		w := sc.wire()
		w.write(message(&frame.BasicPublish{Exchange: "missing"}, frame.Properties(frame.NoProperties), "a"))
		w.channelRefused(404, "no "+exchangeRef("missing"), frame.IDBasicPublish)
	})
}
