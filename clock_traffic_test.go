package warren_test

import (
	"crypto/tls"
	"math"
	"net"
	"sync"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/netpoll/tlstest"
)

// dialWith returns a channel that is not in confirm mode.
func (c *client) dialWith(url string, config amqp.Config) *amqp.Channel {
	c.t.Helper()
	conn, err := amqp.DialConfig(url, config)
	c.ok(err)
	ch, err := conn.Channel()
	c.ok(err)
	return ch
}

func TestUnconfirmedPublishesPrecedeAdvance(t *testing.T) {
	ca := tlstest.NewCA(t)
	options := secured(ca.Issue(), warren.TLS{})
	options.AMQP, options.Shards = freePort, 2
	c, clock := newTimedClient(t, options)
	queues, urls := c.chain(time.Hour), c.broker.URLs(warren.AMQP)
	withNagle := func(network, address string) (net.Conn, error) {
		conn, err := net.Dial(network, address)
		c.ok(err)
		return conn, conn.(*net.TCPConn).SetNoDelay(false)
	}
	for name, ch := range map[string]*amqp.Channel{
		"plain": c.dialWith(urls[0].String(), amqp.Config{}),
		"Nagle": c.dialWith(urls[0].String(), amqp.Config{Dial: withNagle}),
		"TLS":   c.dialWith(urls[1].String(), amqp.Config{TLSClientConfig: &tls.Config{RootCAs: ca.Client(nil).RootCAs}}),
	} {
		for _, burst := range []struct{ times, count, size int }{{30, 1, 10}, {10, 30, 10}, {1, 3000, 100}, {1, 10, 1 << 20}} {
			m := amqp.Publishing{DeliveryMode: amqp.Persistent, Body: make([]byte, burst.size)}
			for range burst.times {
				c.ok(ch.Qos(0, 0, false)) // after an answer, the kernel delays its acknowledgements
				for range burst.count {
					c.ok(ch.Publish("", queues[0], false, false, m))
				}
				clock.Advance(time.Hour)
				if dead, err := c.QueuePurge(queues[1], false); err != nil || dead != burst.count {
					t.Fatalf("%s: %d of %d messages of %d bytes expired: %v", name, dead, burst.count, burst.size, err)
				}
			}
		}
	}
}

func TestAHangUpPrecedesAdvance(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{Shards: 2})
	for range 50 {
		c.declare("q", amqp.Table{"x-expires": 1000})
		socket, err := net.Dial("tcp", hostOf(t, c.broker.URL()))
		c.ok(err)
		ch := c.dialWith(c.broker.URL(), amqp.Config{Dial: func(string, string) (net.Conn, error) { return socket, nil }})
		_, err = ch.Consume("q", "", false, false, false, false, nil)
		c.ok(err)
		c.ok(socket.Close())
		clock.Advance(time.Second)
		if _, err := c.another().QueueDeclarePassive("q", false, false, false, false, nil); err == nil {
			t.Fatal("the queue has outlived its consumer by a second")
		}
	}
}

func TestSteadyTrafficDoesNotHoldAdvance(t *testing.T) {
	var log transcript
	c, clock := newTimedClient(t, warren.Options{Shards: 2, Logger: log.logger()})
	c.declare("work", deadLettersTo("wait"), amqp.Table{"x-max-length": 100})
	c.declare("wait", deadLettersTo("work"), ttl(time.Millisecond), amqp.Table{"x-max-length": 100})
	publisher := c.dialWith(c.broker.URL(), amqp.Config{})
	deliveries, err := c.another().Consume("work", "", false, false, false, false, nil)
	c.ok(err)
	var traffic sync.WaitGroup
	traffic.Go(func() {
		for range 1_000_000 {
			if publisher.Publish("", "wait", false, false, amqp.Publishing{}) != nil {
				return
			}
		}
	})
	traffic.Go(func() {
		for d := range deliveries {
			_ = d.Reject(false) // fails once the broker has closed
		}
	})
	c.eventually("a first message", func() bool { return c.ready("wait") > 0 })
	for range 20 {
		clock.Advance(day)
	}
	c.ok(c.broker.Close())
	traffic.Wait()
	if log.has("the clock") {
		t.Error("an Advance met its limits")
	}
}

func TestABlockedPublisherDoesNotHoldAdvance(t *testing.T) {
	var log transcript
	c, clock := newTimedClient(t, warren.Options{MinFreeDisk: math.MaxInt64 / 4, Logger: log.logger()})
	c.declare("q")
	blocked := c.conn.NotifyBlocked(make(chan amqp.Blocking, 1))
	var publishing sync.WaitGroup
	publishing.Go(func() { _ = c.Publish("", "q", false, false, amqp.Publishing{Body: make([]byte, 15<<20)}) })
	await(t, "connection.blocked", blocked)
	for range 20 {
		clock.Advance(day)
	}
	c.ok(c.broker.Close())
	publishing.Wait()
	if log.has("the clock") {
		t.Error("an Advance met its limits")
	}
}

func TestConnectionsKeepRealTime(t *testing.T) {
	c, clock := newTimedClient(t, warren.Options{})
	c.declare("q")
	c.send("q", persistent(), 1)
	unacked := c.take("q", 1)[0]
	greeting, err := net.Dial("tcp", hostOf(t, c.broker.URL()))
	c.ok(err)
	clock.Advance(365 * day)
	c.ok(unacked.Ack(false))
	c.holds("q", 0)
	c.ok(c.dialWith(c.broker.URL(), amqp.Config{Dial: func(string, string) (net.Conn, error) { return greeting, nil }}).Close())

	c.options.AckTimeout = time.Millisecond
	c.restart()
	closed := c.NotifyClose(make(chan *amqp.Error, 1))
	c.send("q", persistent(), 2)
	c.take("q", 2)
	if err := await(t, "the ack timeout", closed); err.Code != amqp.PreconditionFailed {
		t.Errorf("closed with %v", err)
	}
}
