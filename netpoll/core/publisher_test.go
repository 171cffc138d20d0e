package core_test

import (
	"slices"
	"strconv"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

const replyTag = "replies"

func (a *actor) publishBurst() {
	to := []*account{pick(a.dice, a.sources...)}
	p, delays := publication{key: to[0].name, mandatory: a.oneIn(2)}, []time.Duration{0}
	switch {
	case a.oneIn(4):
		p.exchange, to = fanout, a.fanned
	case a.delaying && a.oneIn(2):
		if !to[0].takesDelays() {
			to = nil
		}
		p.exchange, p.mandatory, to = later, false, append(to, a.witness)
		delays = []time.Duration{pick[time.Duration](a.dice, 1, 250, 250, 1000), pick[time.Duration](a.dice, 99, 1250, 1250, 3210, 61_001)}
	}
	if a.mode == transactional && slices.ContainsFunc(to, (*account).refuses) {
		return // a refusal would close the channel
	}
	for range pick(a.dice, 1, 1, 1, 3, 10, 80) {
		m := a.newMessage()
		if m.delay = pick(a.dice, delays...) * time.Millisecond; a.oneIn(6) {
			m.ttl = pick(a.dice, 0, time.Second, 3*time.Second)
		}
		a.publish(m, p, to...)
	}
}

func (a *actor) newMessage() *message {
	return &message{
		publisher: a.serial, size: a.bodySize(), ttl: forever,
		priority: pick[uint8](a.dice, 0, 0, 0, 3, 200), persistent: a.IntN(4) < a.persistentQuarters,
	}
}

func (a *actor) bodySize() int {
	if a.oneIn(40) {
		return idSize + a.IntN(pick(a.dice, 5000, 5000, 40_000, 300_000))
	}
	return idSize + a.IntN(pick(a.dice, 20, 20, 600))
}

// publish sends a message by the route of p, which must lead to those queues.
func (a *actor) publish(m *message, p publication, to ...*account) {
	a.ledger.add(m, to)
	if p.persistent, p.priority, p.body = m.persistent, m.priority, m.body(); m.ttl != forever {
		p.expiration = strconv.Itoa(int(m.ttl.Milliseconds()))
	}
	if m.delay > 0 {
		p.headers = table("x-delay", int(m.delay.Milliseconds()))
	}
	a.send(p.frames(a.id, a.decoder.frameMax))
	if a.mode == transactional {
		a.uncommitted = append(a.uncommitted, m)
		return
	}
	a.onceRead(func() { a.ledger.offer(m) })
	if a.mode == confirmed {
		a.published = append(a.published, m)
	} else if !slices.ContainsFunc(to, (*account).refuses) {
		a.owedAtClose = append(a.owedAtClose, m)
	}
}

// request sends a message that no queue takes. Its return has the channel's address for direct replies.
func (a *actor) request() {
	if a.mode == transactional {
		return
	}
	if !a.listening {
		a.listening = true
		a.call(&frame.BasicConsume{Queue: topology.ReplyTo, ConsumerTag: replyTag, NoAck: true}, frame.IDBasicConsumeOk, nil)
	}
	m := a.newMessage()
	a.publish(m, publication{key: "nowhere", mandatory: true, replyTo: topology.ReplyTo})
	a.unreturned = append(a.unreturned, m)
}

// hearReturn has some channel answer the request, even if the one that sent it is about to go.
func (a *actor) hearReturn(r reply) {
	if m := a.ledger.recognize("a return", r); len(a.unreturned) == 0 || m != a.unreturned[0] || m.accepted {
		a.Fatalf("message %d was returned out of turn (confirmed: %t)", m.id, m.accepted)
	}
	a.unreturned = a.unreturned[1:]
	if server := pick(a.dice, pick(a.dice, a.peers...).actors...); !server.closing && !server.recovering && server.mode == confirmed {
		m := server.newMessage()
		server.publish(m, publication{key: string(r.props.Get(frame.ReplyTo)), mandatory: true})
		a.awaited = append(a.awaited, m)
	}
}

func (a *actor) hearDirectReply(r reply) {
	m := a.ledger.recognize("direct reply-to", r)
	i := slices.Index(a.awaited, m)
	if i < 0 {
		a.Fatalf("channel %d got message %d, which is no reply that it waits for", a.serial, m.id)
	}
	a.awaited = slices.Delete(a.awaited, i, i+1)
}
