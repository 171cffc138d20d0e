package bench

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// keysPerPattern is how many routing keys match each binding of a Topic workload.
const keysPerPattern = 4

// topology names a run's exchanges and queues, and remembers which it has created.
type topology struct {
	w *Workload
	// prefix starts every name. It is short because names travel with each message.
	prefix            string
	queues, exchanges []string
}

func newTopology(w *Workload) *topology {
	return &topology{w: w, prefix: "wb" + strings.ToLower(rand.Text()[:7])}
}

func (t *topology) queue(i int) string { return t.prefix + strconv.Itoa(i) }

// entry is the queue in which messages for queue i first land.
func (t *topology) entry(i int) string {
	if t.w.TTL > 0 {
		return t.queue(i) + "d"
	}
	return t.queue(i)
}

func (t *topology) deadLetterExchange() string { return t.prefix + "x" }

// binding returns the key or pattern of a queue's nth binding.
func (t *topology) binding(queue, n int) string {
	switch n += queue * t.w.bindings(); t.w.Exchange {
	case Direct:
		return "k" + strconv.Itoa(n)
	case Topic:
		regions := [...]string{"eu", "us", "ap", "sa"}
		return fmt.Sprintf("%s.%d.*.#", regions[n%len(regions)], n/len(regions))
	default:
		return ""
	}
}

// route returns the exchange and the nth routing key that lead to a target.
func (t *topology) route(target, n int) (exchange, key string) {
	if t.w.Exchange == Default {
		return "", t.entry(target)
	}
	key = t.binding(target, n%t.w.bindings())
	if stem, ok := strings.CutSuffix(key, "*.#"); ok {
		key = stem + [keysPerPattern]string{"cart", "order.new", "user.login.ok", "stock.low"}[n/t.w.bindings()]
	}
	return t.prefix, key
}

// declarations returns the methods that build the topology, in order.
func (t *topology) declarations() (methods []frame.Method) {
	w := t.w
	add := func(m ...frame.Method) { methods = append(methods, m...) }
	if w.Exchange != Default {
		add(&frame.ExchangeDeclare{Exchange: t.prefix, Type: string(w.Exchange), Durable: true})
	}
	if w.TTL > 0 {
		add(&frame.ExchangeDeclare{Exchange: t.deadLetterExchange(), Type: string(Direct), Durable: true})
	}
	for i := range w.Queues {
		add(&frame.QueueDeclare{Queue: t.queue(i), Durable: true, Arguments: t.queueArguments()})
		if w.TTL > 0 {
			delay := classic(nil).
				With("x-message-ttl", frame.Int(w.TTL.Milliseconds())).
				WithString("x-dead-letter-exchange", t.deadLetterExchange()).
				WithString("x-dead-letter-routing-key", t.queue(i))
			add(&frame.QueueBind{Queue: t.queue(i), Exchange: t.deadLetterExchange(), RoutingKey: t.queue(i)},
				&frame.QueueDeclare{Queue: t.entry(i), Durable: true, Arguments: delay})
		}
		for n := 0; w.Exchange != Default && n < w.bindings(); n++ {
			add(&frame.QueueBind{Queue: t.entry(i), Exchange: t.prefix, RoutingKey: t.binding(i, n)})
		}
	}
	return methods
}

func (t *topology) queueArguments() frame.Table {
	if t.w.Priorities == 0 {
		return classic(t.w.QueueArguments)
	}
	return withDefault(classic(t.w.QueueArguments), "x-max-priority", frame.Int(int64(t.w.Priorities)))
}

// classic names the queue type, since a vhost's default may be another.
func classic(arguments frame.Table) frame.Table {
	return withDefault(arguments, "x-queue-type", frame.String("classic"))
}

func withDefault(t frame.Table, name string, v frame.Value) frame.Table {
	if t.Get(name).Present() {
		return t
	}
	return slices.Clip(t).With(name, v)
}

// declare builds the topology. Even if it fails, remove is due.
func (t *topology) declare(ctx context.Context, d wire.Dialer) error {
	c, err := d.Dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	for _, m := range t.declarations() {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Abandoning a call would leave it unknown whether there is something to remove.
		if err := t.apply(context.WithoutCancel(ctx), c, m); err != nil {
			return err
		}
	}
	return c.Shutdown(ctx)
}

func (t *topology) apply(ctx context.Context, c *wire.Conn, m frame.Method) (err error) {
	switch m := m.(type) {
	case *frame.ExchangeDeclare:
		if _, err = wire.Call[*frame.ExchangeDeclareOk](ctx, c, m); err == nil {
			t.exchanges = append(t.exchanges, m.Exchange)
		}
	case *frame.QueueDeclare:
		if _, err = wire.Call[*frame.QueueDeclareOk](ctx, c, m); err == nil {
			t.queues = append(t.queues, m.Queue)
		}
	default:
		_, err = wire.Call[*frame.QueueBindOk](ctx, c, m)
	}
	return err
}

// remove deletes what declare created, even once ctx is done, and returns how many messages
// the queues held. It makes its own connection, as the run's may be broken or blocked.
func (t *topology) remove(ctx context.Context, d wire.Dialer) (held uint64, _ error) {
	if len(t.queues)+len(t.exchanges) == 0 {
		return 0, nil
	}
	ctx = context.WithoutCancel(ctx)
	c, err := d.Dial(ctx)
	if err != nil {
		return 0, err
	}
	defer c.Close()
	for _, name := range slices.Backward(t.queues) {
		deleted, err := wire.Call[*frame.QueueDeleteOk](ctx, c, &frame.QueueDelete{Queue: name})
		if err != nil {
			return 0, err
		}
		held += uint64(deleted.Messages)
	}
	for _, name := range t.exchanges {
		if _, err := wire.Call[*frame.ExchangeDeleteOk](ctx, c, &frame.ExchangeDelete{Exchange: name}); err != nil {
			return 0, err
		}
	}
	return held, c.Shutdown(ctx)
}
