package core_test

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

type publishMode int

const (
	unconfirmed publishMode = iota
	confirmed
	transactional
)

// actor is a random client's channel. It does not wait for answers before it goes on.
type actor struct {
	*peer
	id     uint16
	serial int // unlike id, it is never used again
	mode   publishMode
	limit  int // the channel-wide prefetch, or 0

	outbox   []outgoing
	expected []answer

	published   []*message // those without a verdict
	verdicts    uint64
	owedAtClose []*message // without confirms, close-ok is the only receipt
	uncommitted []*message
	settlements []settlement // uncommitted

	listening           bool // for direct replies
	unreturned, awaited []*message

	prefetch      int
	subscriptions []*subscription // cancelled ones and gets too
	lastTag       uint64
	held          []delivery // by tag
	unacked       int        // what counts against limit
	scratch       string     // a queue that the ledger does not follow

	recovering, closing, gone bool
}

type outgoing struct {
	frame  []byte
	onRead []func()
}

type answer struct {
	id   frame.MethodID
	then func(reply)
}

// subscription is a consumer or, with no tag, a channel's gets from one queue.
type subscription struct {
	tag      string
	from     *account
	autoAck  bool
	prefetch int

	reader            reader
	unacked           int
	cancelling, ended bool
}

type delivery struct {
	*entry
	tag uint64
	via *subscription
}

func (p *peer) newActor(id uint16) *actor {
	a := &actor{peer: p, id: id, serial: p.nextSerial(), mode: pick(p.dice, unconfirmed, confirmed, confirmed, transactional)}
	a.call(&frame.ChannelOpen{}, frame.IDChannelOpenOk, nil)
	switch a.mode {
	case confirmed:
		a.call(&frame.ConfirmSelect{}, frame.IDConfirmSelectOk, nil)
	case transactional:
		a.call(&frame.TxSelect{}, frame.IDTxSelectOk, nil)
	case unconfirmed:
	}
	a.prefetch, a.limit = pick(p.dice, 0, 1, 3, 100), pick(p.dice, 0, 0, 1, 5)
	a.call(&frame.BasicQos{PrefetchCount: uint16(a.prefetch)}, frame.IDBasicQosOk, nil)
	a.call(&frame.BasicQos{PrefetchCount: uint16(a.limit), Global: true}, frame.IDBasicQosOk, nil)
	return a
}

func (a *actor) send(frames []byte) {
	for len(frames) > 0 {
		n := frame.Size(frames)
		a.outbox, frames = append(a.outbox, outgoing{frame: frames[:n]}), frames[n:]
	}
}

// onceRead has f called when the broker has read the frame that has just been sent.
func (a *actor) onceRead(f func()) {
	last := &a.outbox[len(a.outbox)-1]
	last.onRead = append(last.onRead, f)
}

func (a *actor) call(m frame.Method, ok frame.MethodID, then func(reply)) {
	a.send(methods(a.id, m))
	a.expected = append(a.expected, answer{ok, then})
}

func (a *actor) receive(r reply) {
	switch m := r.method.(type) {
	case *frame.BasicAck:
		a.hearVerdict(m.DeliveryTag, m.Multiple, true)
	case *frame.BasicNack:
		a.hearVerdict(m.DeliveryTag, m.Multiple, false)
	case *frame.BasicReturn:
		a.hearReturn(r)
	case *frame.BasicDeliver:
		if m.ConsumerTag == replyTag {
			a.hearDirectReply(r)
		}
		var via *subscription
		if i := slices.IndexFunc(a.subscriptions, func(s *subscription) bool { return s.tag == m.ConsumerTag }); i >= 0 {
			via = a.subscriptions[i]
		}
		a.take(r, via, m.DeliveryTag, m.Redelivered)
	default:
		id := frame.ID(m)
		if id == frame.IDBasicGetEmpty {
			id = frame.IDBasicGetOk
		}
		if len(a.expected) == 0 || a.expected[0].id != id {
			a.Fatalf("channel %d got %T out of turn", a.serial, m)
		}
		next := a.expected[0]
		if a.expected = a.expected[1:]; next.then != nil {
			next.then(r)
		}
	}
}

func (a *actor) hearVerdict(tag uint64, multiple, accepted bool) {
	n := int(tag - a.verdicts)
	if n < 1 || n > len(a.published) || n > 1 && !multiple {
		a.Fatalf("channel %d got a verdict on %d after %d, with %d due", a.serial, tag, a.verdicts, len(a.published))
	}
	for _, m := range a.published[:n] {
		a.ledger.confirm(m, accepted)
	}
	a.published, a.verdicts = a.published[n:], tag
}

// take handles a message, which came from a scratch queue if via is nil.
func (a *actor) take(r reply, via *subscription, tag uint64, redelivered bool) {
	if a.lastTag++; tag != a.lastTag {
		a.Fatalf("channel %d got tag %d, want %d", a.serial, tag, a.lastTag)
	}
	if a.deliveries++; via == nil {
		return
	}
	if via.ended {
		a.Fatalf("consumer %s got a message after cancel-ok", via.tag)
	}
	e := a.ledger.identify(via.from, r)
	a.ledger.checkHistory(e, r, redelivered)
	if via.autoAck {
		a.ledger.deliver(e, via.reader, redelivered)
		a.ledger.finish(e, acknowledged)
		return
	}
	if a.closing || a.recovering { // the message may have gone to another client since
		return
	}
	a.ledger.deliver(e, via.reader, redelivered)
	a.held = append(a.held, delivery{e, tag, via})
	if via.tag != "" && !a.hasRoom(via) {
		a.Fatalf("consumer %s got a message with %d of %d unacknowledged, and its channel %d of %d",
			via.tag, via.unacked, via.prefetch, a.unacked, a.limit)
	}
	a.count(via, 1)
}

func (a *actor) count(via *subscription, change int) {
	if via.tag != "" {
		via.unacked += change
		a.unacked += change
	}
}

func (a *actor) hasRoom(s *subscription) bool {
	return (s.prefetch == 0 || s.unacked < s.prefetch) && (a.limit == 0 || a.unacked < a.limit)
}
