package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

const headerDeliveryCount = "x-delivery-count"

// waitingDelivery refers to messages that are still in their queue's chunks. They are copied
// only when the socket keeps up, so a consumer that has stopped reading costs little.
type waitingDelivery struct {
	*shard.Delivery
	to *consumer
}

// Receive implements shard.Receiver.
func (c *consumer) Receive(d *shard.Delivery) {
	s := c.channel.session
	s.waiting.Push(waitingDelivery{d, c})
	s.waitingCost += d.Cost
	s.sender.Affinity.Vote(c.queue.Shard)
	s.host.advancing.add(s)
}

func (s *Session) canDeliver() bool {
	return s.waiting.Len() > 0 && s.out.size() < s.allowance(deliveryBacklog) && !s.mute && !s.peerGone
}

// allowance is a limit on deliveries, of which a crowded core leaves only enough to keep them coming.
func (s *Session) allowance(usual int) int {
	if s.host.room.crowded() {
		return usual / 32
	}
	return usual
}

func (s *Session) deliver() {
	for s.canDeliver() {
		d := s.waiting.Pop()
		d.to.take(d.Delivery)
		s.out.delivered = s.out.size()
	}
	s.limitCredit()
}

// limitCredit tells the queues how much each of the session's consumers may have on its way.
func (s *Session) limitCredit() {
	limit := int32(s.allowance(queue.ConsumerCredit))
	if s.waitingCost >= s.allowance(maxWaiting) {
		limit = 0
	}
	if limit != s.creditLimit.Load() {
		s.creditLimit.Store(limit)
	}
}

// deliverNow deals with the waiting deliveries of some consumers, however full the output is.
func (s *Session) deliverNow(chosen func(*consumer) bool) {
	s.waiting.Keep(func(d *waitingDelivery) bool {
		if !chosen(d.to) {
			return true
		}
		d.to.take(d.Delivery)
		return false
	})
}

func (c *consumer) take(d *shard.Delivery) {
	ch := c.channel
	ch.session.waitingCost -= d.Cost
	defer d.Finish(ch.session.host.shard)
	if ch.state == channelClosing {
		for _, h := range d.Handouts {
			ch.unsent = append(ch.unsent, unackedRun{run: h.Run, consumer: c, queue: c.queue})
		}
		d.Unsent = true
		return
	}
	c.start()
	if len(d.Handouts) > 0 {
		ch.session.out.reserve(min(d.Cost, maxBlock) / 2)
	}
	for _, h := range d.Handouts {
		if !c.AutoAck {
			ch.track(h.Run, c, c.queue)
		}
		c.write(h)
	}
	if d.Cancelled {
		c.queueDeleted()
	} else if d.Starved {
		ch.starved.Push(c)
		ch.wakeStarved()
	}
}

func (c *consumer) write(h queue.Handout) {
	ch, out := c.channel, &c.channel.session.out
	for rest := h.Mask; rest != 0; rest &= rest - 1 {
		i := rest.First()
		m, redelivered := h.Chunk.Message(i), h.Redelivered&(1<<i) != 0
		props := m.Record.Properties()
		if redelivered {
			props = ch.session.host.withDeliveryCount(props, c.queue, h.Chunk.Returns(i))
		}
		ch.lastTag++
		b := out.reserve(inlineSize(len(m.Record) + deliveryCountSize))
		ch.writeContent(frame.AppendDeliver(b, ch.id, c.tag, ch.lastTag, redelivered, m.Record.Route()), props, m.Inline(), m.Large)
	}
}

// deliveryCountSize bounds what withDeliveryCount adds: a table's length and one field.
const deliveryCountSize = 4 + 1 + len(headerDeliveryCount) + 1 + 8

// withDeliveryCount returns the properties of a redelivery, valid until the next call.
func (h *Host) withDeliveryCount(props frame.Properties, q *topology.Queue, returns int) frame.Properties {
	if !q.Settings().CountsDeliveries() {
		return props
	}
	h.encoded = frame.Table(h.encoded[:0]).WithUint64(headerDeliveryCount, frame.KindInt64, uint64(returns))
	h.table = props.Headers().AppendMerged(h.table[:0], h.encoded)
	h.props = props.AppendWith(h.props[:0], frame.Headers, h.table)
	return h.props
}

// writeContent completes b, the output's block with a method just added and with room as by
// inlineSize. The body is inline or large.
func (ch *channel) writeContent(b []byte, props frame.Properties, inline []byte, large *message.Body) {
	s := ch.session
	if large == nil {
		s.out.buf = frame.AppendBody(frame.AppendHeader(b, ch.id, len(inline), props), ch.id, inline, s.frameMax)
		return
	}
	s.out.buf = frame.AppendHeader(b, ch.id, len(large.Bytes()), props)
	s.out.writeLarge(ch.id, large, s.frameMax)
}
