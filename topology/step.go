package topology

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

// Step is where one exchange passes a message on to.
type Step struct {
	Queues    []*Queue
	Exchanges []*Exchange
	// Alternate is the exchange that takes the message because, or in case, no binding does.
	Alternate *Exchange
	// Uncertain says that the message's properties decide, so that all the bindings are given.
	Uncertain bool
}

// Step routes a key through x alone. It is for showing a route, and allocates.
func (r *Router) Step(s *Snapshot, x *Exchange, key string) Step {
	r.snapshot, r.props, r.cacheable = s, frame.Properties(frame.NoProperties), true
	r.keys = append(r.keys[:0], []byte(key))
	r.latest = nil // it may share the sets
	r.exchanges.reset()
	r.queues.reset()
	matched := r.visit(x)
	step := Step{Uncertain: !r.cacheable}
	if step.Uncertain {
		for b := range x.Bindings() {
			r.follow(b)
		}
	}
	if !matched && x.alternate.Present() {
		step.Alternate = s.exchanges.GetBytes(x.alternate.Data)
	}
	step.Queues, step.Exchanges = slices.Clone(r.queues.items), slices.Clone(r.exchanges.items)
	return step
}
