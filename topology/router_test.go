package topology

import (
	"math"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

func succeed(t rapid.TB, err *frame.Error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func declareQueue(t rapid.TB, v *Vhost, name string) *Queue {
	t.Helper()
	q, err := v.DeclareQueue(&Queue{Name: name}, func(*Queue) int { return 0 })
	succeed(t, err)
	return q
}

// bindQueue declares a queue and binds it to the exchange "x".
func bindQueue(t rapid.TB, v *Vhost, name, key string, args frame.Table) *Queue {
	t.Helper()
	q := declareQueue(t, v, name)
	succeed(t, v.Bind(Binding{Source: "x", Destination: Destination{Name: name}, Key: key, Arguments: args}, 0))
	return q
}

func vhostWithExchange(t rapid.TB, kind ExchangeType) *Vhost {
	t.Helper()
	v := newVhost(New(), DefaultVhost)
	succeed(t, v.DeclareExchange(Exchange{Name: "x", Type: kind}))
	return v
}

func published(exchange, key string, headers frame.Table) *message.Parts {
	m := &message.Parts{
		Route:      frame.AppendRoute(nil, exchange, key),
		Properties: frame.Properties(frame.NoProperties).AppendWith(nil, frame.Headers, headers),
	}
	if headers.Get(message.HeaderCC).Present() {
		m.Flags = message.Copied
	}
	return m
}

func TestRouterRemembersOnlyWhatStillHolds(t *testing.T) {
	var (
		none      frame.Table
		exchanges = []string{"x", "y", "z"}
		keys      = []string{"1", "2", "#"}
		headers   = []frame.Table{
			none.WithString("h", "1"), none.WithString("h", "2"),
			none.With(message.HeaderCC, frame.Array(nil).With(frame.String("2")).Value()),
		}
		anyExchange, anyKey = rapid.SampledFrom(exchanges), rapid.SampledFrom(keys)
		anyType             = rapid.SampledFrom([]ExchangeType{Direct, Fanout, Topic, Headers, ConsistentHash})
		anyArguments        = rapid.SampledFrom([]frame.Table{
			nil, none.WithString(argAlternateExchange, "z"), none.WithString("hash-header", "h"),
		})
	)
	rapid.Check(t, func(t *rapid.T) {
		v := newVhost(New(), DefaultVhost)
		var seasoned, uncached Router
		// Many of these are refused, which must leave the routes alone too.
		binding := func(t *rapid.T) Binding {
			b := Binding{Source: anyExchange.Draw(t, "source"), Key: anyKey.Draw(t, "key"), Arguments: headers[0]}
			_ = v.DeclareExchange(Exchange{
				Name: b.Source, Type: anyType.Draw(t, "type"), Arguments: anyArguments.Draw(t, "arguments"),
				AutoDelete: rapid.Bool().Draw(t, "auto-delete"), Internal: rapid.Bool().Draw(t, "internal"),
			})
			if rapid.Bool().Draw(t, "to an exchange") {
				b.Destination = Destination{Name: anyExchange.Draw(t, "destination"), Exchange: true}
			} else {
				b.Destination.Name = declareQueue(t, v, anyKey.Draw(t, "queue")).Name
			}
			return b
		}
		t.Repeat(map[string]func(*rapid.T){
			"bind":            func(t *rapid.T) { _ = v.Bind(binding(t), 0) },
			"unbind":          func(t *rapid.T) { _ = v.Unbind(binding(t), 0) },
			"delete exchange": func(t *rapid.T) { succeed(t, v.DeleteExchange(anyExchange.Draw(t, "name"), false)) },
			"delete queue":    func(t *rapid.T) { declareQueue(t, v, anyKey.Draw(t, "name")).Remove() },
			"": func(t *rapid.T) {
				for _, exchange := range append(exchanges, "") {
					for i := range len(keys) * len(headers) {
						m := published(exchange, keys[i/len(headers)], headers[i%len(headers)])
						got, want := seasoned.Route(v.Snapshot(), m), uncached.search(v.Snapshot(), m)
						if !slices.Equal(got.Queues, want.Queues) || got.Missing != want.Missing || got.Internal != want.Internal {
							t.Fatalf("%q with %q goes to %+v, want %+v", m.Route, m.Properties, got, want)
						}
						if slices.ContainsFunc(got.Queues, (*Queue).Deleted) {
							t.Fatalf("%q goes to a deleted queue", m.Route)
						}
					}
				}
			},
		})
	})
}

func TestRoutingDoesNotAllocate(t *testing.T) {
	const queues = 2 * maxCachedQueues // too many to cache, or to scan for duplicates
	headers := frame.Table(nil).WithString("h", "1")
	for _, c := range []struct {
		kind    ExchangeType
		binding string
		want    int
	}{{Direct, "a", queues}, {Fanout, "", queues}, {Topic, "#.*", queues}, {Headers, "", queues}, {ConsistentHash, "1", 1}} {
		v := vhostWithExchange(t, c.kind)
		for i := range queues {
			bindQueue(t, v, strconv.Itoa(i), c.binding, headers)
		}
		var r Router
		var got int
		other, m := published("x", "b", nil), published("x", "a", headers)
		allocations := testing.AllocsPerRun(20, func() {
			r.Route(v.Snapshot(), other)
			got = len(r.Route(v.Snapshot(), m).Queues)
		})
		if allocations > 0 || got != c.want {
			t.Errorf("%s: %v allocations and %d queues, want 0 and %d", c.kind, allocations, got, c.want)
		}
	}
}

func TestConsistentHash(t *testing.T) {
	const keys = 10_000
	v := vhostWithExchange(t, ConsistentHash)
	var r Router
	owners := func() (names [keys]string) {
		for i := range names {
			names[i] = r.Route(v.Snapshot(), published("x", strconv.Itoa(i), nil)).Queues[0].Name
		}
		return names
	}
	weights := map[string]int{"a": 1, "b": 1, "c": 3, "d": 5}
	for name, weight := range weights {
		bindQueue(t, v, name, strconv.Itoa(weight), nil)
	}
	before, shares := owners(), map[string]float64{}
	for _, name := range before {
		shares[name] += 1.0 / keys
	}
	for name, weight := range weights {
		if want := float64(weight) / 10; math.Abs(shares[name]-want) > 0.02 {
			t.Errorf("queue %s gets %.3f of the keys, want %.1f", name, shares[name], want)
		}
	}

	newcomer := bindQueue(t, v, "e", "3", nil)
	for i, name := range owners() {
		if name != before[i] && name != newcomer.Name {
			t.Fatalf("a new queue moved key %d from %s to %s", i, before[i], name)
		}
	}
	if newcomer.Remove(); owners() != before {
		t.Error("keys did not return to their queues")
	}
}
