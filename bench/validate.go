package bench

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

const (
	maxSize        = 512 << 20
	maxConnections = math.MaxUint16 // one address has no more ports
	maxChannels    = 2047           // as RabbitMQ offers
	maxHeaders     = 100            // they fit the smallest frame
	maxBindings    = 1 << 20
	maxKeys        = 1 << 24
	maxRetries     = 100
	maxEncoded     = 2 << 30 // bytes of messages that all publishers keep ready
)

// Validate returns the first reason why w cannot run.
func (w Workload) Validate() error {
	for _, f := range []struct {
		name             string
		value, low, high int
	}{
		{"publishers", w.Publishers, 1, maxConnections},
		{"consumers", w.Consumers, 0, maxConnections},
		{"queues", w.Queues, 1, maxConnections},
		{"channels", w.Channels, 0, maxChannels},
		{"bindings", w.Bindings, 0, maxBindings},
		{"keys", w.Keys, 0, maxKeys},
		{"size", w.Size, MinSize, maxSize},
		{"headers", w.Headers, 0, maxHeaders},
		{"priorities", w.Priorities, 0, math.MaxUint8},
		{"rate", w.Rate, 0, math.MaxInt32},
		{"window", w.Window, 0, math.MaxInt32},
		{"confirms", w.Confirms, 0, math.MaxInt32},
		{"commit", w.Commit, 0, math.MaxInt32},
		{"ack-every", w.AckEvery, 0, math.MaxInt32},
		{"prefetch", w.Prefetch, 0, math.MaxUint16},
		{"retries", w.Retries, 0, maxRetries},
		{"messages", w.Messages, 0, maxSequence},
		{"purge", w.Purge, 0, math.MaxInt32},
	} {
		if f.value < f.low || f.value > f.high {
			return fmt.Errorf("%s must be from %d to %d, not %d", f.name, f.low, f.high, f.value)
		}
	}
	for _, check := range []func() error{w.checkPattern, w.checkRouting, w.checkPublishing, w.checkConsuming, w.checkSize, w.checkNeighbours} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

// checkPattern refuses the settings that a pattern would ignore.
func (w Workload) checkPattern() error {
	heeded := Workload{
		Name: w.Name, About: w.About, Pattern: w.Pattern, Publishers: w.Publishers, Duration: w.Duration, Messages: w.Messages,
		Queues: 1, Consumers: 1, Size: w.Size, Prefetch: w.Prefetch,
	}
	settings := "publishers, size"
	switch w.Pattern {
	case Stream:
		return nil
	case RPC, ChurnQueues:
	case ChurnConnections, ChurnChannels:
		heeded.Size, settings = MinSize, "publishers"
	case Library:
		heeded.Window, heeded.AckEvery, heeded.Persistent = w.Window, w.AckEvery, w.Persistent
		settings += ", window, ack-every, prefetch, persistent"
	default:
		return fmt.Errorf("unknown pattern %q", w.Pattern)
	}
	if !reflect.DeepEqual(w, heeded) {
		return fmt.Errorf("only these can be set: %s, duration and messages", settings)
	}
	return nil
}

func (w Workload) checkRouting() error {
	switch {
	case !slices.Contains([]Exchange{Default, Direct, Fanout, Topic, Headers, Delayed}, w.Exchange):
		return fmt.Errorf("exchange must be default, direct, fanout, topic, headers or %s, not %q", Delayed, w.Exchange)
	case w.Bindings > 1 && (w.Exchange == Default || w.Exchange == Fanout):
		return errors.New("several bindings need a headers, direct or topic exchange")
	case w.Keys > 0 && w.Exchange != Topic:
		return errors.New("a number of keys needs a topic exchange")
	case w.TTL < 0 || w.TTL%time.Millisecond != 0:
		return fmt.Errorf("ttl must be a positive number of whole milliseconds, not %v", w.TTL)
	case w.MixedTTL && w.TTL == 0:
		return errors.New("mixed ttls need a ttl, which is the longest")
	case !w.QueueArguments.Check():
		return errors.New("the queue arguments are malformed")
	}
	return nil
}

func (w Workload) checkPublishing() error {
	switch {
	case w.Duration < 0 || w.Duration == 0 && w.Messages == 0:
		return errors.New("a positive duration or number of messages is needed")
	case w.Writes != Batched && w.Writes != PerMessage && w.Writes != PerFrame:
		return fmt.Errorf("writes must be batch, message or frame, not %q", w.Writes)
	case w.confirmWindow() == 0 && (w.Backlog || w.Consumers == 0):
		return errors.New("publishing while nothing consumes needs confirms or transactions")
	case w.Commit > 0 && (w.Confirms > 0 || w.Channels > 1 || w.Rate > 0):
		return errors.New("transactions go with neither confirms, several channels nor a fixed rate")
	case w.Window > 0 && w.Commit > w.Window:
		return fmt.Errorf("a transaction of %d messages does not fit a window of %d", w.Commit, w.Window)
	}
	return nil
}

func (w Workload) checkConsuming() error {
	switch {
	case w.Prefetch > 0 && w.AckEvery > w.Prefetch && !w.Get:
		return fmt.Errorf("an ack every %d messages would never be sent with a prefetch of %d", w.AckEvery, w.Prefetch)
	case w.Consumers == 0 && (w.Backlog || w.TTL > 0 || w.Get || w.Retries > 0):
		return errors.New("a backlog, a ttl, polling or retrying needs consumers")
	case w.ShuffleAcks && (w.AckEvery < 2 || w.AckEvery > math.MaxUint16):
		return fmt.Errorf("shuffled acks need an ack-every from 2 to %d", math.MaxUint16)
	case w.Retries > 0 && w.AckEvery != 1:
		return errors.New("retries need an ack-every of 1")
	case w.RetryTTL < 0 || w.RetryTTL%time.Millisecond != 0:
		return fmt.Errorf("retry-ttl must be a positive number of whole milliseconds, not %v", w.RetryTTL)
	case w.RetryTTL > 0 && w.Retries == 0:
		return errors.New("a retry-ttl needs retries")
	}
	return nil
}

func (w Workload) checkSize() error {
	const framing, header, properties = 100, 25, 200 // roughly
	message := float64(framing + header*w.Headers + w.Size)
	if w.Properties {
		message += properties
	}
	connections := w.Publishers + w.Queues*w.Consumers
	if w.Pattern != Stream {
		connections = 2 * w.Publishers
	}
	streams := max(w.Publishers, w.targets()) * w.channels() * w.levels() * w.ttls()
	switch {
	case connections > maxConnections:
		return fmt.Errorf("publishers and consumers need more than %d connections", maxConnections)
	case streams*max(w.Retries, 1) > maxStreams:
		return fmt.Errorf("publishers, queues, channels, priorities, ttls and retries make more than %d sequences to check", maxStreams)
	case message*float64(streams*w.keys()+w.Publishers*w.Commit) > maxEncoded:
		return errors.New("publishers, routing keys, priorities, transactions and size need more than 2 GiB of prepared messages")
	}
	return nil
}

func (w Workload) checkNeighbours() error {
	if w.disturbed() && w.Backlog {
		return errors.New("a backlog goes with neither neighbours nor a purge")
	}
	for _, n := range w.neighbours() {
		if n.Pattern != Stream || n.Backlog || n.disturbed() {
			return fmt.Errorf("%s: a neighbour must be a plain stream", n.Name)
		}
		if err := n.Validate(); err != nil {
			return fmt.Errorf("%s: %w", n.Name, err)
		}
	}
	return nil
}
