package core_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/warrenmq/warren/frame"
)

const placedQueues = 10 * coreCount

// place declares queues, and returns how many each shard got.
func (c *client) place(prefix string, m frame.QueueDeclare) (counts [coreCount]int) {
	for i := range placedQueues {
		m.Queue = fmt.Sprint(prefix, i)
		c.do(&m)
		counts[c.definition(m.Queue).Shard]++
	}
	return counts
}

func forEachLocator(t *testing.T, values []string, test func(*testing.T, frame.QueueDeclare)) {
	for _, argument := range []string{"x-queue-master-locator", "x-queue-leader-locator"} {
		for _, value := range values {
			t.Run(argument+"="+value, func(t *testing.T) { test(t, frame.QueueDeclare{Arguments: table(argument, value)}) })
		}
	}
}

func checkPlacedLocally(t *testing.T, m frame.QueueDeclare) {
	b := newBroker(t)
	for core := range coreCount {
		if counts := b.connect(core).place(fmt.Sprint(core, "-"), m); counts[core] != placedQueues {
			t.Errorf("a connection on core %d placed %v", core, counts)
		}
	}
}

func TestClientLocalQueueIsOnItsConnectionsCore(t *testing.T) {
	forEachLocator(t, []string{"client-local"}, checkPlacedLocally)
}

func TestExclusiveQueueIsOnItsConnectionsCore(t *testing.T) {
	checkPlacedLocally(t, frame.QueueDeclare{Exclusive: true})
}

func TestBalancedQueueIsOnTheEmptiestShard(t *testing.T) {
	forEachLocator(t, []string{"min-masters", "balanced", "least-leaders"}, func(t *testing.T, m frame.QueueDeclare) {
		b := newBroker(t)
		b.connect(0).place("staying", frame.QueueDeclare{Exclusive: true})
		leaver := b.connect(1)
		leaver.place("going", frame.QueueDeclare{Exclusive: true})
		leaver.leave()
		counts := b.connect(0).place("q", m)
		if others := counts[1:]; counts[0] != 0 || slices.Max(others)-slices.Min(others) > 1 {
			t.Errorf("placed %v, want none on the first shard and the rest level", counts)
		}
	})
}

func checkSpread(t *testing.T, m frame.QueueDeclare) {
	if counts := newBroker(t).connect(0).place("q", m); slices.Contains(counts[:], 0) {
		t.Errorf("placed %v, want some on every shard", counts)
	}
}

func TestRandomQueuesAreSpread(t *testing.T) { forEachLocator(t, []string{"random"}, checkSpread) }

func TestQueuesAreSpreadByDefault(t *testing.T) { checkSpread(t, frame.QueueDeclare{}) }
