package message

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warrenmq/warren/frame"
)

func with(p frame.Property, value string) frame.Properties {
	return frame.Properties(frame.NoProperties).AppendWith(nil, p, []byte(value))
}

func TestWrapBuildsInPlaceWhatAppendCopies(t *testing.T) {
	text := rapid.StringN(0, 255, 255)
	rapid.Check(t, func(t *rapid.T) {
		body := []byte(text.Draw(t, "body"))
		wire := frame.AppendMethod(nil, 1, &frame.BasicPublish{Exchange: text.Draw(t, "exchange"), RoutingKey: text.Draw(t, "key")})
		wire = frame.AppendHeader(wire, 1, len(body), with(frame.MessageID, text.Draw(t, "id")))
		wire = frame.AppendBody(wire, 1, body, frame.MinSize)
		var p frame.Published
		p.Parse(wire, frame.MinSize)

		parts := Parts{Traits{Persistent, rapid.Uint8().Draw(t, "priority")}, p.Route, p.Properties, nil, p.BodySize}
		want := parts.Append(nil, body, nil)
		got := parts.Wrap(p.Frames)
		if !bytes.Equal(got, want) || !bytes.Equal(Message{Record: got}.Body(), body) {
			t.Fatalf("got %q, want %q", got, want)
		}
		if &got[len(got)-1] != &wire[len(wire)-2] {
			t.Fatal("the record has moved")
		}
	})
}

func TestRecordGivesBackItsParts(t *testing.T) {
	body := []byte("body")
	for _, large := range []*Body{nil, new(Bodies).Append(nil, body, len(body))} {
		parts := Parts{
			Traits{Copied, 3}, frame.AppendRoute(nil, "x", "key"), with(frame.AppID, "app"),
			frame.Array(nil).With(frame.String("hidden")), len(body),
		}
		m := Message{parts.Append(nil, body, large), large}
		if got := m.Record.Parts(); !reflect.DeepEqual(got, parts) || (got.Flags&Large != 0) != (large != nil) {
			t.Errorf("got %+v, want %+v", got, parts)
		}
		if !bytes.Equal(m.Body(), body) || len(m.Record) != len(m.Record.Envelope())+len(m.Inline()) {
			t.Errorf("body %q and size %d", m.Body(), len(m.Record))
		}
	}
}

func TestEverySizeClass(t *testing.T) {
	var p Bodies
	size := 1
	for class := range bodyClasses {
		lowest := p.get(size)
		room := cap(lowest.data)
		lowest.Release()
		highest := p.get(room)
		if int(lowest.class) != class || highest.class != lowest.class || room < size || class > 0 && room-size > room/5 {
			t.Errorf("sizes %d to %d have classes %d and %d, want %d", size, room, lowest.class, highest.class, class)
		}
		highest.Release()
		size = room + 1
	}
	if size-1 != MaxBodySize || p.Lent() != 0 {
		t.Errorf("the classes end at %d, with %d bytes still lent", size-1, p.Lent())
	}
}

func TestBodyGrowsAsBytesArrive(t *testing.T) {
	var p Bodies
	var b *Body
	var want []byte
	for i := range 100 {
		piece := bytes.Repeat([]byte{byte(i)}, 1000)
		b, want = p.Append(b, piece, MaxBodySize), append(want, piece...)
		if p.Lent() > 10*len(want) {
			t.Fatalf("%d bytes claim %d", len(want), p.Lent())
		}
	}
	b.Retain()
	if b.Release(); !bytes.Equal(b.Bytes(), want) || p.Lent() != cap(b.data) {
		t.Fatal("the body did not outlive its first reference intact")
	}
	if b.Release(); p.Lent() != 0 {
		t.Errorf("%d bytes are still lent", p.Lent())
	}
	defer func() {
		if recover() == nil {
			t.Error("a release too many went unnoticed")
		}
	}()
	b.Release()
}

func TestInspect(t *testing.T) {
	keys := frame.Array(nil).With(frame.String("key"))
	headers := func(names ...string) frame.Properties {
		var table frame.Table
		for _, name := range names {
			table = table.With(name, keys.Value())
		}
		return with(frame.Headers, string(table))
	}
	var in Inspector
	for _, c := range []struct {
		name  string
		props frame.Properties
		want  Parts // with no properties if they stay the same
	}{
		{"sorted and without repeats", headers("b", "a", "b"), Parts{Properties: headers("a", "b")}},
		{"CC stays", headers("A", "CC"), Parts{Traits: Traits{Flags: Copied}}},
		{"BCC is hidden", headers("a", "BCC"), Parts{Traits: Traits{Flags: Copied}, Properties: headers("a"), BCC: keys}},
		{"a publisher's x-death is not history", headers("x-death"), Parts{}},
		{"nothing", frame.Properties(frame.NoProperties), Parts{}},
		{"transient", with(frame.DeliveryMode, "\x01"), Parts{}},
		{"persistent", with(frame.DeliveryMode, "\x02"), Parts{Traits: Traits{Flags: Persistent}}},
		{"priority", with(frame.Priority, "\x09"), Parts{Traits: Traits{Priority: 9}}},
		{"expiration", with(frame.Expiration, "0"), Parts{Traits: Traits{Flags: Expires}}},
	} {
		if c.want.Properties == nil {
			c.want.Properties = c.props
		}
		var got Parts
		var err *frame.Error
		allocations := testing.AllocsPerRun(1, func() {
			got = Parts{Traits: Traits{Dead, 1}, Properties: c.props, BCC: keys} // left from another message
			err = in.Inspect(&got)
		})
		if err != nil || allocations > 0 || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v and %v with %v allocations, want %+v", c.name, got, err, allocations, c.want)
		}
	}
}

func TestInspectRefuses(t *testing.T) {
	for want, props := range map[string]frame.Properties{
		"malformed properties":        with(frame.Headers, "\x01k?"),
		"unacceptable_type_in_header": with(frame.Headers, string(frame.Table(nil).WithString("CC", "key"))),
		"no_integer":                  with(frame.Expiration, ""),
		`{leftover_string,".5"}`:      with(frame.Expiration, "1.5"),
		"value_negative":              with(frame.Expiration, "-1"),
		"value_too_large,3153":        with(frame.Expiration, "315360000001"),
		"value_too_large,9999":        with(frame.Expiration, strings.Repeat("9", 30)),
	} {
		if err := new(Inspector).Inspect(&Parts{Properties: props}); err == nil || !strings.Contains(err.Detail, want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestTTL(t *testing.T) {
	for text, want := range map[string]time.Duration{"0": 0, "1500": 1500 * time.Millisecond, "315360000000": MaxTTL} {
		if got := (&Parts{Properties: with(frame.Expiration, text)}).Append(nil, nil, nil).TTL(); got != want {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}
