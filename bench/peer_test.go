package bench

import (
	"crypto/tls"
	"io"
	"net"
	"sync"
	"testing"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// peer is the least that passes for a broker. It agrees to everything, and hands each message
// straight to the one consumer of the queue that its routing key names.
type peer struct {
	tls       *tls.Config
	heartbeat uint16
	// intercept, if set, sees every frame first, and reports whether it has dealt with it.
	intercept func(net.Conn, frame.Frame) bool

	consumers sync.Map // queue name to net.Conn
	queues    sync.Map // the names that are declared
}

// start serves until the test ends.
func (p *peer) start(t testing.TB) Broker {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	scheme := "amqp://"
	if p.tls != nil {
		scheme, listener = "amqps://", tls.NewListener(listener, p.tls)
	}
	var running sync.WaitGroup
	t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			running.Go((&peerConn{peer: p, conn: conn}).serve)
		}
	})
	b, err := ParseURL(scheme + listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	return b
}

type peerConn struct {
	*peer
	conn, consumer       net.Conn
	confirming           bool
	published, confirmed uint64
	deliveries           []byte
}

func reply(conn net.Conn, m frame.Method) {
	channel := uint16(wire.Channel)
	if frame.ID(m).Class() == frame.ClassConnection {
		channel = 0
	}
	_, _ = conn.Write(frame.AppendMethod(nil, channel, m))
}

func (c *peerConn) serve() {
	defer func() { _ = c.conn.Close() }()
	buf := make([]byte, readSize)
	if _, err := io.ReadFull(c.conn, buf[:len(frame.ProtocolHeader)]); err != nil {
		return
	}
	reply(c.conn, &frame.ConnectionStart{Minor: 9})
	for kept := 0; ; {
		n, err := c.conn.Read(buf[kept:])
		if err != nil {
			return
		}
		b := buf[:kept+n]
		for {
			f, size, _ := frame.Next(b, wire.MaxFrameSize)
			if size == 0 {
				break
			}
			if c.intercept == nil || !c.intercept(c.conn, f) {
				c.handle(f, b[:size])
			}
			b = b[size:]
		}
		kept = copy(buf, b)
		c.flush()
	}
}

func (c *peerConn) handle(f frame.Frame, encoded []byte) {
	switch id := methodOf(f); {
	case f.Type == frame.TypeHeader || f.Type == frame.TypeBody:
		c.deliveries = append(c.deliveries, encoded...)
	case id == frame.IDBasicPublish:
		route, _, _ := frame.ParsePublish(f.Payload)
		if c.consumer == nil {
			consumer, _ := c.consumers.Load(string(route.Key()))
			c.consumer = consumer.(net.Conn)
		}
		c.published++
		c.deliveries = frame.AppendDeliver(c.deliveries, wire.Channel, consumerTag, c.published, false, route)
	case id != 0 && id != frame.IDBasicAck:
		m, _ := frame.ParseMethod(f.Payload)
		if answer := c.answer(m); answer != nil {
			reply(c.conn, answer)
		}
	}
}

func (c *peerConn) flush() {
	if len(c.deliveries) > 0 {
		_, _ = c.consumer.Write(c.deliveries)
		c.deliveries = c.deliveries[:0]
	}
	if c.confirming && c.confirmed < c.published {
		c.confirmed = c.published
		reply(c.conn, &frame.BasicAck{DeliveryTag: c.confirmed, Multiple: true})
	}
}

func (c *peerConn) answer(m frame.Method) frame.Method {
	switch m := m.(type) {
	case *frame.ConnectionStartOk:
		return &frame.ConnectionTune{Heartbeat: c.heartbeat}
	case *frame.ConnectionOpen:
		return &frame.ConnectionOpenOk{}
	case *frame.ConnectionClose:
		return &frame.ConnectionCloseOk{}
	case *frame.ChannelOpen:
		return &frame.ChannelOpenOk{}
	case *frame.QueueDeclare:
		c.queues.Store(m.Queue, nil)
		return &frame.QueueDeclareOk{}
	case *frame.QueueDelete:
		c.queues.Delete(m.Queue)
		return &frame.QueueDeleteOk{}
	case *frame.ConfirmSelect:
		c.confirming = true
		return &frame.ConfirmSelectOk{}
	case *frame.BasicQos:
		return &frame.BasicQosOk{}
	case *frame.BasicConsume:
		c.consumers.Store(m.Queue, c.conn)
		return &frame.BasicConsumeOk{}
	case *frame.BasicCancel:
		return &frame.BasicCancelOk{}
	}
	return nil
}
