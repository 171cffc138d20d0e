package frame

import (
	"bytes"
	"reflect"
	"slices"
	"testing"
)

const maxPayload = MinSize - Overhead

var someHeaders = Table(nil).WithString("b", "text").With("a", Array(nil).With(Int(1)).With(Table(nil).With("c", Bool(true)).Value()).Value())

func publishFrames(bodySize int) []byte {
	b := AppendMethod(nil, 0x0102, &BasicPublish{Exchange: "x", RoutingKey: "key", Mandatory: true})
	b = AppendHeader(b, 0x0102, bodySize, Properties(NoProperties).AppendWith(nil, Headers, someHeaders))
	return AppendBody(b, 0x0102, bytes.Repeat([]byte{End}, bodySize), MinSize)
}

// cutFrames returns the whole frames that start b, and the bytes after them.
func cutFrames(b []byte) (frames []Frame, rest []byte, _ *Error) {
	for {
		f, n, err := Next(b, maxPayload)
		if n == 0 {
			return frames, b, err
		}
		frames, b = append(frames, f), b[n:]
	}
}

func TestStreamSplitAtEveryByte(t *testing.T) {
	stream := slices.Concat(publishFrames(0), Append(nil, Frame{Type: TypeHeartbeat}), publishFrames(MinSize))
	for split := range len(stream) + 1 {
		first, rest, err := cutFrames(slices.Clip(stream[:split]))
		second, left, _ := cutFrames(slices.Concat(rest, stream[split:]))
		var rejoined []byte
		for _, f := range slices.Concat(first, second) {
			rejoined = Append(rejoined, f)
		}
		if err != nil || len(left) > 0 || !bytes.Equal(rejoined, stream) {
			t.Fatalf("split at %d: %d and %d frames, %d bytes left, %v", split, len(first), len(second), len(left), err)
		}
	}
}

func TestPublishedTakesOnlyAWholeUsualPublish(t *testing.T) {
	for bodySize, usual := range map[int]bool{0: true, 1: true, maxPayload: true, maxPayload + 1: false} {
		size := len(publishFrames(bodySize))
		stream := append(publishFrames(bodySize), publishFrames(1)...)
		for split := range len(stream) + 1 {
			want := 0
			if usual && split >= size {
				want = size
			}
			if got := new(Published).Parse(slices.Clip(stream[:split]), maxPayload); got != want {
				t.Fatalf("a body of %d split at %d: Parse = %d, want %d", bodySize, split, got, want)
			}
		}
	}
}

func TestPublishWithAnyBitFlipped(t *testing.T) {
	for _, whole := range [][]byte{publishFrames(0), publishFrames(3)} {
		for i := range 8 * len(whole) {
			damaged := slices.Clone(whole)
			damaged[i/8] ^= 1 << (i % 8)
			checkInput(t, damaged)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(publishFrames(0))
	f.Add(publishFrames(5))
	f.Add([]byte(someHeaders))
	for _, m := range allMethods() {
		f.Add(AppendMethod(nil, 1, m))
	}
	f.Fuzz(checkInput)
}

// checkInput gives bytes to every decoder. None may panic, and what one accepts must encode again.
func checkInput(t *testing.T, input []byte) {
	// A copy, as Check writes; with no spare capacity, so that reading past the end panics.
	input = slices.Clip(slices.Clone(input))
	frames, _, _ := cutFrames(input)
	checkPublished(t, input, frames)
	checkPayload(t, input)
	for _, f := range frames {
		checkPayload(t, slices.Clip(f.Payload))
	}
}

func checkPayload(t *testing.T, payload []byte) {
	ParsePublish(payload)
	ParseDeliver(payload)
	ParseGet(payload)
	ParseAck(payload)
	if m, err := ParseMethod(payload); err == nil {
		if again, err := ParseMethod(payloadOf(m)); err != nil || !reflect.DeepEqual(again, m) {
			t.Fatalf("%#v comes back as %#v, %v", m, again, err)
		}
	}
	if table := Table(payload); table.Check() {
		checkTable(t, table)
	}
	if _, _, props, ok := ParseHeader(payload); ok && props.Check() {
		rebuilt := Properties(NoProperties)
		for p := range propertyCount {
			if props.Has(p) {
				rebuilt = rebuilt.AppendWith(nil, p, props.Get(p))
			}
		}
		if !bytes.Equal(rebuilt, props) {
			t.Fatalf("properties %q come back as %q", props, rebuilt)
		}
		checkTable(t, props.Headers())
	}
}

func checkTable(t *testing.T, table Table) {
	if rebuilt := rebuild(table.Value()); !bytes.Equal(rebuilt.Data, table) {
		t.Fatalf("table %q comes back as %q", table, rebuilt.Data)
	}
	if sorted, _ := new(Sorter).Sort(table); !bytes.Equal(sorted, inOrder(table)) {
		t.Fatalf("table %q is sorted as %q", table, sorted)
	}
}

func rebuild(v Value) Value {
	if v.Kind != KindTable && v.Kind != KindArray {
		return v
	}
	var data []byte
	for name, field := range v.Table().All() {
		data = Table(data).With(string(name), rebuild(field))
	}
	for element := range v.Array().All() {
		data = Array(data).With(rebuild(element))
	}
	return Value{v.Kind, data}
}

// checkPublished holds the fast path to what the frames say one by one.
func checkPublished(t *testing.T, input []byte, frames []Frame) {
	var got Published
	n := got.Parse(input, maxPayload)
	if n == 0 {
		return
	}
	count := 2 + min(got.BodySize, 1)
	if len(frames) < count {
		t.Fatalf("Parse accepts %q, which has %d good frames", input, len(frames))
	}
	var taken, body []byte
	for i, f := range frames[:count] {
		if taken = Append(taken, f); f.Type != TypeMethod+Type(i) || f.Channel != got.Channel {
			t.Fatalf("Parse accepts %+v as frame %d on channel %d", f, i, got.Channel)
		}
		if f.Type == TypeBody {
			body = f.Payload
		}
	}
	m, _ := ParseMethod(frames[0].Payload)
	class, size, props, _ := ParseHeader(frames[1].Payload)
	publish := &BasicPublish{string(got.Route.Exchange()), string(got.Route.Key()), got.Flags&Mandatory != 0, got.Flags&Immediate != 0}
	if !reflect.DeepEqual(m, publish) || class != ClassBasic || !bytes.Equal(got.Properties, props) ||
		size != uint64(len(body)) || got.BodySize != len(body) || n != len(taken) || !bytes.Equal(got.Frames, taken[:n-1]) {
		t.Fatalf("Parse reads %q as %+v", input, got)
	}
}
