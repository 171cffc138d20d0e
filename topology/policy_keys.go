package topology

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/warrenmq/warren/frame"
)

// policyKey is a key that a policy's definition may have.
type policyKey struct {
	name string
	// only is the one queue type that takes it, if not all do. As in RabbitMQ, a policy
	// with such a key is passed over as a whole for queues of another type.
	only     QueueType
	operator bool // an operator policy may have it
	// check is nil for a key that has no effect here. Otherwise what names the value in its refusal.
	check func(frame.Value) string
	what  string
}

func policyKeys() []policyKey {
	count := integer(0, math.MaxInt64, "")
	anyInteger := func(v frame.Value) string {
		if _, ok := v.Int(); !ok {
			return NotAnInteger(v)
		}
		return ""
	}
	return []policyKey{
		{"message-ttl", "", true, count, "message TTL"},
		{"expires", "", true, integer(1, math.MaxInt64, ""), "queue expiry"},
		{"max-length", "", true, count, "maximum length"},
		{"max-length-bytes", "", true, count, "maximum length in bytes"},
		{"overflow", "", true, overflow, "overflow value"},
		{"dead-letter-exchange", "", false, routingKey, "dead letter exchange name"},
		{"dead-letter-routing-key", "", false, routingKey, "dead letter routing key"},
		{"dead-letter-strategy", Quorum, false, deadLetterStrategy, "dead letter strategy"},
		{"delivery-limit", Quorum, true, anyInteger, "delivery limit"},
		{"consumer-timeout", "", false, count, "consumer timeout"},
		{"queue-mode", Classic, false, queueMode, "queue-mode value"},
		{"queue-version", "", true, queueVersion, "queue-version value"},
		{"queue-master-locator", Classic, false, leaderLocator, "queue master locator value"},
		{"queue-leader-locator", "", false, leaderLocator, "queue leader locator value"},
		{argAlternateExchange, "", false, routingKey, "alternate exchange name"},

		{name: "ha-mode", operator: true}, {name: "ha-params", operator: true},
		{name: "ha-sync-mode", operator: true}, {name: "ha-sync-batch-size"},
		{name: "ha-promote-on-shutdown"}, {name: "ha-promote-on-failure"},
		{name: "federation-upstream"}, {name: "federation-upstream-set"},
		{name: "max-in-memory-length", only: Quorum, operator: true},
		{name: "max-in-memory-bytes", only: Quorum, operator: true},
		{name: "target-group-size", only: Quorum, operator: true},
		{name: "max-age", only: stream}, {name: "initial-cluster-size", only: stream},
		{name: "stream-max-segment-size-bytes", only: stream}, {name: "stream-filter-size-bytes", only: stream},
	}
}

// prepare checks the policy and works out where it applies. It returns the keys that have no effect.
func (p *Policy) prepare() (ignored []string, _ *frame.Error) {
	refuse := func(format string, args ...any) ([]string, *frame.Error) {
		return nil, invalid("Validation failed\n\n"+format+"\n", args...)
	}
	if err := checkName("policy", p.Name); err != nil {
		return nil, err
	}
	var err error
	if p.pattern, err = CompilePattern(p.Pattern); err != nil {
		return refuse("pattern should be regular expression but is invalid: %v", err)
	}
	switch p.ApplyTo = cmp.Or(p.ApplyTo, ApplyToAll); p.ApplyTo {
	case ApplyToAll, ApplyToQueues, ApplyToClassic, ApplyToQuorum, ApplyToStreams, ApplyToExchanges:
	default:
		return refuse("apply-to '%s' unrecognised; should be one of: 'queues', 'classic_queues', "+
			"'quorum_queues', 'streams', 'exchanges', or 'all'", p.ApplyTo)
	}
	if len(p.Definition) == 0 {
		return refuse("no policy provided")
	}
	if !p.fields().Check() { // the journal keeps the definition one level down
		return refuse("the definition is nested too deeply")
	}
	p.Definition, _ = new(frame.Sorter).Sort(p.Definition)
	queues := p.ApplyTo == ApplyToAll || p.ApplyTo == ApplyToQueues
	p.classic, p.quorum = queues || p.ApplyTo == ApplyToClassic, queues || p.ApplyTo == ApplyToQuorum
	keys := policyKeys()
	for name, value := range p.Definition.All() {
		i := slices.IndexFunc(keys, func(k policyKey) bool { return k.name == string(name) && (k.operator || !p.Operator) })
		if i < 0 {
			return refuse(`[{<<"%s">>,%s}] are not recognised policy settings`, name, term(value))
		}
		k := keys[i]
		if k.check == nil {
			ignored = append(ignored, k.name)
		} else if k.check(value) != "" {
			return refuse("%s is not a valid %s", term(value), k.what)
		}
		// A delivery limit meant for quorum queues must not start to drop classic queues' messages,
		// so those get one only from a policy that names their type.
		p.classic = p.classic && (k.only == "" || k.only == Classic || k.name == "delivery-limit" && p.ApplyTo == ApplyToClassic)
		p.quorum = p.quorum && (k.only == "" || k.only == Quorum)
	}
	return ignored, nil
}

// term shows a value as RabbitMQ's texts do.
func term(v frame.Value) string {
	if v.Kind == frame.KindString {
		return fmt.Sprintf(`<<"%s">>`, v)
	}
	return v.String()
}
