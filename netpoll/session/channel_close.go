package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
)

// failOn closes the channel, or its connection, if err is not nil.
func (ch *channel) failOn(err *frame.Error, method frame.MethodID) {
	if err != nil {
		ch.fail(err, method)
	}
}

func (ch *channel) fail(err *frame.Error, method frame.MethodID) {
	s := ch.session
	if !err.Code.ClosesChannel() {
		s.fail(err, method)
		ch.release(func() {})
		return
	}
	s.host.config.Log.Debug("closing channel", "peer", s.transport.Peer, "channel", ch.id, "error", err.Error())
	ch.release(func() {
		farewell := frame.ChannelClose(err.Close(method))
		ch.reply(&farewell)
	})
}

// release gives back all that the channel holds, and then calls then. It takes two flights: the
// first stops deliveries, so that the second can return every message before a consumer leaves.
// A single active consumer's successor therefore gets them in their order.
func (ch *channel) release(then func()) {
	s := ch.session
	ch.enrol(-1)
	ch.state = channelClosing
	ch.dropContent()
	ch.abandonTransaction()
	s.host.wheel.Stop(&ch.unacked.timer)
	consumers := ch.sortedConsumers()
	for _, c := range consumers {
		s.sender.Call(c.queue.Shard, func(*shard.Shard) { c.Pause() })
	}
	ch.await(func() {
		s.deliverNow(func(c *consumer) bool { return c.channel == ch })
		ch.requeueAll()
		for i := range ch.unsent {
			ch.settle(&ch.unsent[i], ch.unsent[i].run.Mask, queue.PutBack)
		}
		for _, c := range consumers {
			s.sender.Call(c.queue.Shard, func(*shard.Shard) { c.Cancel() })
		}
		for _, c := range ch.consumers {
			s.parts -= c.parts()
		}
		ch.consumers, ch.unsent = nil, nil
		ch.await(then)
	})
}

func (ch *channel) handleWhileClosing(f frame.Frame) {
	switch id := frame.PeekID(f.Payload); {
	case f.Type != frame.TypeMethod || ch.session.phase >= ending:
	case id == frame.IDChannelClose: // both sides closed at once
		ch.answerClose()
	case id == frame.IDChannelCloseOk:
		ch.remove()
	}
}

func (ch *channel) answerClose() {
	ch.reply(&frame.ChannelCloseOk{})
	ch.remove()
}

func (ch *channel) remove() {
	delete(ch.session.channels, ch.id)
	ch.session.parts -= channelParts
	ch.session.latest = nil
}
