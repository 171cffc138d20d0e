package differential

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

// hour is a TTL, in milliseconds, that no run outlasts.
const hour = 3_600_000

// pickQueue chooses a work queue or a dead-letter queue, and seldom one that the connection cannot use.
func (g *generator) pickQueue(at address, isDead bool) (_ queueName, ok bool) {
	name := queueName{g.random.IntN(lanes), isDead}
	q, exists := g.queue(name)
	usable := exists && (!q.declaration.Exclusive || q.declarer == at.connection)
	return name, usable || g.chance(4)
}

// pickExchange chooses a routing exchange, and seldom a missing one.
func (g *generator) pickExchange() (name string, ok bool) {
	name = routingExchange(g.random.IntN(routingExchanges))
	_, exists := g.exchange(name)
	return name, exists || g.chance(4)
}

func (g *generator) isQuorum(name queueName) bool { return g.hasQuorum && name == queueName{} }

func (g *generator) declareQueue(address) frame.Method {
	name := oneOf(g, queueNames()...)
	q, exists := g.queue(name)
	switch {
	case g.hasOrphans(name):
		return nil
	case !exists:
		return g.queueDeclaration(name)
	case g.isQuorum(name) && g.isInUse(name), g.chance(60): // see readTally on its consumer count
		return nil
	case g.chance(25):
		return g.queueDeclaration(name)
	case g.chance(50):
		return &frame.QueueDeclare{Queue: name.String(), Passive: true}
	}
	return q.declaration
}

func (g *generator) queueDeclaration(name queueName) *frame.QueueDeclare {
	d := &frame.QueueDeclare{Queue: name.String(), Durable: true, Arguments: g.deadLettering(name)}
	maybe := func(percent int, argument string, v frame.Value) {
		if g.chance(percent) {
			d.Arguments = d.Arguments.With(argument, v)
		}
	}
	maybe(40, "x-max-length", g.integer(oneOf[byte](g, 0, 1, 2, 3, 5, 8)))
	maybe(15, "x-max-length-bytes", g.integer(oneOf[byte](g, 10, 30, 60)))
	maybe(15, "x-single-active-consumer", frame.Bool(g.chance(90)))
	maybe(10, "x-expires", frame.Int(hour))
	maybe(10, "x-queue-leader-locator", frame.String(oneOf(g, "client-local", "balanced")))
	if g.isQuorum(name) {
		d.Arguments = d.Arguments.WithString("x-queue-type", "quorum")
		maybe(70, "x-delivery-limit", g.integer(oneOf[byte](g, 0, 1, 2)))
		maybe(20, "x-message-ttl", frame.Int(hour))
		return d
	}
	d.Durable, d.Exclusive, d.AutoDelete = g.chance(30), g.chance(10), g.chance(15)
	maybe(50, "x-overflow", frame.String(oneOf(g, "drop-head", "reject-publish", "reject-publish-dlx")))
	maybe(30, "x-max-priority", g.integer(oneOf[byte](g, 0, 1, 3, 9)))
	maybe(25, "x-message-ttl", frame.Int(oneOf[int64](g, 0, 0, hour)))
	maybe(10, "x-queue-type", frame.String("classic"))
	return d
}

// deadLettering returns arguments that lead nowhere but to the lane's other queue.
func (g *generator) deadLettering(name queueName) frame.Table {
	const exchange, key = "x-dead-letter-exchange", "x-dead-letter-routing-key"
	var arguments frame.Table
	switch {
	case g.chance(20), name.isDead && g.chance(40), g.isQuorum(name.partner()):
		return nil
	case name.isDead || g.chance(50):
		return arguments.WithString(exchange, "").WithString(key, name.partner().String())
	case g.chance(30):
		arguments = arguments.WithString(key, g.routingKey())
	}
	return arguments.WithString(exchange, deadLetterExchange(name.lane))
}

func (g *generator) declareExchange(address) frame.Method {
	name := oneOf(g, exchangeNames()...)
	if declaration, exists := g.exchange(name); exists {
		switch {
		case g.chance(70):
			return nil
		case g.chance(30):
			return &frame.ExchangeDeclare{Exchange: name, Passive: true}
		case g.chance(60):
			return declaration
		}
	}
	d := &frame.ExchangeDeclare{
		Exchange:   name,
		Type:       oneOf(g, "direct", "fanout", "topic", "headers"),
		Durable:    g.chance(30),
		AutoDelete: g.chance(20),
		Internal:   g.chance(10),
	}
	if slices.Index(exchangeNames(), name) < routingExchanges && g.chance(30) {
		d.Arguments = d.Arguments.WithString("alternate-exchange", routingExchange(g.random.IntN(routingExchanges)))
	}
	return d
}

func (g *generator) bindQueue(at address) frame.Method {
	queue, ok := g.pickQueue(at, g.chance(35))
	exchange := deadLetterExchange(queue.lane)
	_, exists := g.exchange(exchange)
	if !queue.isDead {
		exchange, exists = g.pickExchange()
	}
	if !ok || !exists {
		return nil
	}
	key, arguments := g.bindingKey(), g.bindingArguments()
	g.bindings = append(g.bindings, &frame.QueueUnbind{Queue: queue.String(), Exchange: exchange, RoutingKey: key, Arguments: arguments})
	return &frame.QueueBind{Queue: queue.String(), Exchange: exchange, RoutingKey: key, Arguments: arguments, NoWait: g.chance(20)}
}

func (g *generator) bindExchange(address) frame.Method {
	from, fromOK := g.pickExchange()
	to, toOK := g.pickExchange()
	if !fromOK || !toOK {
		return nil
	}
	bind := frame.ExchangeBind{Source: from, Destination: to, RoutingKey: g.bindingKey(), Arguments: g.bindingArguments()}
	g.bindings = append(g.bindings, new(frame.ExchangeUnbind(bind)))
	return &bind
}

func (g *generator) bindingKey() string {
	if g.chance(50) {
		return g.routingKey()
	}
	return oneOf(g, "#", "*", "a.*", "a.#", "#.b", "*.*", "#.b.#", "a.*.c", blindKey)
}

func (g *generator) bindingArguments() frame.Table {
	if g.chance(40) {
		return nil
	}
	arguments := g.matchableHeaders()
	if g.chance(70) {
		arguments = arguments.WithString("x-match", oneOf(g, "all", "any", "all-with-x", "any-with-x"))
	}
	return arguments
}

// unbind undoes any earlier bind, whether or not its binding is still there.
func (g *generator) unbind(address) frame.Method {
	if len(g.bindings) == 0 {
		return nil
	}
	return oneOf(g, g.bindings...)
}

func (g *generator) deleteQueue(at address) frame.Method {
	name, ok := g.pickQueue(at, g.chance(40))
	if !ok {
		return nil
	}
	if g.isQuorum(name) {
		return &frame.QueueDelete{Queue: name.String()}
	}
	return &frame.QueueDelete{Queue: name.String(), IfUnused: g.chance(20), IfEmpty: g.chance(20)}
}

func (g *generator) deleteExchange(address) frame.Method {
	return &frame.ExchangeDelete{Exchange: oneOf(g, exchangeNames()...), IfUnused: g.chance(40)}
}

func (g *generator) purge(at address) frame.Method {
	name, ok := g.pickQueue(at, g.chance(30))
	if !ok {
		return nil
	}
	return &frame.QueuePurge{Queue: name.String(), NoWait: g.chance(20)}
}

// blunder is a request that is wrong or odd whatever the state, and costs at most its channel.
func (g *generator) blunder(address) frame.Method {
	const missing = scope + "missing"
	// The queue is exclusive so that it goes even if a broker wrongly creates it.
	declare := func(argument string, v frame.Value) frame.Method {
		return &frame.QueueDeclare{Queue: missing, Exclusive: true, Arguments: frame.Table{}.With(argument, v)}
	}
	return oneOf[frame.Method](g,
		declare(oneOf(g, "x-message-ttl", "x-expires", "x-max-length", "x-max-length-bytes", "x-max-priority"),
			oneOf(g, frame.Int(-1), frame.String("1"), frame.Bool(true))),
		declare(oneOf(g, "x-overflow", "x-queue-mode", "x-queue-type", "x-single-active-consumer", "x-dead-letter-routing-key"),
			oneOf(g, frame.Int(1), frame.String("odd"))),
		declare("x-dead-letter-exchange", frame.Int(1)),
		&frame.QueueDeclare{Queue: "amq.mine"},
		&frame.QueueDeclare{Queue: missing, Passive: true},
		&frame.QueueDelete{Queue: missing},
		&frame.QueueBind{Queue: missing, Exchange: oneOf(g, "", missing)},
		&frame.ExchangeDeclare{Exchange: oneOf(g, "", "amq.mine", "amq.direct"), Type: oneOf(g, "topic", "odd")},
		&frame.ExchangeDelete{Exchange: oneOf(g, "", "amq.mine")},
		&frame.BasicAck{DeliveryTag: 1 << 20, Multiple: g.chance(50)},
		&frame.BasicCancel{ConsumerTag: "nobody"},
		&frame.QueueDeclare{Exclusive: true},
	)
}
