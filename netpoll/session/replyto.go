package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// Direct reply-to is an ordinary exclusive, auto-delete queue with a secret name, which only
// the default exchange can find.

func (ch *channel) createReplyQueue(m *frame.BasicConsume) (*topology.Queue, *frame.Error) {
	switch {
	case !m.NoAck:
		return nil, frame.Errorf(frame.PreconditionFailed, "reply consumer cannot acknowledge")
	case ch.replyTo != nil:
		return nil, frame.Errorf(frame.PreconditionFailed, "reply consumer already set")
	}
	s := ch.session
	return s.declare(&topology.Queue{Name: randomName(topology.ReplyTo + "."), Owner: s.id, AutoDelete: true, Reply: true})
}

// declareReplyTo tells a server whether its caller is still there.
func (ch *channel) declareReplyTo(m *frame.QueueDeclare) *frame.Error {
	vhost := ch.session.access.Vhost
	if m.Queue != topology.ReplyTo && vhost.Snapshot().Queue([]byte(m.Queue)) == nil {
		return vhost.QueueResource(m.Queue).NotFound()
	}
	ch.replyUnless(m.NoWait, &frame.QueueDeclareOk{Queue: m.Queue, Consumers: 1})
	return nil
}

// rewriteReplyTo puts the real name into a request.
func (ch *channel) rewriteReplyTo(p *publication) *frame.Error {
	if string(p.Properties.Get(frame.ReplyTo)) != topology.ReplyTo {
		return nil
	}
	if ch.replyTo == nil {
		return frame.Errorf(frame.PreconditionFailed, "fast reply consumer does not exist")
	}
	host := ch.session.host
	host.encoded = append(host.encoded[:0], ch.replyTo.queue.Name...)
	host.props = p.Properties.AppendWith(host.props[:0], frame.ReplyTo, host.encoded)
	p.Properties = host.props
	return nil
}
