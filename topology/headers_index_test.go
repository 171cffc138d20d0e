package topology

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

func someFields(t *rapid.T) (fields frame.Table) {
	for _, name := range []string{"a", "b", "c"} {
		v := oneOfThese(t, frame.Value{}, frame.Value{Kind: frame.KindVoid}, frame.String("1"), frame.String(""), frame.Int(1), frame.Int(2),
			frame.Value{Kind: frame.KindInt8, Data: []byte{1}}, frame.Value{Kind: frame.KindFloat, Data: []byte{0x80, 0, 0, 0}},
			frame.Value{Kind: frame.KindDouble, Data: make([]byte, 8)})
		if v.Present() {
			fields = fields.With(name, v)
		}
	}
	return fields
}

func TestIndexFindsWhatTryingEveryBindingWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := newVhost(New(), "v")
		for i := range rapid.IntRange(0, 30).Draw(t, "bindings") {
			name := fmt.Sprint(i)
			_, _ = v.DeclareQueue(&Queue{Name: name}, func(*Queue) int { return 0 })
			b := Binding{Source: "amq.headers", Destination: Destination{Name: name}, Arguments: someFields(t).WithString(argMatch, oneOfThese(t, "all", "any"))}
			if err := v.Bind(b, 0); err != nil || !mostly(t) && v.Unbind(b, 0) != nil {
				t.Fatal("cannot change a binding", err)
			}
		}
		headers := someFields(t)
		var want, got []string
		for b := range v.Snapshot().Exchange("amq.headers").Bindings() {
			if b.headers.matches(headers) {
				want = append(want, b.Destination.Name)
			}
		}
		m := message.Parts{Route: frame.AppendRoute(nil, "amq.headers", ""), Properties: frame.Properties(frame.NoProperties).AppendWith(nil, frame.Headers, headers)}
		for _, q := range new(Router).Route(v.Snapshot(), &m).Queues {
			got = append(got, q.Name)
		}
		if slices.Sort(want); !slices.Equal(slices.Sorted(slices.Values(got)), want) {
			t.Fatalf("routed to %v, want %v", got, want)
		}
	})
}
