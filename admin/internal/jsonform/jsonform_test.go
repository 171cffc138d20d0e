package jsonform

import (
	"encoding/binary"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/warrenmq/warren/frame"
)

func encode(t *testing.T, v any) string {
	t.Helper()
	encoded, err := Encode(v)
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

func TestTableSurvivesARoundTrip(t *testing.T) {
	const text = `{"big":9007199254740993,"flag":true,"list":[1,"a",{"k":[]}],"ratio":1.5,"void":null,"whole":2.0}`
	table, err := decodeAs[Table]([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	if got := encode(t, table); got != text {
		t.Errorf("got %s", got)
	}
}

func TestKindsThatJSONLacks(t *testing.T) {
	table := frame.Table(nil).
		With("bytes", frame.Value{Kind: frame.KindBytes, Data: []byte{0xFF}}).
		With("decimal", frame.Value{Kind: frame.KindDecimal, Data: binary.BigEndian.AppendUint32([]byte{2}, 314)}).
		WithUint64("nan", frame.KindDouble, math.Float64bits(math.NaN())).
		WithUint64("time", frame.KindTimestamp, 7)
	if got := encode(t, Table(table)); got != `{"bytes":"Not UTF-8, base64 is: /w==","decimal":314e-2,"nan":"NaN","time":7}` {
		t.Errorf("got %s", got)
	}
}

func TestStringsAreValidAndOtherwiseUnchanged(t *testing.T) {
	if got := encode(t, "a -> \xff\x00"); got != `"a -> \ufffd\u0000"` {
		t.Errorf("got %s", got)
	}
}

func TestPropertiesSurviveARoundTrip(t *testing.T) {
	const text = `{"app_id":"","delivery_mode":2,"expiration":"5","headers":{"a":1},"timestamp":9}`
	properties, err := decodeAs[Properties]([]byte(text))
	if err != nil || !frame.Properties(properties).Check() {
		t.Fatalf("got %q, %v", properties, err)
	}
	if got := encode(t, properties); got != text {
		t.Errorf("got %s", got)
	}
}

func TestErrorsSayWhereAndQuoteNothing(t *testing.T) {
	type body struct {
		Name       Short      `json:"name"`
		Password   string     `json:"password"`
		Durable    Bool       `json:"durable"`
		Arguments  Table      `json:"arguments"`
		Properties Properties `json:"properties"`
	}
	long, deep := strings.Repeat("n", 256), strings.Repeat("[", 65)+strings.Repeat("]", 65)
	const badTable = `"arguments" must be an object with keys of at most 255 bytes, nested at most 64 deep`
	for text, want := range map[string]string{
		"{\n\"password\": hunter2}":          "not valid JSON at line 2, column 13",
		`{"password":12345}`:                 `"password" must be a string`,
		`{"durable":"yes"}`:                  `"durable" must be true or false`,
		`{"name":"` + long + `"}`:            `"name" must be a string of at most 255 bytes`,
		`{"arguments":[1]}`:                  `"arguments" must be an object`,
		`{"arguments":{"` + long + `":1}}`:   badTable,
		`{"arguments":{"a":` + deep + `}}`:   badTable,
		`{"properties":{"priority":256}}`:    `property "priority": expected a whole number from 0 to 255`,
		`{"properties":{"expiration":1000}}`: `property "expiration": expected a string of at most 255 bytes`,
	} {
		if _, err := decodeAs[body]([]byte(text)); err == nil || err.Error() != want {
			t.Errorf("%.40s: got %v, want %s", text, err, want)
		}
	}
}

// Each level is copied into the one above it, so the depth must be checked on the way down.
func TestTooDeepATableIsRefusedBeforeItIsBuilt(t *testing.T) {
	nest := func(depth int) []byte {
		return []byte(`{"a":` + strings.Repeat("[", depth) + `"` + strings.Repeat("x", 100<<10) + `"` + strings.Repeat("]", depth) + "}")
	}
	var table Table
	if err := Decode(nest(maxNesting), &table); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	for _, depth := range []int{maxNesting + 1, 5000} {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		err := Decode(nest(depth), &table)
		runtime.ReadMemStats(&after)
		if took := after.TotalAlloc - before.TotalAlloc; err == nil || took > 16<<20 {
			t.Errorf("%d deep: took %d bytes, and gave %v", depth, took, err)
		}
	}
}
