package differential

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warrenmq/warren/frame"
)

// outcome is all that clients can see of one operation, in normal form.
type outcome struct {
	events  []command
	tallies []tally
}

func (o outcome) eventLines() []string {
	lines := make([]string, 0, len(o.events)+len(o.tallies))
	for _, event := range o.events {
		lines = append(lines, event.String())
	}
	return lines
}

func (o outcome) lines() []string {
	lines := o.eventLines()
	for _, t := range o.tallies {
		lines = append(lines, t.String())
	}
	return lines
}

func (t tally) String() string {
	if t.refusal != 0 {
		return readable(fmt.Sprintf("queue %v: %v", t.queue, t.refusal))
	}
	return readable(fmt.Sprintf("queue %v: %d ready, %d consumers", t.queue, t.ready, t.consumers))
}

// consumerOf returns the tag of the consumer that a method from the broker concerns, if any.
func consumerOf(m frame.Method) string {
	switch m := m.(type) {
	case *frame.BasicConsumeOk:
		return m.ConsumerTag
	case *frame.BasicDeliver:
		return m.ConsumerTag
	case *frame.BasicCancel:
		return m.ConsumerTag
	case *frame.BasicCancelOk:
		return m.ConsumerTag
	}
	return ""
}

// tagMap leads from the delivery tags in outcomes to the ones that the broker gave.
type tagMap map[deliveryID]uint64

type deliveryID struct {
	address
	tag uint64
}

// renumber groups one operation's events by channel and consumer, each group in its own order,
// and deals each channel's delivery tags out again in that order.
func (tags tagMap) renumber(arrived []command) []command {
	unused := map[address][]uint64{}
	for _, event := range arrived {
		if deliver, ok := event.method.(*frame.BasicDeliver); ok {
			unused[event.address] = append(unused[event.address], deliver.DeliveryTag)
		}
	}
	events := slices.SortedStableFunc(slices.Values(arrived), func(a, b command) int {
		return cmp.Or(
			cmp.Compare(a.connection, b.connection),
			cmp.Compare(a.channel, b.channel),
			cmp.Compare(consumerOf(a.method), consumerOf(b.method)))
	})
	for i, event := range events {
		switch m := event.method.(type) {
		case *frame.BasicDeliver:
			renumbered := *m
			renumbered.DeliveryTag, unused[event.address] = unused[event.address][0], unused[event.address][1:]
			tags[deliveryID{event.address, renumbered.DeliveryTag}] = m.DeliveryTag
			events[i].method = &renumbered
		case *frame.BasicGetOk:
			delete(tags, deliveryID{event.address, m.DeliveryTag}) // left from before the channel reopened
		case *frame.BasicAck:
			events[i].method = &frame.BasicAck{DeliveryTag: m.DeliveryTag}
		case *frame.BasicNack:
			events[i].method = &frame.BasicNack{DeliveryTag: m.DeliveryTag}
		}
	}
	return events
}

// toWire returns an operation with the broker's own delivery tag.
func (tags tagMap) toWire(operation command) command {
	wire := func(tag uint64) uint64 { return cmp.Or(tags[deliveryID{operation.address, tag}], tag) }
	switch m := operation.method.(type) {
	case *frame.BasicAck:
		operation.method = &frame.BasicAck{DeliveryTag: wire(m.DeliveryTag), Multiple: m.Multiple}
	case *frame.BasicNack:
		operation.method = &frame.BasicNack{DeliveryTag: wire(m.DeliveryTag), Multiple: m.Multiple, Requeue: m.Requeue}
	case *frame.BasicReject:
		operation.method = &frame.BasicReject{DeliveryTag: wire(m.DeliveryTag), Requeue: m.Requeue}
	}
	return operation
}
