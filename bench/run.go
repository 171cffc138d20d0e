// Package bench load-tests any AMQP 0-9-1 broker, and checks every message for loss,
// duplication and order while it does.
//
// To outrun the brokers that it measures, it drives many connections from one thread that
// shares nothing, writes messages that were encoded in advance, and reads the clock once
// for each system call.
package bench

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
)

// DefaultTimeout is the Timeout of Options that set none.
const DefaultTimeout = 10 * time.Second

const progressInterval = 500 * time.Millisecond

// Broker says where a broker is and how to log in.
type Broker struct{ address wire.Address }

// ParseURL reads an amqp or amqps URL. Its errors never quote the URL, which may hold a password.
func ParseURL(url string) (Broker, error) {
	address, err := wire.ParseAddress(url)
	return Broker{address}, err
}

// String returns the host, the port and any vhost but the default, and never the login.
func (b Broker) String() string { return b.address.String() }

// Options are the settings of a run that are not part of its load. The zero value is usable.
type Options struct {
	// Timeout is how long the broker may make no progress before the run fails.
	Timeout time.Duration
	// Threads is the most that drive the load, by default GOMAXPROCS. Publishers and consumers
	// that share a queue share a thread.
	Threads int
	// TLS configures amqps connections, by default with the system's roots.
	TLS *tls.Config
	// BrokerPID, if set, is the process on this Linux machine whose CPU time is measured.
	BrokerPID int
	// Progress, if set, is called twice a second on the goroutine that called Run.
	Progress func(Progress)
}

// Progress is the counts of a phase so far.
type Progress struct {
	Name                 string
	Elapsed              time.Duration
	Published, Delivered uint64
}

// Run declares what w needs under unique names, applies the load, and removes what it declared,
// even if it fails or ctx is cancelled. It returns a result for each phase: two for a backlog,
// otherwise one. A failed check is an error, which comes with the results so far.
// A cancelled run returns ctx.Err(), unless it could not clean up.
func Run(ctx context.Context, b Broker, w Workload, o Options) ([]Result, error) {
	if err := w.Validate(); err != nil {
		return nil, err
	}
	r := newRun(b, w, o)
	err := r.prepare(ctx)
	for _, ph := range r.phases() {
		if err == nil {
			err = r.measure(ctx, ph)
		}
	}
	return r.finish(ctx, err)
}

// run is the state that outlasts a phase.
type run struct {
	w        *Workload
	options  Options
	dialer   wire.Dialer
	topology *topology
	groups   []*group
	results  []Result
	removed  uint64 // messages that a purge reported

	neighbours []*run
	purged     *run // fills the queue that is to be purged, or nil
	host       *run // of a neighbour
}

func newRun(b Broker, w Workload, o Options) *run {
	if o.Threads <= 0 {
		o.Threads = runtime.GOMAXPROCS(0)
	}
	dialer := wire.Dialer{Address: b.address, TLS: o.TLS, Timeout: cmp.Or(o.Timeout, DefaultTimeout)}
	if w.Pattern != Stream {
		w.Queues = w.Publishers
	}
	r := &run{w: &w, options: o, dialer: dialer, topology: newTopology(&w), groups: newGroups(&w)}
	for _, n := range w.neighbours() {
		neighbour := newRun(b, n, o)
		neighbour.host, r.neighbours = r, append(r.neighbours, neighbour)
	}
	if w.Purge > 0 {
		r.purged = newRun(b, w.purgeFill(), o)
	}
	return r
}

// others returns the runs that disturb this one.
func (r *run) others() []*run {
	if r.purged != nil {
		return append(slices.Clip(r.neighbours), r.purged)
	}
	return r.neighbours
}

// prepare does all that comes before the first phase. Even if it fails, finish is due.
func (r *run) prepare(ctx context.Context) error {
	for _, each := range append([]*run{r}, r.others()...) {
		if err := each.topology.declare(ctx, each.dialer); err != nil {
			return err
		}
	}
	if r.purged != nil {
		return r.purged.measure(ctx, r.purged.phases()[0])
	}
	return nil
}

func (r *run) phases() []*phase {
	if r.w.Backlog {
		return []*phase{
			{run: r, name: r.w.Name + " fill", publish: true},
			{run: r, name: r.w.Name + " drain", consume: true},
		}
	}
	return []*phase{{run: r, name: r.w.Name, publish: true, consume: r.w.Consumers > 0}}
}

func (r *run) measure(ctx context.Context, ph *phase) error {
	if r.w.Pattern != Stream {
		return ph.converse(ctx)
	}
	return ph.stream(ctx)
}

// finish cleans up after phases that ended with err, and passes judgement.
func (r *run) finish(ctx context.Context, err error) ([]Result, error) {
	cancelled := err != nil && ctx.Err() != nil
	faults, removeErr := r.conclude(ctx, err == nil)
	for _, other := range r.others() {
		otherFaults, otherErr := other.conclude(ctx, err == nil)
		if otherFaults != nil {
			faults = both(faults, fmt.Errorf("%s: %w", other.w.Name, otherFaults))
		}
		removeErr = both(removeErr, otherErr)
	}
	if cancelled {
		return r.results, cmp.Or(removeErr, ctx.Err())
	}
	return r.results, both(both(faults, err), removeErr)
}

// conclude removes the topology and returns the failed checks, among them the audit if the load was complete.
func (r *run) conclude(ctx context.Context, complete bool) (faults, removeErr error) {
	held, removeErr := r.topology.remove(ctx, r.dialer)
	if removeErr != nil {
		removeErr = fmt.Errorf("could not remove the queues and exchanges named %s*: %w", r.topology.prefix, removeErr)
	}
	if len(r.results) == 0 {
		return nil, removeErr
	}
	last := &r.results[len(r.results)-1]
	if complete && removeErr == nil {
		r.audit(&last.Faults, held)
	}
	return last.err(), removeErr
}

// audit compares what the queues held at the end with what no consumer took.
func (r *run) audit(f *Faults, held uint64) {
	var want uint64
	for _, g := range r.groups {
		want += g.undelivered()
	}
	held += r.removed
	f.Lost += want - min(want, held)
	f.Duplicated += held - min(want, held)
}

// both is errors.Join on one line.
func both(a, b error) error {
	if a == nil || b == nil {
		return cmp.Or(a, b)
	}
	return fmt.Errorf("%w; %w", a, b)
}
