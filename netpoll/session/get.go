package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// getter is a channel's basic.get, kept for the next so that polling allocates nothing.
type getter struct {
	method frame.BasicGet
	work   func(*shard.Shard, *queue.Queue) *frame.Error
	answer func()

	// Written on the shard.
	got   queue.Handout
	found bool
	left  int
}

func (ch *channel) getter() *getter {
	if ch.get == nil {
		ch.get = &getter{answer: ch.answerGet}
		ch.get.work = ch.get.take
	}
	return ch.get
}

func (g *getter) request(name []byte, noAck bool) *frame.BasicGet {
	if g.method.NoAck = noAck; g.method.Queue != string(name) {
		g.method.Queue = string(name)
	}
	return &g.method
}

func (ch *channel) basicGet(m *frame.BasicGet) *frame.Error {
	q, err := ch.findQueue(m.Queue)
	if err != nil {
		return err
	}
	if q.Type == topology.Quorum && q.Settings().SingleActive {
		return frame.Errorf(frame.ResourceLocked, "cannot obtain access to locked %s. basic.get operations "+
			`are not supported by <<"quorum">> queues with single active consumer`, q.Resource())
	}
	ch.ask(m, q, ch.get.work, ch.get.answer)
	return nil
}

func (g *getter) take(at *shard.Shard, q *queue.Queue) *frame.Error {
	switch onDisk, err := at.AwaitHead(q); {
	case err != nil:
		return frame.Errorf(frame.InternalError, "%v", err)
	case !onDisk:
		g.got, g.found, g.left = q.Get(g.method.NoAck)
	}
	return nil
}

func (ch *channel) answerGet() {
	s, g, from := ch.session, ch.get, ch.question.queue
	if s.disowned { // earlier methods have had no answer, so this one would be out of turn
		if g.found {
			s.sender.Settle(from.Shard, g.got.Run, nil, queue.PutBack)
		}
		return
	}
	if !g.found {
		s.out.buf = frame.AppendGetEmpty(s.out.reserve(frame.MaxContentMethodSize), ch.id)
		return
	}
	i, redelivered := g.got.Mask.First(), g.got.Redelivered != 0
	m := g.got.Chunk.Message(i)
	props := m.Record.Properties()
	if redelivered {
		props = s.host.withDeliveryCount(props, from, g.got.Chunk.Returns(i))
	}
	outcome := queue.AutoAck
	if !g.method.NoAck {
		outcome = queue.Copied
		ch.track(g.got.Run, nil, from)
	}
	s.sender.Settle(from.Shard, g.got.Run, nil, outcome)
	ch.lastTag++
	hadRoom := s.out.size() < deliveryBacklog
	b := s.out.reserve(inlineSize(len(m.Record) + deliveryCountSize))
	ch.writeContent(frame.AppendGetOk(b, ch.id, ch.lastTag, redelivered, m.Record.Route(), uint32(g.left)), props, m.Inline(), m.Large)
	if hadRoom {
		s.out.delivered = s.out.size()
	}
}
