package session

import (
	"bytes"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/topology"
)

// A body is copied into each of its queues unless that would come to more than maxInlineBody
// in all; then they share it. One of up to minSharedBody is cheaper to copy than to count.
const (
	maxInlineBody = 4 << 10
	minSharedBody = 256
)

// publication is a publish on its way through the session. It borrows all that it refers to.
type publication struct {
	message.Parts
	flags frame.PublishFlags
	body  []byte
	large *message.Body // holds body, if not nil
	// frames, if not nil, is the part of the slab that ends with body, which may be overwritten.
	frames []byte
}

func (ch *channel) takesPublish() bool {
	s := ch.session
	return !ch.busy && ch.state == channelOpen && ch.content.expects == 0 && s.phase == running && !s.host.lowOnSpace
}

func (ch *channel) publishWhole(whole *frame.Published) {
	var p publication
	p.Route, p.Properties, p.BodySize = whole.Route, whole.Properties, whole.BodySize
	p.flags, p.frames, p.body = whole.Flags, whole.Frames, whole.Frames[len(whole.Frames)-whole.BodySize:]
	ch.failOn(ch.publish(&p), frame.IDBasicPublish)
}

func (ch *channel) publish(p *publication) *frame.Error {
	s := ch.session
	var invalid *frame.Error
	if string(p.Properties) != frame.NoProperties {
		if invalid = ch.checkProperties(p); invalid != nil && invalid.Code == frame.FrameError {
			return invalid
		}
	}
	if !s.publishesFreely {
		if err := s.checkPublish(p); err != nil {
			return err
		}
	}
	routing := s.host.shard.Router.Route(s.access.Vhost.Snapshot(), &p.Parts)
	switch {
	case p.flags&frame.Immediate != 0:
		return frame.Errorf(frame.NotImplemented, "immediate=true")
	case routing.Missing:
		return s.access.Vhost.ExchangeResource(string(p.Route.Exchange())).NotFound()
	case routing.Internal:
		return frame.Errorf(frame.AccessRefused, "cannot publish to internal %s", s.access.Vhost.ExchangeResource(string(p.Route.Exchange())))
	case invalid != nil:
		return invalid
	}
	queues := routing.Queues
	if p.large == nil && p.BodySize > minSharedBody && p.BodySize*max(1, len(queues)) > maxInlineBody {
		p.large = s.host.shard.Bodies.Append(nil, p.body, p.BodySize)
		err := ch.accept(p, queues)
		p.large.Release()
		return err
	}
	return ch.accept(p, queues)
}

func (ch *channel) accept(p *publication, queues []*topology.Queue) *frame.Error {
	if ch.tx != nil {
		return ch.postpone(p, queues)
	}
	if ch.forward(p, queues, ch.nextToken()); ch.session.sender.Overfull() {
		ch.await(func() {})
	}
	return nil
}

// checkPublish is for a user whose permissions are limited.
func (s *Session) checkPublish(p *publication) *frame.Error {
	const remembered = 256
	if _, known := s.writable[string(p.Route.Exchange())]; !known {
		exchange := string(p.Route.Exchange())
		if err := s.access.CheckExchange(topology.Write, exchange); err != nil {
			return err
		}
		if s.writable == nil || len(s.writable) >= remembered {
			s.writable = make(map[string]struct{})
		}
		s.writable[exchange] = struct{}{}
	}
	return s.access.CheckPublishKeys(&p.Parts)
}

// checkProperties validates a message's properties and brings them into the form that is delivered.
func (ch *channel) checkProperties(p *publication) *frame.Error {
	s, size := ch.session, len(p.Properties)
	if err := s.host.inspector.Inspect(&p.Parts); err != nil {
		return err
	}
	if err := ch.rewriteReplyTo(p); err != nil {
		return err
	}
	if len(p.Properties) > size || p.BCC != nil {
		p.frames = nil // the record no longer fits where its frames were
	}
	if user := p.Properties.Get(frame.UserID); user != nil && string(user) != s.userName && !s.access.User.HasTag(topology.TagImpersonator) {
		return frame.Errorf(frame.PreconditionFailed, "user_id property set to '%s' but authenticated user was '%s'", user, s.userName)
	}
	return nil
}

// forward sends a message to its queues, or back to its publisher.
func (ch *channel) forward(p *publication, queues []*topology.Queue, token uint64) {
	sender, host := ch.session.sender, ch.session.host
	if host.countSize(p.BodySize); !ch.publishes {
		ch.becomePublisher()
	}
	switch host.publishes++; {
	case len(queues) == 0:
		host.unroutable.Add(1, host.now)
		if p.flags&frame.Mandatory != 0 && !isReplyRoute(p.Route) {
			host.totals.Returned++
			ch.writeReturn(p)
		}
	case p.frames != nil && p.large == nil:
		sender.Publish(queues, message.Message{Record: p.Wrap(p.frames)}, token)
	default:
		sender.PublishParts(queues, &p.Parts, p.body, p.large, token)
	}
}

func (ch *channel) writeReturn(p *publication) {
	out, body := &ch.session.out, p.body
	if p.large != nil {
		body = nil
	}
	b := frame.AppendReturn(out.reserve(inlineSize(len(p.Route)+len(p.Properties)+len(body))), ch.id, p.Route)
	ch.writeContent(b, p.Properties, body, p.large)
}

// isReplyRoute reports whether a message is a direct reply, which is not returned when its caller has gone.
func isReplyRoute(route frame.Route) bool {
	suffix, ok := bytes.CutPrefix(route.Key(), []byte(topology.ReplyTo+"."))
	return ok && len(suffix) == randomNameSize && len(route.Exchange()) == 0
}
