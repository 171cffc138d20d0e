package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// content assembles a publish that did not come in one piece: cut by a read, split over
// several body frames, mixed with other channels' frames, or parked.
type content struct {
	expects frame.Type // 0 between publishes
	flags   frame.PublishFlags
	route   frame.Route

	buf       []byte // the properties, then the body unless it is large
	propsSize int
	large     *message.Body
	bodySize  int
	received  int
	held      int // the size of buf and large
}

func (c *content) begin(route frame.Route, flags frame.PublishFlags) {
	c.expects, c.flags, c.route = frame.TypeHeader, flags, append(c.route[:0], route...)
}

func (ch *channel) handleContent(f frame.Frame) (err *frame.Error) {
	c := &ch.content
	if c.expects == frame.TypeHeader {
		err = ch.handleHeader(f)
	} else {
		err = ch.handleBody(f)
	}
	if err != nil || c.received < c.bodySize {
		return err
	}
	p := publication{flags: c.flags, body: c.buf[c.propsSize:], large: c.large}
	p.Route, p.Properties, p.BodySize = c.route, c.buf[:c.propsSize], c.bodySize
	if c.large != nil {
		p.body = c.large.Bytes()
	}
	err = ch.publish(&p)
	ch.dropContent()
	return err
}

func (ch *channel) handleHeader(f frame.Frame) *frame.Error {
	const expected = "expected content header for class 60, got "
	class, size, props, ok := frame.ParseHeader(f.Payload)
	switch {
	case f.Type != frame.TypeHeader:
		return frame.Errorf(frame.UnexpectedFrame, expected+"non content header frame instead")
	case !ok:
		return frame.Errorf(frame.FrameError, "content header is cut short")
	case class != frame.ClassBasic:
		return frame.Errorf(frame.UnexpectedFrame, expected+"one for class %d instead", class)
	case size > uint64(ch.session.host.config.MaxMessageSize):
		return frame.Errorf(frame.PreconditionFailed,
			"message size %d is larger than configured max size %d", size, ch.session.host.config.MaxMessageSize)
	}
	c := &ch.content
	c.expects, c.bodySize, c.propsSize = frame.TypeBody, int(size), len(props)
	c.buf = ch.session.host.shard.Buffers.Append(nil, props)
	return ch.holdContent()
}

func (ch *channel) handleBody(f frame.Frame) *frame.Error {
	c, host := &ch.content, ch.session.host
	switch {
	case f.Type != frame.TypeBody:
		return frame.Errorf(frame.UnexpectedFrame, "expected content body, got non content body frame instead")
	case c.received+len(f.Payload) > c.bodySize:
		return frame.Errorf(frame.UnexpectedFrame, "content body is longer than the %d bytes that its header declares", c.bodySize)
	case c.bodySize > maxInlineBody:
		c.large = host.shard.Bodies.Append(c.large, f.Payload, c.bodySize)
	default:
		c.buf = host.shard.Buffers.Append(c.buf, f.Payload)
	}
	c.received += len(f.Payload)
	return ch.holdContent()
}

func (ch *channel) holdContent() *frame.Error {
	c := &ch.content
	before := c.held
	if c.held = cap(c.buf); c.large != nil {
		c.held += cap(c.large.Bytes())
	}
	return ch.session.hold(c.held - before)
}

func (ch *channel) dropContent() {
	c := &ch.content
	ch.session.heldBytes -= c.held
	ch.session.host.shard.Buffers.Put(c.buf)
	c.large.Release()
	*c = content{route: c.route}
}

// hold counts bytes that the session keeps for a message that no queue has yet.
func (s *Session) hold(n int) *frame.Error {
	most := s.host.room.size + s.host.config.MaxMessageSize + s.host.config.MaxMessageSize/4 // buffers are rounded up
	if s.heldBytes += n; s.heldBytes > most {
		return frame.Errorf(frame.ResourceError, "half-sent and uncommitted messages exceed the connection's limit of %d bytes", most)
	}
	return nil
}
