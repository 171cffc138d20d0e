package core_test

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/netpoll/session"
)

const (
	hostileMessageSize = 4 << 20
	// hostileRoom is where closing starts, and what one more turn may add.
	hostileRoom = session.MinRoom + 3*hostileMessageSize
)

func newSmallMessageBroker(t *testing.T) *broker {
	b := newBroker(t)
	b.reconfigure(func(c *session.Config) { c.MaxMessageSize = hostileMessageSize })
	return b
}

// linger lets time pass in the steps in which turns are checked.
func (b *broker) linger(d time.Duration) {
	for range d / (100 * time.Millisecond) {
		b.pass(100*time.Millisecond + time.Millisecond)
	}
}

// farewell returns the broker's connection.close, or nil.
func (c *client) farewell() *frame.ConnectionClose {
	for _, r := range c.replies() {
		if m, ok := r.method.(*frame.ConnectionClose); ok {
			return m
		}
	}
	return nil
}

func TestHalfSentBodiesShareOneBound(t *testing.T) {
	b := newSmallMessageBroker(t)
	large := publication{key: "q", body: make([]byte, hostileMessageSize)}.frames(1, maxFrame)
	honest := b.connect(0)
	honest.declare("q", nil)
	var hoarders []*client
	for i := range 30 {
		c := b.connect((i + 1) % 2)
		c.write(large[:len(large)/2])
		c.socket.moveTo(0) // what it holds must go with it
		b.settle()
		b.linger(200 * time.Millisecond)
		hoarders = append(hoarders, c)
	}
	if lent := b.lent(); lent > hostileRoom {
		t.Errorf("%d bytes are held, want at most %d", lent, hostileRoom)
	}
	if m := hoarders[1].farewell(); m == nil || m.Code != frame.ResourceError || !strings.Contains(m.Text, "half-sent") {
		t.Errorf("an early hoarder got %+v", m)
	}
	if honest.publish(publication{key: "q", body: []byte("small")}); honest.length("q") != 1 {
		t.Error("a small message had to wait")
	}
	honest.write(large)
	if b.linger(time.Second); honest.length("q") != 2 {
		t.Error("a whole large message did not get through")
	}
	for _, c := range hoarders {
		c.socket.reset()
	}
	b.linger(5 * time.Second)
	honest.do(&frame.QueueDelete{Queue: "q"})
	b.checkNothingLent()
}

func TestLargeMessagesTakeTurnsAndAllArrive(t *testing.T) {
	const senders = 30
	b := newSmallMessageBroker(t)
	large := append(methods(1, &frame.ConfirmSelect{NoWait: true}), publication{body: make([]byte, hostileMessageSize)}.frames(1, maxFrame)...)
	var all []*client
	for range senders {
		all = append(all, b.connect(0))
	}
	for _, c := range all {
		c.socket.arrive(large)
	}
	b.settle()
	for _, c := range all {
		only[*frame.BasicAck](c, c.replies())
	}
	b.checkNothingLent()
}

func TestOpenTransactionsShareOneBound(t *testing.T) {
	b := newSmallMessageBroker(t)
	batch := bytes.Repeat(publication{body: make([]byte, 1<<20)}.frames(1, maxFrame), 20)
	var all []*client
	for range 5 {
		c := b.connect(0)
		c.do(&frame.TxSelect{})
		c.write(batch)
		b.linger(300 * time.Millisecond)
		all = append(all, c)
	}
	if m := all[0].farewell(); m == nil || m.Code != frame.ResourceError || b.lent() > hostileRoom {
		t.Errorf("%d bytes are held, and the oldest transaction got %+v", b.lent(), m)
	}
	last := all[len(all)-1]
	last.write(methods(1, &frame.TxCommit{}))
	b.linger(300 * time.Millisecond)
	only[*frame.TxCommitOk](last, last.replies())
}

func TestUnreadRepliesShareOneBound(t *testing.T) {
	b := newSmallMessageBroker(t)
	honest := b.connect(0)
	var all []*client
	for _, q := range []string{"a", "b", "c", "d"} {
		honest.declare(q, nil)
		honest.publish(publication{key: q, body: make([]byte, 1<<20)})
		c := b.connectWith(0, frame.MinSize, 0)
		c.socket.allow(0)
		c.write(bytes.Repeat(methods(1, &frame.BasicGet{Queue: q}, &frame.BasicRecoverAsync{Requeue: true}), 100))
		b.pass(time.Millisecond)
		all = append(all, c)
	}
	if lent := b.lent(); lent > hostileRoom || !all[0].socket.closed || honest.length("a") != 1 {
		t.Errorf("%d bytes are held, and the oldest is closed: %t", lent, all[0].socket.closed)
	}
}

func TestEndlessChannelsAreRefused(t *testing.T) {
	b := newBroker(t)
	var opens []byte
	for id := range uint16(2000) {
		opens = append(opens, methods(id+2, &frame.ChannelOpen{})...)
	}
	for range 40 {
		c := b.connect(0)
		c.write(opens)
		if m := c.farewell(); m != nil {
			if m.Code != frame.NotAllowed || !strings.Contains(m.Text, "limit of 131072") {
				t.Errorf("got %+v", m)
			}
			b.connect(0).do(&frame.QueueDeclare{Exclusive: true}, &frame.BasicConsume{})
			return
		}
	}
	t.Error("80,000 channels were opened on one core")
}

func TestEndlessConsumersAreRefused(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	heavy := &frame.BasicConsume{Queue: "q", ConsumerTag: "again", Arguments: table("padding", strings.Repeat("x", 127<<10))}
	for range 600 { // those that have gone count no more
		c.do(heavy, &frame.BasicCancel{ConsumerTag: "again"})
	}
	heavy.ConsumerTag = ""
	c.write(bytes.Repeat(methods(1, heavy), 600))
	if m := c.farewell(); m == nil || m.Code != frame.NotAllowed {
		t.Errorf("got %+v", m)
	}
}
