package differential

import (
	"fmt"
	"slices"
)

// A lane is a work queue, and a dead-letter exchange and queue that serve it alone. Publishes
// reach only work queues and dead letters stay in their lane, so no two queues race to a third.
const (
	lanes            = 3
	routingExchanges = 4
)

// queueName is one of a lane's two queues.
type queueName struct {
	lane   int
	isDead bool
}

func (q queueName) String() string {
	if q.isDead {
		return fmt.Sprint(scope, "dead", q.lane)
	}
	return fmt.Sprint(scope, "work", q.lane)
}

func (q queueName) partner() queueName { return queueName{q.lane, !q.isDead} }

func queueNames() []queueName {
	var names []queueName
	for lane := range lanes {
		names = append(names, queueName{lane, false}, queueName{lane, true})
	}
	return names
}

func parseQueueName(text string) (_ queueName, ok bool) {
	names := queueNames()
	if i := slices.IndexFunc(names, func(q queueName) bool { return q.String() == text }); i >= 0 {
		return names[i], true
	}
	return queueName{}, false
}

func routingExchange(i int) string { return fmt.Sprint(scope, "x", i) }

func deadLetterExchange(lane int) string { return fmt.Sprint(scope, "dlx", lane) }

func exchangeNames() []string {
	var names []string
	for i := range routingExchanges {
		names = append(names, routingExchange(i))
	}
	for lane := range lanes {
		names = append(names, deadLetterExchange(lane))
	}
	return names
}
