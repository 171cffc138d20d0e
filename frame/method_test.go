package frame

import (
	"bytes"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

const methodCount = 66

// allMethods returns a zero value of every method.
func allMethods() (methods []Method) {
	for class := range MethodID(100) {
		for index := range MethodID(256) {
			if m := newMethod(class<<16 | index); m != nil {
				methods = append(methods, m)
			}
		}
	}
	return methods
}

// fill draws every field by reflection, so that one which the codec forgets is noticed.
func fill(t *rapid.T, m Method) Method {
	for field, v := range reflect.ValueOf(m).Elem().Fields() {
		switch {
		case field.Type == reflect.TypeFor[Table]():
			v.SetBytes(tables(2).Draw(t, field.Name))
		case v.Kind() == reflect.Slice:
			v.SetBytes(rapid.SliceOfN(rapid.Byte(), 1, 300).Draw(t, field.Name))
		case v.Kind() == reflect.String:
			v.SetString(rapid.StringN(0, 255, 255).Draw(t, field.Name))
		case v.Kind() == reflect.Bool:
			v.SetBool(rapid.Bool().Draw(t, field.Name))
		default:
			v.SetUint(rapid.Uint64().Draw(t, field.Name))
		}
	}
	return m
}

func payloadOf(m Method) []byte {
	b := AppendMethod(nil, 0, m)
	return b[PrefixSize : len(b)-1]
}

func TestEveryMethodRoundTrips(t *testing.T) {
	methods := allMethods()
	if len(methods) != methodCount {
		t.Fatalf("%d methods, want %d", len(methods), methodCount)
	}
	rapid.Check(t, func(t *rapid.T) {
		for _, m := range methods {
			payload := payloadOf(fill(t, m))
			if _, err := ParseMethod(payload[:rapid.IntRange(0, len(payload)-1).Draw(t, "cut")]); err == nil {
				t.Fatalf("%T is accepted cut short", m)
			}
			if _, err := ParseMethod(append(payload, 0)); err == nil {
				t.Fatalf("%T is accepted with a byte too many", m)
			}
			got, err := ParseMethod(payload)
			clear(payload) // the result must not refer to it
			if err != nil || !reflect.DeepEqual(got, m) {
				t.Fatalf("got %#v, %v; want %#v", got, err, m)
			}
		}
	})
}

func TestViewsAgreeWithMethods(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const channel = 0x0102
		same := func(got []byte, want Method) {
			if !bytes.Equal(got, AppendMethod(nil, channel, want)) {
				t.Fatalf("%x is not %#v", got, want)
			}
		}
		d := fill(t, new(BasicDeliver)).(*BasicDeliver)
		tag, flag, route := d.DeliveryTag, d.Redelivered, AppendRoute(nil, d.Exchange, d.RoutingKey)
		same(AppendDeliver(nil, channel, d.ConsumerTag, tag, flag, route), d)
		same(AppendGetOk(nil, channel, tag, flag, route, 7), &BasicGetOk{tag, flag, d.Exchange, d.RoutingKey, 7})
		same(AppendGetEmpty(nil, channel), &BasicGetEmpty{})
		same(AppendReturn(nil, channel, route), &BasicReturn{NoRoute, "NO_ROUTE", d.Exchange, d.RoutingKey})
		same(AppendAck(nil, channel, IDBasicAck, tag, flag), &BasicAck{tag, flag})
		same(AppendAck(nil, channel, IDBasicNack, tag, flag), &BasicNack{tag, flag, false})

		if gotTag, gotFlag, ok := ParseDeliver(payloadOf(d)); !ok || gotTag != tag || gotFlag != flag {
			t.Fatalf("ParseDeliver = %d, %t, %t", gotTag, gotFlag, ok)
		}
		if queue, noAck, ok := ParseGet(payloadOf(&BasicGet{d.RoutingKey, flag})); !ok || string(queue) != d.RoutingKey || noAck != flag {
			t.Fatalf("ParseGet = %q, %t, %t", queue, noAck, ok)
		}
		for m, want := range map[Method]Ack{
			&BasicAck{tag, flag}:         {Tag: tag, Multiple: flag},
			&BasicReject{tag, flag}:      {Tag: tag, Requeue: flag},
			&BasicNack{tag, flag, !flag}: {Tag: tag, Multiple: flag, Requeue: !flag},
		} {
			if got, ok := ParseAck(payloadOf(m)); !ok || got != want {
				t.Fatalf("%#v is read as %+v, %t", m, got, ok)
			}
		}
	})
}

func TestReplyTextIsAValidShortString(t *testing.T) {
	for _, detail := range []string{"\xff", strings.Repeat("é", 200), "a" + strings.Repeat("é", 200)} {
		if text := Errorf(NotFound, "%s", detail).Error(); len(text) > 255 || !utf8.ValidString(text) {
			t.Errorf("got %q", text)
		}
	}
}
