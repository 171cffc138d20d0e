package differential

import (
	"fmt"
	"slices"

	"github.com/warrenmq/warren/frame"
)

// deadLetterChannel alone takes from dead-letter queues, and from no others, so that a
// channel's close never requeues into both queues of a lane.
const deadLetterChannel = channels

// pickSource chooses a queue for a consumer, or for a get if the tag is empty.
func (g *generator) pickSource(at address, tag string) (_ queueName, ok bool) {
	name, ok := g.pickQueue(at, at.channel == deadLetterChannel)
	if c := g.channel(at); g.isQuorum(name) {
		// When a channel closes, the order of returns across its consumers is arbitrary.
		ok = ok && !c.sharesPrefetch &&
			!slices.ContainsFunc(c.sources(), func(s source) bool { return s.queue == name && s.tag != tag })
	}
	return name, ok
}

func (g *generator) get(at address) frame.Method {
	name, ok := g.pickSource(at, "")
	if !ok {
		return nil
	}
	return &frame.BasicGet{Queue: name.String(), NoAck: g.chance(25)}
}

func (g *generator) consume(at address) frame.Method {
	g.serial++
	tag := fmt.Sprint("c", g.serial)
	name, ok := g.pickSource(at, tag)
	c := g.channel(at)
	if !ok || c.sharesPrefetch && !c.consumesOnly(name) {
		return nil
	}
	consume := &frame.BasicConsume{Queue: name.String(), ConsumerTag: tag, NoAck: g.chance(10), Exclusive: g.chance(5)}
	switch {
	case g.isQuorum(name) && g.argument(name, "x-single-active-consumer").True():
		// Each is lower than the last, so none displaces the active one.
		consume.Arguments = frame.Table{}.With("x-priority", frame.Int(int64(-g.serial)))
	case c.sharesPrefetch || g.isQuorum(name):
		// No two are equal, since whose turn it is after a wait for room is arbitrary here.
		consume.Arguments = frame.Table{}.With("x-priority", frame.Int(int64(oneOf(g, g.serial, -g.serial))))
	case g.chance(30):
		consume.Arguments = frame.Table{}.With("x-priority", frame.Int(oneOf[int64](g, -1, 0, 1, 2)))
	}
	return consume
}

func (c *channelState) consumesOnly(name queueName) bool {
	return !slices.ContainsFunc(c.consumers, func(k consumer) bool { return k.queue != name })
}

func (g *generator) cancel(at address) frame.Method {
	consumers := g.channel(at).consumers
	if len(consumers) == 0 {
		return nil
	}
	return &frame.BasicCancel{ConsumerTag: oneOf(g, consumers...).tag}
}

func (g *generator) qos(at address) frame.Method {
	qos := &frame.BasicQos{PrefetchCount: oneOf[uint16](g, 0, 1, 1, 2, 2, 3), Global: g.chance(25)}
	if c := g.channel(at); qos.Global {
		// Queues would race for the channel's room, and RabbitMQ miscounts earlier gets and uncommitted acks.
		sources := c.sources()
		isUnfit := func(s source) bool { return s.queue != sources[0].queue || s.tag == "" || g.isQuorum(s.queue) }
		if len(c.settled) > 0 || len(c.consumers) > 1 && !c.sharesPrefetch || slices.ContainsFunc(sources, isUnfit) {
			return nil
		}
	}
	return qos
}

func (g *generator) settle(at address) frame.Method {
	c := g.channel(at)
	if len(c.unacked) == 0 || c.published || len(c.settled) > 0 {
		return nil
	}
	d := oneOf(g, c.unacked...)
	tag, multiple := d.deliveryTag, !d.raced && g.chance(30)
	if multiple && g.chance(25) {
		tag = 0
	}
	covered := c.covered(tag, multiple)
	if !hasOneSourcePerQueue(covered) {
		return nil
	}
	// Under a channel's limit, the room that a message leaves races with its return.
	requeue := !c.sharesPrefetch && g.chance(45)
	switch {
	case g.chance(35), c.sharesPrefetch && g.hasLoop(), multiple && !requeue && slices.ContainsFunc(covered, g.isFromPriorityQueue):
		return &frame.BasicAck{DeliveryTag: tag, Multiple: multiple}
	case multiple || g.chance(50):
		return &frame.BasicNack{DeliveryTag: tag, Multiple: multiple, Requeue: requeue}
	}
	return &frame.BasicReject{DeliveryTag: tag, Requeue: requeue}
}

func (g *generator) isFromPriorityQueue(d delivery) bool {
	return g.argument(d.queue, "x-max-priority").Present()
}

// hasOneSourcePerQueue reports whether each queue hears of these deliveries in one piece.
// RabbitMQ tells it of each consumer's separately, and it delivers in between.
func hasOneSourcePerQueue(deliveries []delivery) bool {
	tags := map[queueName]string{}
	for _, d := range deliveries {
		if tag, seen := tags[d.queue]; seen && tag != d.tag {
			return false
		}
		tags[d.queue] = d.tag
	}
	return true
}

func (g *generator) recover(at address) frame.Method {
	if c := g.channel(at); c.transacts || c.sharesPrefetch || !hasOneSourcePerQueue(c.unacked) {
		return nil
	}
	return &frame.BasicRecover{Requeue: true}
}

func (*generator) closeChannel(address) frame.Method {
	return &frame.ChannelClose{Code: frame.ReplySuccess}
}

// closeConnection ends a connection, in good order or by a mistake that is fatal to it.
func (g *generator) closeConnection(at address) frame.Method {
	// Its channels end in any order, and race with the deletion of its exclusive queues.
	users := map[int]int{}
	for _, q := range g.queues {
		if q.declaration.Exclusive && q.declarer == at.connection {
			users[q.name.lane] = 0
		}
	}
	for i, c := range g.channels[at.connection] {
		for _, s := range c.sources() {
			if user, used := users[s.queue.lane]; used && user != i+1 {
				return nil
			}
			users[s.queue.lane] = i + 1
		}
	}
	endings := []frame.Method{
		&frame.ConnectionClose{Code: frame.ReplySuccess},
		&frame.ConnectionClose{Code: frame.ReplySuccess},
		oneOf[frame.Method](g, &frame.BasicRecover{}, &frame.BasicQos{PrefetchSize: 1}, &frame.ChannelFlow{}),
	}
	for _, k := range g.channel(at).consumers {
		endings = append(endings, &frame.BasicConsume{Queue: k.queue.String(), ConsumerTag: k.tag})
	}
	return oneOf(g, endings...)
}
