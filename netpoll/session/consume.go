package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

const maxConsumers = 100_000 // on one channel

// consumer is a channel's end of a subscription.
type consumer struct {
	*shard.Consumer
	channel   *channel
	tag       string
	queue     *topology.Queue
	arguments frame.Table

	noWait     bool
	started    bool // consume-ok is out
	cancelling bool
	wake       func(*shard.Shard)
}

func (ch *channel) basicConsume(m *frame.BasicConsume) *frame.Error {
	if ch.consumers[m.ConsumerTag] != nil {
		return frame.Errorf(frame.NotAllowed, "attempt to reuse consumer tag '%s'", m.ConsumerTag)
	}
	if len(ch.consumers) >= maxConsumers {
		return frame.Errorf(frame.NotAllowed, "reached maximum (%d) of consumers per channel", maxConsumers)
	}
	if err := ch.session.checkParts(); err != nil {
		return err
	}
	find := ch.findQueue
	if m.Queue == topology.ReplyTo {
		find = func(string) (*topology.Queue, *frame.Error) { return ch.createReplyQueue(m) }
	}
	definition, err := find(m.Queue)
	if err != nil {
		return err
	}
	settings, err := ch.consumerSettings(m, definition)
	if err != nil {
		if definition.Reply { // it was made for this consumer
			ch.session.discard(definition)
		}
		return err
	}
	c := &consumer{channel: ch, tag: m.ConsumerTag, queue: definition, arguments: m.Arguments, noWait: m.NoWait}
	if c.tag == "" {
		c.tag = randomName("amq.ctag-")
	}
	c.Consumer = ch.session.host.shard.NewConsumer(definition.Shard, settings, c)
	ch.prioritized = ch.prioritized || settings.Priority != 0
	ch.session.limitCredit()
	c.wake = func(*shard.Shard) { c.Wake() }
	ch.ask(m, definition, func(_ *shard.Shard, q *queue.Queue) *frame.Error { return q.Subscribe(&c.Consumer.Consumer) }, c.start)
	return nil
}

func (ch *channel) consumerSettings(m *frame.BasicConsume, q *topology.Queue) (queue.Consumer, *frame.Error) {
	const argPriority, argStreamOffset = "x-priority", "x-stream-offset"
	settings := queue.Consumer{Prefetch: ch.prefetch, AutoAck: m.NoAck, Exclusive: m.Exclusive, CreditLimit: ch.session.creditLimit}
	if priority := m.Arguments.Get(argPriority); priority.Present() {
		var ok bool
		if settings.Priority, ok = priority.Int(); !ok {
			return settings, q.Resource().InvalidArgument(argPriority, topology.NotAnInteger(priority))
		}
	}
	switch {
	case m.Arguments.Get(argStreamOffset).Present():
		return settings, q.Resource().ForeignArgument(argStreamOffset, q.Type)
	case q.Type == topology.Quorum && ch.limiter.Limit() > 0:
		return settings, frame.Errorf(frame.NotImplemented, "%s does not support global qos", q.Resource())
	case q.Type == topology.Classic && !q.Reply:
		settings.Limiter = &ch.limiter
	}
	return settings, nil
}

// start answers the consume, at its landing or at its first delivery, whichever comes first.
func (c *consumer) start() {
	if c.started {
		return
	}
	ch := c.channel
	if c.started = true; ch.consumers == nil {
		ch.consumers = make(map[string]*consumer)
	}
	ch.session.parts += c.parts()
	if ch.consumers[c.tag] = c; c.queue.Reply {
		ch.replyTo = c
	}
	ch.replyUnless(c.noWait, &frame.BasicConsumeOk{ConsumerTag: c.tag})
}

func (c *consumer) forget() {
	ch := c.channel
	if ch.consumers[c.tag] == c {
		delete(ch.consumers, c.tag)
		ch.session.parts -= c.parts()
	}
	if ch.replyTo == c {
		ch.replyTo = nil
	}
	// Waking one that has gone does no harm, so they are weeded out only once they are the majority.
	if ch.starved.Len() > 2*len(ch.consumers) {
		ch.starved.Keep(func(other **consumer) bool { return ch.consumers[(*other).tag] == *other })
	}
}

func (ch *channel) basicCancel(m *frame.BasicCancel) {
	s, c, ok := ch.session, ch.consumers[m.ConsumerTag], &frame.BasicCancelOk{ConsumerTag: m.ConsumerTag}
	if c == nil {
		ch.replyUnless(m.NoWait, ok)
		return
	}
	c.cancelling = true
	s.sender.Call(c.queue.Shard, func(*shard.Shard) { c.Cancel() })
	ch.await(func() {
		s.deliverNow(func(other *consumer) bool { return other == c })
		c.forget()
		ch.replyUnless(m.NoWait, ok)
	})
}

// queueDeleted tells the client, if it has asked to be told, that the consumer has ended.
func (c *consumer) queueDeleted() {
	c.forget()
	if !c.cancelling && c.channel.session.can(capabilityCancelNotify) {
		c.channel.reply(&frame.BasicCancel{ConsumerTag: c.tag, NoWait: true})
	}
}

func (ch *channel) basicQos(m *frame.BasicQos) *frame.Error {
	if m.PrefetchSize != 0 {
		return frame.Errorf(frame.NotImplemented, "prefetch_size!=0 (%d)", m.PrefetchSize)
	}
	if m.Global {
		ch.limiter.SetLimit(int(m.PrefetchCount))
	} else {
		// As in RabbitMQ, this also lifts a channel-wide limit.
		ch.prefetch = int(m.PrefetchCount)
		ch.limiter.SetLimit(0)
	}
	ch.reply(&frame.BasicQosOk{})
	ch.wakeStarved()
	return nil
}

// wakeStarved offers the room under the channel-wide limit to those that have waited longest.
// They may have nothing to use it for, so the next ones are tried once the offer has landed.
func (ch *channel) wakeStarved() {
	if ch.starved.Len() == 0 || ch.waking {
		return
	}
	woken := ch.limiter.Room(ch.starved.Len())
	for range woken {
		c := ch.nextStarved()
		ch.session.sender.Call(c.queue.Shard, c.wake)
	}
	if ch.waking = woken > 0 && ch.starved.Len() > 0; ch.waking {
		if ch.wakeMore == nil {
			ch.wakeMore = func() {
				ch.waking = false
				ch.wakeStarved()
			}
		}
		ch.session.after(ch.wakeMore)
	}
}

// nextStarved takes the consumer that has waited longest, or in its place one of higher priority on its queue.
func (ch *channel) nextStarved() *consumer {
	next := ch.starved.Pop()
	for i := 0; ch.prioritized && i < ch.starved.Len(); i++ {
		if other := ch.starved.At(i); (*other).queue == next.queue && (*other).Priority > next.Priority {
			next, *other = *other, next
		}
	}
	return next
}
