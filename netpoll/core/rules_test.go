package core_test

import (
	"math/rand/v2"
	"time"

	"github.com/warrenmq/warren/frame"
)

// dice is a simulation's only source of chance.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

// queueRules are the arguments of a simulated queue.
type queueRules struct {
	name                                  string
	quorum, singleActive, atLeastOnce     bool
	transient, lazy                       bool
	autoAcks                              bool // whether any consumer may do without acks, which excuses losses
	ttl                                   time.Duration
	maxLength, maxPriority, deliveryLimit int // 0 for none
	overflow                              string
}

func randomRules(d dice, name string) queueRules {
	r := queueRules{
		name: name, quorum: d.oneIn(3), singleActive: d.oneIn(4), lazy: d.oneIn(3), autoAcks: d.oneIn(2),
		ttl:       pick(d, forever, forever, forever, 0, time.Second, 5*time.Second),
		maxLength: pick(d, 0, 0, 0, 3, 70), deliveryLimit: pick(d, 0, 0, 2),
	}
	overflows := []string{"drop-head", "reject-publish"}
	if !r.quorum {
		r.maxPriority, overflows = pick(d, 0, 0, 5, 255), append(overflows, "reject-publish-dlx")
		r.transient = d.oneIn(5)
	}
	if r.maxLength > 0 {
		r.overflow = pick(d, overflows...)
	}
	if r.atLeastOnce = r.quorum && d.oneIn(2); r.atLeastOnce {
		r.overflow = "reject-publish"
	}
	return r
}

func (r *queueRules) refuses() bool { return r.maxLength > 0 && r.overflow != "drop-head" }

// takesDelays leaves out the queues that could lose a message after the delayed exchange has confirmed it.
func (r *queueRules) takesDelays() bool { return !r.refuses() && !r.transient }

func (a *account) declaration() *frame.QueueDeclare {
	var arguments []any
	add := func(wanted bool, name string, value any) {
		if wanted {
			arguments = append(arguments, name, value)
		}
	}
	add(a.quorum, "x-queue-type", "quorum")
	add(a.lazy && !a.quorum, "x-queue-mode", "lazy")
	add(a.singleActive, "x-single-active-consumer", true)
	add(a.atLeastOnce, "x-dead-letter-strategy", "at-least-once")
	add(a.ttl != forever, "x-message-ttl", int(a.ttl.Milliseconds()))
	add(a.maxLength > 0, "x-max-length", a.maxLength)
	add(a.overflow != "", "x-overflow", a.overflow)
	add(a.maxPriority > 0, "x-max-priority", a.maxPriority)
	add(a.deliveryLimit > 0, "x-delivery-limit", a.deliveryLimit)
	m := &frame.QueueDeclare{Queue: a.name, Durable: !a.transient, Arguments: table(arguments...)}
	if a.graveyard != nil {
		m.Arguments = deadLetterTo(a.graveyard.name, arguments...)
	}
	return m
}
