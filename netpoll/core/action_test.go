package core_test

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/warrenmq/warren/frame"
)

const (
	fanout         = "amq.fanout"
	quorumPrefetch = 2000 // what a quorum queue makes of no limit
)

// act does one thing that a well-behaved client might.
func (a *actor) act() {
	switch n := a.IntN(100); {
	case a.closing || a.recovering:
	case n < 28:
		a.publishBurst()
	case n < 31:
		a.request()
	case n < 60:
		a.settleSome()
	case n < 72:
		a.endTransaction()
	case n < 80:
		a.consume()
	case n < 88:
		a.get()
	case n < 92:
		a.cancel()
	case n < 93:
		a.recover()
	case n < 95:
		a.redeclare()
	case n < 98:
		a.churn()
	case n < 99:
		a.blunder()
	default:
		a.closeChannel()
	}
}

// settlement ends a delivery. One that leaves the message alive is a requeue.
type settlement struct {
	delivery
	end ending
}

func (a *actor) settleSome() {
	if len(a.held) == 0 {
		return
	}
	last := a.IntN(len(a.held))
	first, tag, multiple := last, a.held[last].tag, a.oneIn(2)
	if multiple {
		first = 0
	}
	chosen, end := a.held[first:last+1], pick(a.dice, acknowledged, acknowledged, alive, rejected)
	if end == rejected && slices.ContainsFunc(chosen, func(d delivery) bool { return d.account.graveyard == nil }) {
		end = alive
	}
	switch {
	case end == acknowledged:
		a.send(methods(a.id, &frame.BasicAck{DeliveryTag: tag, Multiple: multiple}))
	case multiple:
		a.send(methods(a.id, &frame.BasicNack{DeliveryTag: tag, Multiple: true, Requeue: end == alive}))
	default:
		a.send(methods(a.id, &frame.BasicReject{DeliveryTag: tag, Requeue: end == alive}))
	}
	for _, d := range chosen {
		a.settlements = append(a.settlements, settlement{d, end})
	}
	if a.held = slices.Delete(a.held, first, last+1); a.mode != transactional {
		a.applySettlements()
	} else if a.oneIn(2) {
		a.endTransaction()
	}
}

func (a *actor) applySettlements() {
	for _, s := range a.settlements {
		s.held = false
		a.onceRead(func() {
			if a.count(s.via, -1); s.end != alive {
				a.ledger.finish(s.entry, s.end)
			}
		})
	}
	a.settlements = nil
}

func (a *actor) undoSettlements() {
	for _, s := range a.settlements {
		a.held = append(a.held, s.delivery)
	}
	a.settlements = nil
	slices.SortFunc(a.held, func(x, y delivery) int { return cmp.Compare(x.tag, y.tag) })
}

func (a *actor) endTransaction() {
	if a.mode != transactional {
		return
	}
	messages, settlements := a.uncommitted, a.settlements
	if a.uncommitted = nil; a.oneIn(4) {
		a.call(&frame.TxRollback{}, frame.IDTxRollbackOk, nil)
		a.undoSettlements()
		return
	}
	a.call(&frame.TxCommit{}, frame.IDTxCommitOk, func(reply) {
		for _, m := range messages {
			a.ledger.confirm(m, true)
		}
		for _, s := range settlements {
			if s.end == acknowledged {
				s.forgetForGood()
				a.promised = a.promised || s.gone && len(messages) == 0
			}
		}
	})
	for _, m := range messages {
		a.onceRead(func() { a.ledger.offer(m) })
	}
	a.applySettlements()
}

func (a *actor) subscribe(tag string, from *account) *subscription {
	s := &subscription{tag: tag, from: from, autoAck: from.autoAcks && a.oneIn(2), reader: reader{}}
	if !s.autoAck {
		if s.prefetch = a.prefetch; s.prefetch == 0 && from.quorum {
			s.prefetch = quorumPrefetch
		}
	}
	a.subscriptions = append(a.subscriptions, s)
	return s
}

func (a *actor) consume() {
	from := pick(a.dice, a.accounts...)
	if from.quorum && a.limit > 0 {
		return // not supported
	}
	s := a.subscribe(strconv.Itoa(a.nextSerial()), from)
	m := &frame.BasicConsume{Queue: from.name, ConsumerTag: s.tag, NoAck: s.autoAck}
	if !from.singleActive && a.oneIn(4) {
		m.Arguments = table("x-priority", 1)
	}
	a.call(m, frame.IDBasicConsumeOk, nil)
}

func (a *actor) cancel() {
	if len(a.subscriptions) == 0 {
		return
	}
	if s := pick(a.dice, a.subscriptions...); s.tag != "" && !s.cancelling {
		s.cancelling = true
		a.call(&frame.BasicCancel{ConsumerTag: s.tag}, frame.IDBasicCancelOk, func(reply) { s.ended = true })
	}
}

func (a *actor) get() {
	from := pick(a.dice, a.accounts...)
	if from.quorum && from.singleActive {
		return // not supported
	}
	s, gets := a.subscribe("", from), 1+a.IntN(4)
	for i := range gets {
		a.call(&frame.BasicGet{Queue: from.name, NoAck: s.autoAck}, frame.IDBasicGetOk, func(r reply) {
			if m, ok := r.method.(*frame.BasicGetOk); ok {
				a.take(r, s, m.DeliveryTag, m.Redelivered)
			}
			s.ended = i == gets-1
		})
	}
}

func (a *actor) redeclare() {
	q := pick(a.dice, a.fanned...)
	a.call(q.declaration(), frame.IDQueueDeclareOk, nil)
	a.call(&frame.QueueBind{Queue: q.name, Exchange: fanout}, frame.IDQueueBindOk, nil)
}

// churn adds a queue to the fanout or deletes it, so that publishes and deliveries race with both.
func (a *actor) churn() {
	if a.scratch != "" {
		if a.oneIn(3) {
			a.call(&frame.QueuePurge{Queue: a.scratch}, frame.IDQueuePurgeOk, nil)
		} else {
			a.deleteScratch()
		}
		return
	}
	name, durable := fmt.Sprint("scratch-", a.nextSerial()), a.oneIn(2)
	a.scratch, a.scratches[name] = name, mayExist
	a.call(&frame.QueueDeclare{
		Queue: name, Durable: durable, Exclusive: !durable, AutoDelete: !durable && a.oneIn(2),
		Arguments: table("x-queue-master-locator", pick(a.dice, "random", "random", "balanced", "client-local")),
	}, frame.IDQueueDeclareOk, func(reply) {
		if durable && a.scratch == name {
			a.scratches[name] = mustExist
		}
	})
	a.call(&frame.QueueBind{Queue: a.scratch, Exchange: fanout}, frame.IDQueueBindOk, nil)
	if a.oneIn(2) {
		a.call(&frame.BasicConsume{Queue: a.scratch, ConsumerTag: a.scratch, NoAck: true}, frame.IDBasicConsumeOk, nil)
	}
}

func (a *actor) deleteScratch() {
	name := a.scratch
	a.scratch, a.scratches[name] = "", mayExist
	a.call(&frame.QueueDelete{Queue: name}, frame.IDQueueDeleteOk, func(reply) { a.scratches[name] = mustNotExist })
}
