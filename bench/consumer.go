package bench

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// consumerTag is one letter because it travels with every delivery.
const consumerTag = "c"

// consumer reads one queue, and checks, times and acks what it gets.
type consumer struct {
	conn    *wire.Conn
	tally   *tally
	checker checker
	queue   string
	size    int

	settler
	// get, if set, is the frame with which the consumer polls.
	get []byte

	// The delivery in progress.
	expect   frame.Type
	tag      uint64
	bodyLeft int
	stamp    [MinSize]byte

	stopping, cancelled bool
}

func newConsumer(ctx context.Context, conn *wire.Conn, s *share, q *queue) (*consumer, error) {
	w := s.w
	c := &consumer{
		conn: conn, tally: &s.tally, checker: newChecker(q.ledgers), queue: s.topology.queue(q.index),
		size: w.Size, settler: newSettler(w, q), expect: frame.TypeMethod,
	}
	if w.Get {
		c.get = frame.AppendMethod(nil, wire.Channel, &frame.BasicGet{Queue: c.queue, NoAck: w.AckEvery == 0})
	} else if w.AckEvery > 0 && w.Prefetch > 0 {
		if _, err := wire.Call[*frame.BasicQosOk](ctx, conn, &frame.BasicQos{PrefetchCount: uint16(w.Prefetch)}); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *consumer) subscription() *frame.BasicConsume {
	return &frame.BasicConsume{Queue: c.queue, ConsumerTag: consumerTag, NoAck: c.ackEvery == 0}
}

// begin asks for messages without waiting for an answer.
func (c *consumer) begin() {
	if c.get != nil {
		c.conn.Write(c.get)
	} else {
		c.conn.Send(c.subscription())
	}
}

// cancel asks the broker to stop, or polls until the queue is empty. Then all is settled and cancelled is set.
func (c *consumer) cancel() {
	if c.stopping = true; c.get == nil {
		c.conn.Send(&frame.BasicCancel{ConsumerTag: consumerTag})
	}
}

func (c *consumer) receive(b []byte, now time.Duration) (rest []byte, _ error) {
	c.tally.latency.arrive(now)
	for {
		if c.expect == frame.TypeMethod {
			b = c.plainDeliveries(b)
		}
		f, size, fault := frame.Next(b, wire.MaxFrameSize)
		if fault != nil {
			return nil, wire.Malformed(fault)
		}
		if size == 0 {
			c.writes.send(c.conn, c.out)
			c.out = c.out[:0]
			return b, nil
		}
		b = b[size:]
		var err error
		switch {
		case f.Type != c.expect:
			err = c.conn.Notice(f)
		case f.Type == frame.TypeMethod:
			err = c.method(f)
		case f.Type == frame.TypeHeader:
			err = c.header(f.Payload)
		default:
			err = c.body(f.Payload)
		}
		if err != nil {
			return nil, err
		}
	}
}

// plainDeliveries takes from b the deliveries that are whole, well formed and in three frames,
// faster than decoding frame by frame. It returns the rest for receive to judge.
func (c *consumer) plainDeliveries(b []byte) []byte {
	const least = frame.HeaderOverhead // of the bytes from any of the three frames on
	for len(b) >= least {
		header := frame.Size(b)
		if header+least > len(b) {
			break
		}
		body := header + frame.Size(b[header:])
		end := body + frame.Overhead + c.size
		if end > len(b) || frame.Size(b[body:]) != end-body ||
			!framed(b[:header], frame.TypeMethod) || !framed(b[header:body], frame.TypeHeader) || !framed(b[body:end], frame.TypeBody) {
			break
		}
		method := b[frame.PrefixSize : header-1]
		tag, _, ok := frame.ParseDeliver(method)
		_, size, _, _ := frame.ParseHeader(b[header+frame.PrefixSize : body-1])
		if !ok || frame.PeekID(method) != frame.IDBasicDeliver || size != uint64(c.size) {
			break
		}
		if c.tag = tag; !c.deliver((*[MinSize]byte)(b[body+frame.PrefixSize:])) {
			break
		}
		b = b[end:]
	}
	return b
}

func framed(f []byte, kind frame.Type) bool {
	return frame.Type(f[0]) == kind && f[len(f)-1] == frame.End
}

func (c *consumer) method(f frame.Frame) error {
	switch frame.PeekID(f.Payload) {
	case frame.IDBasicDeliver:
		tag, _, ok := frame.ParseDeliver(f.Payload)
		if !ok {
			return errors.New("the broker sent a malformed delivery")
		}
		c.tag, c.expect = tag, frame.TypeHeader
	case frame.IDBasicConsumeOk:
	case frame.IDBasicGetOk:
		const tagAt = 4 // behind the method's id
		if len(f.Payload) < tagAt+8 {
			return errors.New("the broker sent a malformed get-ok")
		}
		c.tag, c.expect = binary.BigEndian.Uint64(f.Payload[tagAt:]), frame.TypeHeader
	case frame.IDBasicGetEmpty:
		if !c.stopping {
			c.out = append(c.out, c.get...)
			break
		}
		fallthrough
	case frame.IDBasicCancelOk:
		if c.cancelled = true; c.unacked > 0 {
			c.ack(c.tag)
		}
	default:
		return c.conn.Notice(f)
	}
	return nil
}

func (c *consumer) header(payload []byte) error {
	if _, size, _, _ := frame.ParseHeader(payload); size != uint64(c.size) {
		return fmt.Errorf("a message of %d bytes arrived with %d", c.size, size)
	}
	c.bodyLeft, c.expect = c.size, frame.TypeBody
	return nil
}

func (c *consumer) body(payload []byte) error {
	if got := c.size - c.bodyLeft; got < MinSize {
		copy(c.stamp[got:], payload)
	}
	switch c.bodyLeft -= len(payload); {
	case c.bodyLeft > 0:
		return nil
	case c.bodyLeft < 0:
		return errors.New("a body arrived that is longer than its header says")
	}
	c.expect = frame.TypeMethod
	if !c.deliver(&c.stamp) {
		return fmt.Errorf("queue %s delivered a message that was not published to it", c.queue)
	}
	c.out = append(c.out, c.get...)
	return nil
}

// deliver accounts for a whole message, whose tag is c.tag, unless it is foreign.
func (c *consumer) deliver(stamp *[MinSize]byte) (ours bool) {
	if c.retries > 0 && c.refuse(&c.checker, stamp, c.tag) {
		return true
	}
	verdict := c.checker.check(stamp)
	if verdict == foreign {
		return false
	}
	c.tally.verdicts[verdict]++
	c.tally.latency.add(sentAt(stamp))
	if c.ackEvery > 0 {
		if c.unacked++; c.unacked == c.ackEvery {
			c.ack(c.tag)
		}
	}
	return true
}
