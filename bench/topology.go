package bench

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/warrenmq/warren/frame"
)

// keysPerPattern is how many routing keys match each binding of a Topic workload, by default.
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
	if t.w.delayQueues() {
		return t.queue(i) + "d"
	}
	return t.queue(i)
}

func (t *topology) retryQueue(i int) string { return t.queue(i) + "r" }

func (t *topology) deadLetterExchange() string { return t.prefix + "x" }

// binding returns the key or pattern of a queue's nth binding.
func (t *topology) binding(queue, n int) string {
	switch n += queue * t.w.bindings(); t.w.Exchange {
	case Direct, Delayed:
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
		n /= t.w.bindings()
		key = stem + [keysPerPattern]string{"cart", "order.new", "user.login.ok", "stock.low"}[n%keysPerPattern]
		if n >= keysPerPattern {
			key += "." + strconv.Itoa(n/keysPerPattern)
		}
	}
	return t.prefix, key
}

// matching returns the headers that a queue's nth binding to a Headers exchange asks for.
// Each value is shared with other bindings, so that only the two together select one.
func (t *topology) matching(queue, n int) frame.Table {
	if t.w.Exchange != Headers {
		return nil
	}
	const kinds = 10
	n += queue * t.w.bindings()
	return frame.Table{}.WithString("kind", "k"+strconv.Itoa(n%kinds)).WithString("tenant", "t"+strconv.Itoa(n/kinds))
}

// declarations returns the methods that build the topology, in order.
func (t *topology) declarations() (methods []frame.Method) {
	w := t.w
	if w.Pattern.churns() {
		return nil
	}
	add := func(m ...frame.Method) { methods = append(methods, m...) }
	if w.Exchange != Default {
		exchange := &frame.ExchangeDeclare{Exchange: t.prefix, Type: string(w.Exchange), Durable: true}
		if w.Exchange == Delayed {
			exchange.Arguments = frame.Table{}.WithString("x-delayed-type", string(Direct))
		}
		add(exchange)
	}
	deadLetters := w.delayQueues() || w.RetryTTL > 0
	if deadLetters {
		add(&frame.ExchangeDeclare{Exchange: t.deadLetterExchange(), Type: string(Direct), Durable: true})
	}
	for i := range w.Queues {
		add(&frame.QueueDeclare{Queue: t.queue(i), Durable: true, Arguments: t.queueArguments(i)})
		if deadLetters {
			add(t.bindDeadLetters(t.queue(i)))
		}
		if w.RetryTTL > 0 {
			add(t.holding(t.retryQueue(i), w.RetryTTL, t.queue(i)), t.bindDeadLetters(t.retryQueue(i)))
		}
		if w.delayQueues() && w.MixedTTL {
			add(t.holding(t.entry(i), 0, t.queue(i)))
		} else if w.delayQueues() {
			add(t.holding(t.entry(i), w.TTL, t.queue(i)))
		}
		for n := 0; w.Exchange != Default && n < w.bindings(); n++ {
			bind := &frame.QueueBind{Queue: t.entry(i), Exchange: t.prefix, RoutingKey: t.binding(i, n)}
			if w.Exchange == Headers {
				bind.Arguments = t.matching(i, n).WithString("x-match", "all")
			}
			add(bind)
		}
	}
	return methods
}

// holding declares a queue whose messages go on to the next when they expire: after ttl, unless that is 0.
func (t *topology) holding(name string, ttl time.Duration, next string) frame.Method {
	arguments := t.deadLettersTo(classic(nil), next)
	if ttl > 0 {
		arguments = arguments.With("x-message-ttl", frame.Int(ttl.Milliseconds()))
	}
	return &frame.QueueDeclare{Queue: name, Durable: true, Arguments: arguments}
}

func (t *topology) deadLettersTo(arguments frame.Table, queue string) frame.Table {
	return slices.Clip(arguments).
		WithString("x-dead-letter-exchange", t.deadLetterExchange()).
		WithString("x-dead-letter-routing-key", queue)
}

func (t *topology) bindDeadLetters(queue string) frame.Method {
	return &frame.QueueBind{Queue: queue, Exchange: t.deadLetterExchange(), RoutingKey: queue}
}

func (t *topology) queueArguments(i int) frame.Table {
	arguments := classic(t.w.QueueArguments)
	if t.w.Priorities > 0 {
		arguments = withDefault(arguments, "x-max-priority", frame.Int(int64(t.w.Priorities)))
	}
	if t.w.RetryTTL > 0 {
		arguments = t.deadLettersTo(arguments, t.retryQueue(i))
	}
	return arguments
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
