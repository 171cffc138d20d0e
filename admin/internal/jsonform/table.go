package jsonform

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/warrenmq/warren/frame"
)

const maxNesting = frame.MaxNesting

// Table is a field table as a JSON object. Integers are read as 64 bits wide, and null as void.
type Table frame.Table

// MarshalJSON implements json.Marshaler.
func (t Table) MarshalJSON() ([]byte, error) {
	if len(t) == 0 {
		return []byte("{}"), nil
	}
	return Encode(fromValue(frame.Table(t).Value()))
}

// UnmarshalJSON implements json.Unmarshaler. The fields come out sorted by name.
func (t *Table) UnmarshalJSON(data []byte) error {
	if *t = nil; isEmpty(data) {
		return nil
	}
	var object map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if decoder.Decode(&object) != nil {
		return expected[struct{}]()
	}
	v, ok := toValue(object, 1+maxNesting)
	if !ok {
		return expected[Table]()
	}
	*t = Table(v.Table())
	return nil
}

func fromValue(v frame.Value) any {
	if n, ok := v.Int(); ok {
		return n
	}
	if f, ok := v.Float(); ok {
		return fromFloat(f)
	}
	switch v.Kind {
	case frame.KindBool:
		return v.True()
	case frame.KindTimestamp:
		return binary.BigEndian.Uint64(v.Data)
	case frame.KindDecimal:
		return json.Number(fmt.Sprintf("%de-%d", binary.BigEndian.Uint32(v.Data[1:]), v.Data[0]))
	case frame.KindString, frame.KindBytes:
		if !utf8.Valid(v.Data) {
			return "Not UTF-8, base64 is: " + base64.StdEncoding.EncodeToString(v.Data)
		}
		return string(v.Data)
	case frame.KindArray:
		array := []any{}
		for element := range v.Array().All() {
			array = append(array, fromValue(element))
		}
		return array
	case frame.KindTable:
		object := map[string]any{}
		for name, field := range v.Table().All() {
			if _, taken := object[string(name)]; !taken {
				object[string(name)] = fromValue(field)
			}
		}
		return object
	}
	return nil
}

// fromFloat keeps a whole number from being read back as an integer.
func fromFloat(f float64) any {
	text := strconv.FormatFloat(f, 'g', -1, 64)
	switch {
	case math.IsNaN(f) || math.IsInf(f, 0):
		return text
	case !strings.ContainsAny(text, ".e"):
		text += ".0"
	}
	return json.Number(text)
}

// toValue takes at most so many levels of arrays and tables, as each is copied into the one above it.
func toValue(decoded any, levels int) (_ frame.Value, ok bool) {
	if levels < 0 {
		return frame.Value{}, false
	}
	switch v := decoded.(type) {
	case bool:
		return frame.Bool(v), true
	case string:
		return frame.String(v), true
	case json.Number:
		if n, err := v.Int64(); err == nil {
			return frame.Int(n), true
		}
		f, err := v.Float64()
		return frame.Value{Kind: frame.KindDouble, Data: binary.BigEndian.AppendUint64(nil, math.Float64bits(f))}, err == nil
	case []any:
		var array frame.Array
		for _, element := range v {
			value, ok := toValue(element, levels-1)
			if !ok {
				return value, false
			}
			array = array.With(value)
		}
		return array.Value(), levels > 0
	case map[string]any:
		var table frame.Table
		for _, name := range slices.Sorted(maps.Keys(v)) {
			value, ok := toValue(v[name], levels-1)
			if !ok || len(name) > maxShort {
				return value, false
			}
			table = table.With(name, value)
		}
		return table.Value(), levels > 0
	}
	return frame.Value{Kind: frame.KindVoid}, true
}
