package topology

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/warrenmq/warren/frame"
)

// mapJournal keeps definitions as the store does.
type mapJournal map[string][]byte

func (j mapJournal) Record(entries []Entry) {
	for _, e := range entries {
		if delete(j, e.Key); e.Value != nil {
			j[e.Key] = slices.Clone(e.Value)
		}
	}
}

func firstShard(*Queue) int { return 0 }

// restore returns a topology that starts from the journal, and goes on with it.
func (j mapJournal) restore(t rapid.TB, damaged bool) *Topology {
	t.Helper()
	var values [][]byte
	for _, key := range slices.Sorted(maps.Keys(j)) {
		values = append(values, slices.Clone(j[key]))
	}
	restored := New()
	if _, orphans, err := restored.Restore(values, firstShard); err != nil || orphans != nil && !damaged {
		t.Fatalf("the restore gave the error %v and the orphans %v", err, orphans)
	}
	restored.Attach(j)
	return restored
}

// durable describes all that must survive a restart, and what follows from it, in sorted lines.
func durable(t *Topology) (lines []string) {
	add := func(facts ...any) { lines = append(lines, fmt.Sprintf("%#v", facts)) }
	policy := func(p *Policy) string {
		if p == nil {
			return ""
		}
		return p.key()
	}
	add("seeded", t.current.Load().seeded)
	for u := range t.Users() {
		add("user", u.Name, u.Hashing, string(u.Hash), strings.Join(u.Tags, ","))
		for p := range u.Permissions() {
			add("permission", p.User, p.Vhost, p.Configure, p.Write, p.Read)
		}
		for p := range u.TopicPermissions() {
			add("topic permission", p.User, p.Vhost, p.Exchange, p.Write, p.Read)
		}
	}
	for v := range t.Vhosts() {
		s := v.Snapshot()
		add("vhost", v.Name, s.info.Description, strings.Join(s.info.Tags, ","), s.info.DefaultQueueType)
		for p := range s.Policies() {
			add("policy", v.Name, p.key(), p.Pattern, p.ApplyTo, p.Priority, string(p.Definition))
		}
		for q := range s.Queues() {
			if in := q.Settings(); q.Durable {
				add("queue", v.Name, q.Name, q.ID, q.Type, q.AutoDelete, string(q.Arguments),
					policy(in.Policy), policy(in.OperatorPolicy), in.MaxLength, in.DeliveryLimit)
			}
		}
		for x := range s.Exchanges() {
			if !x.Durable {
				continue
			}
			add("exchange", v.Name, x.Name, x.Type, x.AutoDelete, x.Internal, string(x.Arguments), policy(x.Policy), string(x.alternate.Data))
			for b := range x.Bindings() {
				if to := b.Destination; to.Exchange && s.Exchange(to.Name).Durable || !to.Exchange && s.Queue([]byte(to.Name)).Durable {
					add("binding", v.Name, b.Source, to, b.Key, string(b.Arguments))
				}
			}
		}
	}
	slices.Sort(lines)
	return lines
}

func oneOfThese[T any](t *rapid.T, values ...T) T { return rapid.SampledFrom(values).Draw(t, "choice") }

// nested returns a table with that many levels of tables inside it.
func nested(name string, levels int) (t frame.Table) {
	for range levels {
		t = frame.Table{}.With(name, t.Value())
	}
	return t
}

// Few names, some of them prefixes of others, so that changes meet and keys could collide.
func anyName(t *rapid.T) string { return oneOfThese(t, "a", "ab", "b") }

func anyVhostName(t *rapid.T) string { return oneOfThese(t, "a", "ab") }

func anyPattern(t *rapid.T) string {
	return oneOfThese(t, "", ".*", "^a", "^(?!ab)", "{username}", "(")
}

func mostly(t *rapid.T) bool { return oneOfThese(t, true, true, true, false) }

func anyBinding(t *rapid.T) Binding {
	return Binding{
		Source: oneOfThese(t, "a", "ab", "b", "amq.topic"), Destination: Destination{anyName(t), !mostly(t)}, Key: oneOfThese(t, "", "1", "\xff.#"),
		Arguments: oneOfThese(t, nil, frame.Table{}.WithString("z", "1").WithString("x-match", "any"), nested("n", frame.MaxNesting)),
	}
}

func anyPolicy(t *rapid.T) Policy {
	return Policy{
		Name: anyName(t), Pattern: anyPattern(t), Priority: oneOfThese[int64](t, 0, -1, 1<<40), Operator: !mostly(t),
		ApplyTo: oneOfThese(t, "", ApplyToQueues, ApplyToClassic, ApplyToQuorum, ApplyToExchanges),
		Definition: oneOfThese(t,
			frame.Table{}.With("max-length", frame.Int(3)),
			frame.Table{}.With("max-length", frame.Int(7)).With("delivery-limit", frame.Int(2)),
			frame.Table{}.WithString(argAlternateExchange, "b"),
			nested("ha-params", frame.MaxNesting-1), nested("ha-params", frame.MaxNesting)),
	}
}

// changeDirectory makes a random change to the vhosts or the users, which may be refused.
func changeDirectory(t *rapid.T, top *Topology) {
	user, vhost, tags := anyName(t), anyVhostName(t), oneOfThese(t, nil, []string{TagManagement, "é"})
	switch rapid.IntRange(0, 11).Draw(t, "change") {
	case 0, 1:
		_, _ = top.PutUser(User{Name: user, Credential: NewCredential(oneOfThese(t, "", "secret")), Tags: tags})
	case 2, 3:
		_, _ = top.PutVhost(vhost, VhostInfo{anyName(t), tags, oneOfThese(t, "", Classic, Quorum)})
	case 4:
		_, _ = top.PutPermission(Permission{User: user, Vhost: vhost, Configure: anyPattern(t), Write: anyPattern(t), Read: anyPattern(t)})
	case 5, 6:
		_, _ = top.PutTopicPermission(TopicPermission{User: user, Vhost: vhost, Exchange: anyName(t), Write: anyPattern(t), Read: anyPattern(t)})
	case 7:
		top.DeletePermission(user, vhost)
	case 8:
		spared := anyName(t)
		top.DeleteTopicPermissions(user, vhost, func(exchange string) bool { return exchange != spared })
	case 9:
		top.DeleteUser(user)
	case 10:
		queues, _ := top.DeleteVhost(vhost)
		for _, q := range queues {
			q.Remove()
		}
	case 11:
		_, _ = top.Seed(Defaults{User: user, Password: "secret", Vhost: vhost, Read: ".*"})
	}
}

// changeVhost is changeDirectory for what is in a vhost.
func changeVhost(t *rapid.T, v *Vhost) {
	const connection = 1
	switch name := anyName(t); rapid.IntRange(0, 11).Draw(t, "change") {
	case 0, 1:
		_ = v.DeclareExchange(Exchange{
			Name: name, Type: oneOfThese(t, ExchangeTypes()...), Durable: mostly(t), AutoDelete: !mostly(t), Internal: !mostly(t),
			Arguments: oneOfThese(t, nil, frame.Table{}.WithString(argAlternateExchange, "a").WithString(argDelayedType, "topic"), nested("n", frame.MaxNesting)),
		})
	case 2, 3:
		_, _ = v.DeclareQueue(&Queue{
			Name: name, Durable: mostly(t), AutoDelete: !mostly(t), Owner: oneOfThese[uint64](t, 0, 0, 0, connection),
			Arguments: oneOfThese(t, nil, frame.Table{}.WithString(argQueueType, string(Quorum)),
				frame.Table{}.With(argMaxLength, frame.Int(5)), nested("n", frame.MaxNesting)),
		}, firstShard)
	case 4, 5, 6:
		_ = v.Bind(anyBinding(t), connection)
	case 7:
		to := Destination{name, !mostly(t)}
		bindings := slices.SortedFunc(v.Snapshot().BindingsTo(to), func(a, b *Binding) int { return strings.Compare(a.id, b.id) })
		if bindings != nil {
			_ = v.Unbind(*oneOfThese(t, bindings...), connection)
		}
	case 8:
		_, _ = v.PutPolicy(anyPolicy(t))
	case 9:
		v.DeletePolicy(name, !mostly(t))
	case 10:
		_ = v.DeleteExchange(name, !mostly(t))
	case 11:
		if q := v.Snapshot().Queue([]byte(name)); q != nil {
			q.Remove()
		}
	}
}

// A failure prints its seed, for -rapid.seed.
func TestRestoreGivesBackTheDurableDefinitions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		journal := mapJournal{}
		top := journal.restore(t, false)
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			for range oneOfThese(t, 150, 40, 5) {
				if v := top.Vhost(anyVhostName(t)); v != nil && mostly(t) {
					changeVhost(t, v)
				} else {
					changeDirectory(t, top)
				}
			}
			want := durable(top)
			top = journal.restore(t, false)
			if got := durable(top); !slices.Equal(got, want) {
				t.Fatalf("restored:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
			// A repair loses a definition. What the next start makes of that must last too.
			if keys := slices.Sorted(maps.Keys(journal)); keys != nil && !mostly(t) {
				delete(journal, oneOfThese(t, keys...))
				top = journal.restore(t, true)
			}
		}
	})
}

func TestPolicyThatCouldNotBeRestoredIsRefused(t *testing.T) {
	v := newVhost(New(), DefaultVhost)
	if _, err := v.PutPolicy(Policy{Name: "p", Definition: nested("ha-params", frame.MaxNesting)}); err == nil {
		t.Error("it was accepted")
	}
}
