package differential

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warrenmq/warren/frame"
)

// blindKey is the only BCC key, and no other kind of routing key.
const blindKey = "a.blind"

func (g *generator) publish(at address) frame.Method {
	// A commit lets its publishes loose at once. They would race with its acks, and with
	// dead letters on their way back.
	if c := g.channel(at); len(c.settled) > 0 || c.published && g.hasLoop() {
		return nil
	}
	publish := &frame.BasicPublish{RoutingKey: g.workQueueKey(), Mandatory: g.chance(30)}
	if g.chance(40) {
		return publish
	}
	name, ok := g.pickExchange()
	if x, exists := g.exchange(name); !ok || exists && x.Internal && g.chance(95) {
		return nil
	}
	publish.Exchange, publish.RoutingKey = name, g.routingKey()
	return publish
}

// hasLoop reports whether any dead-letter queue leads back to its work queue.
func (g *generator) hasLoop() bool {
	return slices.ContainsFunc(g.queues, func(q queueState) bool {
		return q.name.isDead && q.declaration.Arguments.Get("x-dead-letter-exchange").Present()
	})
}

func (g *generator) routingKey() string {
	return oneOf(g, "a", "a", "b", "a.b", "a.b", "a.b.c", "a..c", "")
}

func (g *generator) workQueueKey() string {
	return queueName{lane: g.random.IntN(lanes)}.String()
}

func (g *generator) content() (frame.Properties, []byte) {
	properties := frame.Properties(frame.NoProperties)
	maybe := func(percent int, p frame.Property, value []byte) {
		if g.chance(percent) {
			properties = properties.AppendWith(nil, p, value)
		}
	}
	maybe(60, frame.Headers, g.headers())
	maybe(25, frame.DeliveryMode, []byte{oneOf[byte](g, 1, frame.Persistent)})
	maybe(3, frame.Timestamp, []byte{0, 0, 0, 0, 0x60, 0, 0, 0})
	maybe(3, oneOf(g, frame.ContentType, frame.CorrelationID, frame.ReplyTo, frame.MessageID, frame.AppID), []byte("p"))
	switch {
	case g.random.IntN(200) == 0:
		maybe(100, oneOf(g, frame.Expiration, frame.UserID), []byte(oneOf(g, "soon", "-1")))
	case !g.hasQuorum && g.chance(8):
		maybe(100, frame.Expiration, []byte("0"))
	default:
		maybe(10, frame.Expiration, []byte(strconv.Itoa(hour)))
		maybe(45, frame.Priority, []byte{oneOf[byte](g, 0, 1, 2, 4, 5, 200)})
	}
	g.serial++
	return properties, fmt.Append(nil, "m", g.serial, strings.Repeat(".", oneOf(g, 0, 0, 4, 12)))
}

func (g *generator) headers() frame.Table {
	headers := g.matchableHeaders()
	if g.chance(15) {
		headers = headers.With("CC", frame.Array{}.With(frame.String(g.routingKey())).With(frame.String(g.workQueueKey())).Value())
	}
	if g.chance(15) {
		headers = headers.With("BCC", frame.Array{}.With(frame.String(blindKey)).Value())
	}
	return headers
}

// matchableHeaders draws from so few fields that messages often match bindings.
func (g *generator) matchableHeaders() frame.Table {
	var fields frame.Table
	for _, name := range []string{"h", "k", "x-h"} {
		if g.chance(35) {
			fields = fields.With(name, oneOf(g, g.integer(1), g.integer(1), frame.String("1"), frame.Value{Kind: frame.KindVoid}))
		}
	}
	return fields
}

func (g *generator) selectMode(at address) frame.Method {
	if c := g.channel(at); (c.confirms || c.transacts) && g.chance(90) {
		return nil
	}
	return oneOf[frame.Method](g, &frame.ConfirmSelect{}, &frame.ConfirmSelect{}, &frame.TxSelect{})
}

func (g *generator) endTransaction(at address) frame.Method {
	switch c := g.channel(at); {
	case !c.published && len(c.settled) == 0 && g.chance(99):
		return nil
	case c.mayHaveLostQueue, g.chance(25):
		return &frame.TxRollback{}
	}
	return &frame.TxCommit{}
}
