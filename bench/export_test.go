package bench

import "context"

// RunBacklog is Run for a backlog on one queue, with a call between the fill and the drain.
func RunBacklog(ctx context.Context, b Broker, w Workload, o Options, between func(queue string)) ([]Result, error) {
	r := newRun(b, w, o)
	phases := r.phases()
	err := r.topology.declare(ctx, r.dialer)
	if err == nil {
		err = r.measure(ctx, phases[0])
	}
	if err == nil {
		between(r.topology.queue(0))
		err = r.measure(ctx, phases[1])
	}
	return r.finish(ctx, err)
}
