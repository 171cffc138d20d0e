//go:build soak

package soak

import (
	"context"
	"flag"
	"sync"
	"testing"
	"time"
)

var duration = flag.Duration("duration", 20*time.Minute, "how long the load lasts")

// drainPatience is how long messages may take to arrive once nothing more is published.
const drainPatience = time.Minute

func TestSoak(t *testing.T) {
	b := startBroker(t)
	flows := mixedFlows(min(time.Minute, *duration/6))
	b.declare(flows)

	loading, endLoad := context.WithTimeout(t.Context(), *duration)
	defer endLoad()
	draining, endDrain := context.WithCancel(t.Context())
	var load, consumers sync.WaitGroup
	for _, f := range flows {
		load.Go(func() { b.repeat(loading, f.name+" publisher", f.killed, f.publish) })
		consumers.Go(func() { b.repeat(draining, f.name+" consumer", f.killed, f.consume) })
	}
	load.Go(func() { b.repeat(loading, "churn", false, churn) })
	load.Go(func() { b.repeat(loading, "killed churn", true, churn) })
	load.Go(func() { b.poll(loading) })
	samples := b.watch(loading)
	load.Wait()

	deadline := time.Now().Add(drainPatience)
	for _, f := range flows {
		for f.ledger.missing() > 0 && time.Now().Before(deadline) {
			<-time.After(100 * time.Millisecond)
		}
		f.ledger.audit(t, f.name)
	}
	endDrain()
	consumers.Wait()
	t.Logf("%d connections, of which %d were reset", b.connections.Load(), b.resets.Load())
	checkFlat(t, samples)
	b.stop()
}

// every calls f at intervals until it fails or ctx ends. It does not make up for lost time.
func every(ctx context.Context, interval time.Duration, f func() error) error {
	for tick := time.Tick(interval); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-tick:
			if err := f(); err != nil {
				return err
			}
		}
	}
	return nil
}
