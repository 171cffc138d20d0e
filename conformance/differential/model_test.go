package differential

import (
	"slices"
	"strings"

	"github.com/warrenmq/warren/frame"
)

// model is what a client knows from its requests and their outcomes. It predicts nothing: it only
// lets the generator choose operations that mostly succeed and never race.
type model struct {
	queues    []queueState
	exchanges []*frame.ExchangeDeclare
	channels  [connections][channels]channelState
}

type queueState struct {
	name        queueName
	declarer    int
	declaration *frame.QueueDeclare
}

func (q queueState) isQuorum() bool {
	return string(q.declaration.Arguments.Get("x-queue-type").Data) == "quorum"
}

type channelState struct {
	confirms, transacts bool
	sharesPrefetch      bool
	consumers           []consumer
	unacked             []delivery
	transaction
}

// transaction is what has happened since a channel's last commit or rollback.
type transaction struct {
	published bool
	settled   []delivery
	// mayHaveLostQueue says that some queue has gone since the first publish.
	mayHaveLostQueue bool
}

// source is where a delivery came from. A get has no consumer tag.
type source struct {
	queue queueName
	tag   string
}

type consumer struct {
	source
	autoAck bool
}

type delivery struct {
	source
	deliveryTag uint64
	// raced says that the brokers may have ordered it differently among its channel's deliveries.
	raced bool
}

func (m *model) channel(at address) *channelState { return &m.channels[at.connection][at.channel-1] }

func (m *model) queue(name queueName) (_ queueState, ok bool) {
	return find(m.queues, func(q queueState) bool { return q.name == name })
}

// argument returns an argument of a queue. A missing queue has none.
func (m *model) argument(queue queueName, name string) frame.Value {
	if q, exists := m.queue(queue); exists {
		return q.declaration.Arguments.Get(name)
	}
	return frame.Value{}
}

func (m *model) exchange(name string) (_ *frame.ExchangeDeclare, ok bool) {
	return find(m.exchanges, func(x *frame.ExchangeDeclare) bool { return x.Exchange == name })
}

func find[T any](list []T, matches func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i], true
	}
	return found, false
}

func (m *model) isInUse(name queueName) bool {
	for _, connection := range m.channels {
		for _, c := range connection {
			if slices.ContainsFunc(c.sources(), func(s source) bool { return s.queue == name }) {
				return true
			}
		}
	}
	return false
}

// hasOrphans reports whether a queue is gone while its deliveries are unsettled. RabbitMQ would
// apply their acks to a new queue of that name, which can crash it.
func (m *model) hasOrphans(name queueName) bool {
	_, exists := m.queue(name)
	return !exists && m.isInUse(name)
}

// isAnswered reports whether the broker replies to an operation that succeeds.
func (m *model) isAnswered(operation command) bool {
	switch method := operation.method.(type) {
	case *frame.BasicPublish:
		return m.channel(operation.address).confirms
	case *frame.BasicAck, *frame.BasicNack, *frame.BasicReject:
		return false
	case *frame.QueueBind:
		return !method.NoWait
	case *frame.QueuePurge:
		return !method.NoWait
	}
	return true
}

// expect adds the queue that an operation may create, so that the census asks after it.
func (m *model) expect(operation command) {
	if q, ok := declaredBy(operation); ok {
		if _, known := m.queue(q.name); !known {
			m.queues = append(m.queues, q)
		}
	}
}

func declaredBy(operation command) (_ queueState, ok bool) {
	declaration, ok := operation.method.(*frame.QueueDeclare)
	if !ok {
		return queueState{}, false
	}
	name, ok := parseQueueName(declaration.Queue)
	return queueState{name, operation.connection, declaration}, ok
}

func (m *model) learn(operation command, o outcome) {
	if operation.channel != 0 {
		m.channel(operation.address).sent(operation.method)
	}
	for _, event := range o.events {
		m.learnExchanges(operation.method, event.method)
		if event.channel == 0 {
			m.channels[event.connection] = [channels]channelState{}
			continue
		}
		raced := slices.ContainsFunc(o.events, func(other command) bool {
			_, isDelivery := other.method.(*frame.BasicDeliver)
			return isDelivery && other.address == event.address && consumerOf(other.method) != consumerOf(event.method)
		})
		m.channel(event.address).received(operation.method, event.method, raced)
	}
	for _, t := range o.tallies {
		if t.refusal != 0 {
			m.forgetQueue(t.queue)
		}
	}
}

func (m *model) forgetQueue(name queueName) {
	m.queues = slices.DeleteFunc(m.queues, func(q queueState) bool { return q.name == name })
	for connection := range m.channels {
		for i := range channels {
			c := &m.channels[connection][i]
			c.mayHaveLostQueue = c.published
		}
	}
}

func (m *model) learnExchanges(request, event frame.Method) {
	forget := func(isGone func(name string) bool) {
		m.exchanges = slices.DeleteFunc(m.exchanges, func(x *frame.ExchangeDeclare) bool { return isGone(x.Exchange) })
	}
	switch event := event.(type) {
	case *frame.ExchangeDeclareOk:
		if declaration, ok := request.(*frame.ExchangeDeclare); ok && !declaration.Passive {
			forget(func(name string) bool { return name == declaration.Exchange })
			m.exchanges = append(m.exchanges, declaration)
		}
	case *frame.ExchangeDeleteOk:
		if deletion, ok := request.(*frame.ExchangeDelete); ok {
			forget(func(name string) bool { return name == deletion.Exchange })
		}
	case *frame.ChannelClose:
		// This is how a client finds out that an auto-delete exchange has gone.
		forget(func(name string) bool { return event.Code == frame.NotFound && strings.Contains(event.Text, name) })
	}
}

func (c *channelState) sent(request frame.Method) {
	switch request := request.(type) {
	case *frame.BasicPublish:
		c.published = c.transacts
	case *frame.BasicAck:
		c.settle(request.DeliveryTag, request.Multiple)
	case *frame.BasicNack:
		c.settle(request.DeliveryTag, request.Multiple)
	case *frame.BasicReject:
		c.settle(request.DeliveryTag, false)
	case *frame.BasicRecover:
		c.unacked = nil
	case *frame.BasicQos:
		c.sharesPrefetch = request.Global
	case *frame.ConfirmSelect:
		c.confirms = true
	case *frame.TxSelect:
		c.transacts = true
	case *frame.TxCommit:
		c.transaction = transaction{}
	case *frame.TxRollback:
		c.unacked = append(c.unacked, c.settled...)
		c.transaction = transaction{}
	}
}

func (c *channelState) settle(tag uint64, multiple bool) {
	covered := c.covered(tag, multiple)
	c.unacked = slices.DeleteFunc(c.unacked, func(d delivery) bool { return slices.Contains(covered, d) })
	if c.transacts {
		c.settled = append(c.settled, covered...)
	}
}

// covered returns the deliveries that an ack or a nack would settle.
func (c *channelState) covered(tag uint64, multiple bool) []delivery {
	return slices.DeleteFunc(slices.Clone(c.unacked), func(d delivery) bool {
		return d.deliveryTag != tag && (!multiple || tag != 0 && d.deliveryTag > tag)
	})
}

func (c *channelState) received(request, event frame.Method, raced bool) {
	isConcerned := func(k consumer) bool { return k.tag == consumerOf(event) }
	switch event := event.(type) {
	case *frame.ChannelClose, *frame.ChannelCloseOk:
		*c = channelState{}
	case *frame.BasicConsumeOk:
		if consume, ok := request.(*frame.BasicConsume); ok {
			queue, _ := parseQueueName(consume.Queue)
			c.consumers = append(c.consumers, consumer{source{queue, consume.ConsumerTag}, consume.NoAck})
		}
	case *frame.BasicCancel, *frame.BasicCancelOk:
		c.consumers = slices.DeleteFunc(c.consumers, isConcerned)
	case *frame.BasicDeliver:
		if k, ok := find(c.consumers, isConcerned); ok && !k.autoAck {
			c.unacked = append(c.unacked, delivery{k.source, event.DeliveryTag, raced})
		}
	case *frame.BasicGetOk:
		if get, ok := request.(*frame.BasicGet); ok && !get.NoAck {
			queue, _ := parseQueueName(get.Queue)
			c.unacked = append(c.unacked, delivery{source: source{queue: queue}, deliveryTag: event.DeliveryTag})
		}
	}
}

// sources returns where the channel's messages come from, or have and are not yet done with.
func (c *channelState) sources() []source {
	var sources []source
	for _, k := range c.consumers {
		sources = append(sources, k.source)
	}
	for _, d := range slices.Concat(c.unacked, c.settled) {
		sources = append(sources, d.source)
	}
	return sources
}
