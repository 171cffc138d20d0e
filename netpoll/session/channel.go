package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/queue"
)

type channelState uint8

const (
	channelOpen channelState = iota
	// channelClosing has given back its messages, or is doing so, and drops frames until close-ok.
	channelClosing
)

// channel is one AMQP channel.
type channel struct {
	session *Session
	id      uint16
	state   channelState

	// While busy, the channel waits for a shard, and its frames are parked in order.
	busy     bool
	recheck  bool // permissions have changed meanwhile
	parked   []byte
	replayed int // how much of parked has been handled
	then     func()
	resume   func()
	question question

	content   content
	publishes bool // it has, at least once
	confirms
	tx *transaction // nil unless selected

	lastQueue   string // the latest declared, which an empty name stands for
	prefetch    int    // for consumers to come
	limiter     queue.Limiter
	consumers   map[string]*consumer
	starved     ring.FIFO[*consumer]
	prioritized bool // some consumer has had a priority
	waking      bool
	wakeMore    func()
	replyTo     *consumer
	get         *getter

	lastTag uint64
	unacked unacked
	unsent  []unackedRun // deliveries that arrived while closing
}

func (s *Session) openChannel(id uint16) {
	ch := &channel{session: s, id: id}
	ch.resume, ch.unacked.timer.Fire = ch.continueAfterLanding, ch.checkAckTimeout
	s.channels[id] = ch
	s.parts += channelParts
	if ch.enrol(1); s.visible() {
		s.host.totals.ChannelsOpened++
	}
	ch.reply(&frame.ChannelOpenOk{})
}

func (ch *channel) reply(m frame.Method) {
	if !ch.session.disowned {
		ch.session.reply(ch.id, m)
	}
}

func (ch *channel) replyUnless(noWait bool, m frame.Method) {
	if !noWait {
		ch.reply(m)
	}
}

// receive takes a frame from the socket.
func (ch *channel) receive(f frame.Frame) {
	if !ch.busy {
		ch.handle(f)
		return
	}
	s := ch.session
	s.host.encoded = frame.Append(s.host.encoded[:0], f)
	if ch.replayed > len(ch.parked)/2 {
		ch.parked, ch.replayed = append(ch.parked[:0], ch.parked[ch.replayed:]...), 0
	}
	ch.parked = s.host.shard.Buffers.Append(ch.parked, s.host.encoded)
	s.parkedBytes += len(s.host.encoded)
}

// await parks the channel until the shards have applied everything so far, and then calls then.
func (ch *channel) await(then func()) {
	ch.busy, ch.then = true, then
	ch.session.busyChannels++
	ch.session.after(ch.resume)
}

func (ch *channel) continueAfterLanding() {
	s := ch.session
	ch.busy = false
	s.busyChannels--
	if ch.then(); ch.recheck {
		ch.enforce()
	}
	for !ch.busy && ch.replayed < len(ch.parked) {
		if ch.awaitOutput(); ch.busy {
			break
		}
		f, n, _ := frame.Next(ch.parked[ch.replayed:], s.frameMax)
		ch.replayed += n
		s.parkedBytes -= n
		if s.channels[ch.id] == ch {
			ch.handle(f)
		} else { // it has closed, and its number may be in use again
			s.handleOnChannel(f)
		}
	}
	if ch.replayed == len(ch.parked) {
		s.host.shard.Buffers.Put(ch.parked)
		ch.parked, ch.replayed = nil, 0
	}
}

func (ch *channel) handle(f frame.Frame) {
	var err *frame.Error
	id := frame.IDBasicPublish
	switch {
	case ch.state == channelClosing:
		ch.handleWhileClosing(f)
	case ch.content.expects != 0:
		err = ch.handleContent(f)
	case f.Type != frame.TypeMethod:
		id, err = 0, errExpectedMethod()
	default:
		id = frame.PeekID(f.Payload)
		err = ch.handleMethod(id, f.Payload)
	}
	ch.failOn(err, id)
}

// handleMethod reads in place the methods that come once per message, and decodes the others.
func (ch *channel) handleMethod(id frame.MethodID, payload []byte) *frame.Error {
	switch id {
	case frame.IDBasicAck, frame.IDBasicNack, frame.IDBasicReject:
		if ack, ok := frame.ParseAck(payload); ok {
			return ch.acknowledge(id, ack)
		}
	case frame.IDBasicPublish:
		if route, flags, ok := frame.ParsePublish(payload); ok {
			ch.content.begin(route, flags)
			ch.awaitSpace()
			return nil
		}
	case frame.IDBasicGet:
		if name, noAck, ok := frame.ParseGet(payload); ok {
			return ch.basicGet(ch.getter().request(name, noAck))
		}
	default:
	}
	m, err := frame.ParseMethod(payload)
	if err != nil {
		return err
	}
	return ch.call(m)
}

func (ch *channel) call(m frame.Method) *frame.Error {
	switch m := m.(type) {
	case *frame.ChannelOpen:
		return frame.Errorf(frame.ChannelError, "second 'channel.open' seen")
	case *frame.ChannelClose:
		ch.release(ch.answerClose)
		return nil
	case *frame.ChannelFlow:
		return ch.channelFlow(m)
	case *frame.AccessRequest:
		ch.reply(&frame.AccessRequestOk{Ticket: 1})
		return nil
	case *frame.ExchangeDeclare:
		return ch.exchangeDeclare(m)
	case *frame.ExchangeDelete:
		return ch.exchangeDelete(m)
	case *frame.ExchangeBind:
		return ch.exchangeBind(m)
	case *frame.ExchangeUnbind:
		return ch.exchangeUnbind(m)
	case *frame.QueueDeclare:
		return ch.queueDeclare(m)
	case *frame.QueueBind:
		return ch.queueBind(m)
	case *frame.QueueUnbind:
		return ch.queueUnbind(m)
	case *frame.QueuePurge:
		return ch.queuePurge(m)
	case *frame.QueueDelete:
		return ch.queueDelete(m)
	case *frame.BasicQos:
		return ch.basicQos(m)
	case *frame.BasicConsume:
		return ch.basicConsume(m)
	case *frame.BasicCancel:
		ch.basicCancel(m)
		return nil
	case *frame.BasicCancelOk: // some clients answer the broker's cancel
		return nil
	case *frame.BasicGet:
		return ch.basicGet(m)
	case *frame.BasicRecover:
		return ch.basicRecover(m.Requeue, false)
	case *frame.BasicRecoverAsync:
		return ch.basicRecover(m.Requeue, true)
	case *frame.ConfirmSelect:
		return ch.confirmSelect(m)
	case *frame.TxSelect:
		return ch.txSelect()
	case *frame.TxCommit:
		return ch.txCommit()
	case *frame.TxRollback:
		return ch.txRollback()
	}
	return frame.Errorf(frame.CommandInvalid, "unimplemented method")
}

func (ch *channel) channelFlow(m *frame.ChannelFlow) *frame.Error {
	if !m.Active {
		return frame.Errorf(frame.NotImplemented, "active=false")
	}
	ch.reply(&frame.ChannelFlowOk{Active: true})
	return nil
}
