package admin

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/warrenmq/warren/topology"
)

// What a drawing can show.
const (
	maxPathStops    = 200
	maxPathBranches = 12
	maxPathKeys     = 20
)

// Limits on the work for exchanges with very many queues.
const (
	maxSortedQueues = 1000
	maxRoutedQueues = 200_000 // over the whole path
)

type stopKind string

const (
	kindQueue    stopKind = "queue"
	kindExchange stopKind = "exchange"
)

// pathEnd is why a path goes no further than a stop.
type pathEnd string

const (
	endMissing  pathEnd = "missing"  // the exchange does not exist
	endUnrouted pathEnd = "unrouted" // the exchange has nowhere to send the key
	endCycle    pathEnd = "cycle"    // the queue is also on the way to it
	endRepeated pathEnd = "repeated" // the queue is followed on another branch
)

// pathStop is a queue or an exchange on the way of a dead letter.
type pathStop struct {
	Kind stopKind `json:"kind"`
	Name string   `json:"name"`
	// Key is the one with which the letter arrives.
	Key       string                `json:"routing_key"`
	Settings  *settingsView         `json:"settings,omitempty"`
	Type      topology.ExchangeType `json:"type,omitempty"`
	Alternate bool                  `json:"alternate,omitempty"`
	// Uncertain says that a letter's properties decide which of Next it reaches, if any.
	Uncertain bool       `json:"uncertain,omitempty"`
	End       pathEnd    `json:"end,omitempty"`
	Next      []pathStop `json:"next,omitempty"`
	// Omitted counts the stops that did not fit in Next.
	Omitted int `json:"omitted,omitempty"`
}

// pathTracer follows a dead letter with the broker's own router.
type pathTracer struct {
	snapshot      *topology.Snapshot
	router        topology.Router
	stops, routed int
	// visited holds what a later visit to a queue is: a cycle while it is being followed, and then a repeat.
	visited map[pathVisit]pathEnd
}

// pathVisit is a queue and the key with which a letter leaves it, which together decide the rest of the way.
type pathVisit struct {
	queue *topology.Queue
	key   string
}

func getDeadLetterPath(r *request) error {
	q := r.findQueue(r.PathValue("name"))
	if q == nil {
		return notFound()
	}
	t := pathTracer{snapshot: r.vhost.Snapshot(), visited: map[pathVisit]pathEnd{}}
	keys := t.likelyKeys(q)
	key := keys[0]
	if given, ok := r.URL.Query()["routing_key"]; ok {
		key = given[0]
	}
	if len(key) > math.MaxUint8 {
		return badRequest("routing_key must be at most 255 bytes")
	}
	return r.answer(struct {
		Keys []string `json:"routing_keys"`
		Path pathStop `json:"path"`
	}{keys, t.queue(q, key)})
}

// likelyKeys returns keys with which messages come to q: those of its bindings, and last its name.
func (t *pathTracer) likelyKeys(q *topology.Queue) (keys []string) {
	for b := range t.snapshot.BindingsTo(topology.Destination{Name: q.Name}) {
		if b.Key != q.Name && t.snapshot.Exchange(b.Source).Type != topology.ConsistentHash { // whose keys are weights
			keys = append(keys, b.Key)
		}
	}
	// A topic pattern is no real key, and stands in for one only if there is no other.
	wildcards := func(key string) int { return strings.Count(key, "*") + strings.Count(key, "#") }
	slices.SortFunc(keys, func(a, b string) int { return cmp.Or(wildcards(a)-wildcards(b), cmp.Compare(a, b)) })
	keys = slices.Compact(keys)
	return append(keys[:min(len(keys), maxPathKeys-1)], q.Name)
}

func (t *pathTracer) queue(q *topology.Queue, key string) pathStop {
	settings := q.Settings()
	stop := pathStop{Kind: kindQueue, Name: q.Name, Key: key, Settings: new(viewSettings(settings))}
	target := settings.DeadLetter
	if target == nil {
		return stop
	}
	if target.HasKey {
		key = target.Key
	}
	visit := pathVisit{q, key}
	if stop.End = t.visited[visit]; stop.End == "" {
		t.visited[visit] = endCycle
		t.add(&stop, func() pathStop {
			first := t.exchange(target.Exchange, key, nil)
			if first.End != endMissing && !first.reachesQueue() {
				first.markUnrouted()
			}
			return first
		})
		t.visited[visit] = endRepeated
	}
	return stop
}

// exchange follows a key from an exchange. passed are those that this one routing has been through.
func (t *pathTracer) exchange(name, key string, passed []string) pathStop {
	stop := pathStop{Kind: kindExchange, Name: name, Key: key}
	x := t.snapshot.Exchange(name)
	if x == nil {
		stop.End = endMissing
		return stop
	}
	step := t.router.Step(t.snapshot, x, key)
	stop.Type, stop.Uncertain, passed = x.Type, step.Uncertain, append(passed, name)
	if t.routed += len(step.Queues); len(step.Queues) <= maxSortedQueues {
		slices.SortFunc(step.Queues, func(a, b *topology.Queue) int { return cmp.Compare(a.Name, b.Name) })
	}
	slices.SortFunc(step.Exchanges, func(a, b *topology.Exchange) int { return cmp.Compare(a.Name, b.Name) })
	for _, q := range step.Queues {
		t.add(&stop, func() pathStop { return t.queue(q, key) })
	}
	for _, next := range append(step.Exchanges, step.Alternate) {
		if next != nil && !slices.Contains(passed, next.Name) {
			t.add(&stop, func() pathStop {
				onward := t.exchange(next.Name, key, passed)
				onward.Alternate = next == step.Alternate
				return onward
			})
		}
	}
	return stop
}

// reachesQueue reports whether any way from s may. If one does, the dead ends beside it lose nothing.
func (s pathStop) reachesQueue() bool {
	return s.Kind == kindQueue || s.Omitted > 0 || slices.ContainsFunc(s.Next, pathStop.reachesQueue)
}

func (s *pathStop) markUnrouted() {
	if s.Next == nil {
		s.End = endUnrouted
	}
	for i := range s.Next {
		s.Next[i].markUnrouted()
	}
}

// add appends a stop to those after another, if there is room.
func (t *pathTracer) add(stop *pathStop, next func() pathStop) {
	if t.stops == maxPathStops || t.routed > maxRoutedQueues && stop.Kind == kindQueue || len(stop.Next) == maxPathBranches {
		stop.Omitted++
		return
	}
	t.stops++
	stop.Next = append(stop.Next, next())
}
