package loadtest

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/cmd/warren/flagtype"
	"github.com/warrenmq/warren/frame"
)

// overrides is the flags that change a preset. Those not given are nil.
type overrides struct {
	Duration *time.Duration `placeholder:"5s" help:"How long to publish. In a group, it changes only the presets that run for the default 5s."`
	Messages *int           `placeholder:"N" help:"How many messages to publish in all."`
	Rate     *int           `placeholder:"N" help:"Messages a second in all; 0 is as many as possible."`
	Window   *int           `placeholder:"N" help:"Messages that a publisher may be ahead of its consumers; 0 is any number."`

	Publishers *int              `placeholder:"N" help:"Publishers in all."`
	Consumers  *int              `placeholder:"N" help:"Consumers on each queue."`
	Queues     *int              `placeholder:"N" help:"Queues."`
	Channels   *int              `placeholder:"N" help:"Channels that each publisher uses in turn."`
	QueueArg   map[string]string `mapsep:"none" placeholder:"KEY=VALUE" help:"Queue argument, repeatable. Integers, true and false are sent as such."`
	Exchange   *string           `placeholder:"TYPE" help:"Publish through a default, direct, fanout, topic, headers or x-delayed-message exchange."`
	Bindings   *int              `placeholder:"N" help:"Bindings of each queue, used in turn."`
	Keys       *int              `placeholder:"N" help:"Distinct routing keys for each queue of a topic exchange."`
	TTL        *time.Duration    `placeholder:"1ms" help:"Send messages through a delay queue with this TTL, and report how late they are."`
	MixedTTL   *bool             `negatable:"" help:"Give each message a TTL of its own, from 1 ms to --ttl."`

	Size       *flagtype.Size `placeholder:"BYTES" help:"Body size, such as 256 or 4KiB; at least 16."`
	Headers    *int           `placeholder:"N" help:"Headers on each message."`
	Priorities *int           `placeholder:"N" help:"Priority levels to mix."`
	Persistent *bool          `negatable:"" help:"Publish persistent messages."`
	Properties *bool          `negatable:"" help:"Set every message property."`
	Writes     *string        `placeholder:"UNIT" help:"Put a batch, a message or a frame in each write."`

	Confirms    *int           `placeholder:"N" help:"Unconfirmed messages that a publisher may have; 0 turns confirms off."`
	Commit      *int           `placeholder:"N" help:"Messages in each transaction; 0 turns transactions off."`
	AckEvery    *int           `xor:"ack" placeholder:"N" help:"Deliveries that each ack settles."`
	AutoAck     bool           `xor:"ack" help:"Consume without acks."`
	Prefetch    *int           `placeholder:"N" help:"Prefetch of consumers that ack; 0 is unlimited."`
	ShuffleAcks *bool          `negatable:"" help:"Ack each --ack-every deliveries one by one, out of order."`
	Get         *bool          `negatable:"" help:"Poll with basic.get instead of consuming."`
	Retries     *int           `placeholder:"N" help:"Times that each message is nacked and requeued before it is acked."`
	RetryTTL    *time.Duration `placeholder:"1ms" help:"Retry by rejecting to a queue with this TTL, which sends the message back."`

	Purge *int  `placeholder:"N" help:"Fill another queue with N messages first, and purge it during the run."`
	Spin  *bool `negatable:"" help:"Keep the generator awake between messages, so that latency leaves out its wake-up."`
}

// applyLength sets when publishing ends. In a group, --duration changes only the presets that run for
// the default time, and keeps their limit on messages: the others would become different workloads.
func (l *overrides) applyLength(j *job) {
	switch {
	case l.Messages != nil, l.Duration != nil && j.named:
		j.Duration, j.Messages = 0, 0
	case j.Duration != bench.DefaultDuration:
		return
	}
	override(&j.Duration, l.Duration)
	override(&j.Messages, l.Messages)
}

func (l *overrides) apply(j *job) error {
	l.applyLength(j)
	w := &j.Workload
	if l.Exchange != nil {
		if exchange := exchangeNamed(*l.Exchange); exchange != w.Exchange {
			w.Exchange, w.Bindings, w.Keys = exchange, 0, 0
		}
	}
	if l.Writes != nil {
		if w.Writes = bench.Writes(*l.Writes); w.Writes == "batch" {
			w.Writes = bench.Batched
		}
	}
	if l.AutoAck {
		w.AckEvery = 0
	}
	override(&w.Rate, l.Rate)
	override(&w.Window, l.Window)
	override(&w.Publishers, l.Publishers)
	override(&w.Consumers, l.Consumers)
	override(&w.Queues, l.Queues)
	override(&w.Bindings, l.Bindings)
	override(&w.TTL, l.TTL)
	override(&w.Size, (*int)(l.Size))
	override(&w.Headers, l.Headers)
	override(&w.Priorities, l.Priorities)
	override(&w.Persistent, l.Persistent)
	override(&w.Confirms, l.Confirms)
	override(&w.AckEvery, l.AckEvery)
	override(&w.Prefetch, l.Prefetch)
	override(&w.Channels, l.Channels)
	override(&w.Keys, l.Keys)
	override(&w.MixedTTL, l.MixedTTL)
	override(&w.Properties, l.Properties)
	override(&w.Commit, l.Commit)
	override(&w.ShuffleAcks, l.ShuffleAcks)
	override(&w.Get, l.Get)
	override(&w.Retries, l.Retries)
	override(&w.RetryTTL, l.RetryTTL)
	override(&w.Purge, l.Purge)
	override(&w.Spin, l.Spin)
	for _, name := range slices.Sorted(maps.Keys(l.QueueArg)) {
		if name == "" || len(name) > math.MaxUint8 {
			return errors.New("a queue argument's name must have 1 to 255 bytes")
		}
		w.QueueArguments = w.QueueArguments.With(name, fieldValue(l.QueueArg[name]))
	}
	if l.Prefetch != nil && w.Prefetch > 0 && w.AckEvery == 0 {
		return errors.New("--prefetch has no effect with auto-ack: give --ack-every too")
	}
	return w.Validate()
}

func override[T any](field, flag *T) {
	if flag != nil {
		*field = *flag
	}
}

func exchangeNamed(name string) bench.Exchange {
	if name == "default" {
		return bench.Default
	}
	return bench.Exchange(name)
}

func fieldValue(text string) frame.Value {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return frame.Int(n)
	}
	if text == "true" || text == "false" {
		return frame.Bool(text == "true")
	}
	return frame.String(text)
}
