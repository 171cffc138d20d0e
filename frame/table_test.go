package frame

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// fieldNames repeat, and often agree in the eight bytes that a Sorter compares first.
var fieldNames = rapid.StringMatching(`(prefix-)?[ab\x00]{0,2}`)

// tables are not empty, and hold values of every kind.
func tables(depth int) *rapid.Generator[Table] {
	return rapid.Custom(func(t *rapid.T) (table Table) {
		for _, name := range rapid.SliceOfN(fieldNames, 1, 6).Draw(t, "names") {
			table = table.With(name, drawValue(t, depth))
		}
		return table
	})
}

func drawValue(t *rapid.T, depth int) Value {
	kind := rapid.SampledFrom([]Kind("tbBsuIilfdDSxTVAF")).Draw(t, "kind")
	switch size := kind.size(); {
	case size != sizePrefixed:
		return Value{kind, rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "data")}
	case kind == KindString || kind == KindBytes:
		return Value{kind, []byte(rapid.String().Draw(t, "text"))}
	case depth == 0:
		return Value{Kind: kind}
	case kind == KindArray:
		return Array(nil).With(drawValue(t, depth-1)).With(drawValue(t, depth-1)).Value()
	}
	return tables(depth-1).Draw(t, "table").Value()
}

// inOrder is the plain way to sort a table.
func inOrder(t Table) (sorted Table) {
	fields := map[string]Value{}
	for name := range t.All() {
		fields[string(name)] = t.Get(string(name))
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		sorted = sorted.With(name, fields[name])
	}
	return sorted
}

func TestSortAndMerge(t *testing.T) {
	var s Sorter
	rapid.Check(t, func(t *rapid.T) {
		a, b := tables(1).Draw(t, "a"), tables(1).Draw(t, "b")
		for _, table := range []Table{a, inOrder(a)} {
			want := inOrder(table)
			if got, changed := s.Sort(table); !bytes.Equal(got, want) || changed == bytes.Equal(table, want) {
				t.Fatalf("Sort(%q) = %q, %t", table, got, changed)
			}
		}
		if got, want := inOrder(a).AppendMerged(nil, inOrder(b)), inOrder(slices.Concat(b, a)); !bytes.Equal(got, want) {
			t.Fatalf("merged into %q, want %q", got, want)
		}
	})
}

func TestNestingLimit(t *testing.T) {
	for name, wrap := range map[string]func(Value) Value{
		"tables": func(v Value) Value { return Table(nil).With("k", v).Value() },
		"arrays": func(v Value) Value { return Array(nil).With(v).Value() },
	} {
		v := Int(1)
		for depth := range MaxNesting + 2 {
			if ok := Table(nil).With("k", v).Check(); ok != (depth <= MaxNesting) {
				t.Errorf("%s %d deep: Check = %t", name, depth, ok)
			}
			v = wrap(v)
		}
		const cause = "nested more than 64 deep"
		deep := Table(nil).With("k", v)
		declare := AppendMethod(nil, 1, &QueueDeclare{Arguments: deep})
		if _, err := ParseMethod(declare[PrefixSize : len(declare)-1]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s in arguments: got %v", name, err)
		}
		if fault := Properties(NoProperties).AppendWith(nil, Headers, deep).Fault(); !strings.Contains(fault, cause) {
			t.Errorf("%s in headers: got %q", name, fault)
		}
	}
}

func TestCheckRefuses(t *testing.T) {
	for name, table := range map[string]string{
		"a name cut short":        "\x05ab",
		"no kind":                 "\x01k",
		"an unknown kind":         "\x01k?",
		"a number cut short":      "\x01kI\x00\x00",
		"a length cut short":      "\x01kS\x00\x00",
		"a length beyond the end": "\x01kS\xff\xff\xff\xff",
		"a fault inside an array": "\x01kA\x00\x00\x00\x01?",
	} {
		if Table(table).Check() {
			t.Errorf("%s is accepted", name)
		}
	}
}

func TestPropertiesAgainstMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		props, model := Properties(NoProperties), map[Property][]byte{}
		anyProperty := rapid.Map(rapid.IntRange(0, int(propertyCount)-1), func(i int) Property { return Property(i) })
		t.Repeat(map[string]func(*rapid.T){
			"with": func(t *rapid.T) {
				p := anyProperty.Draw(t, "property")
				switch length, size := p.lengthSize(); length {
				case 4:
					model[p] = tables(1).Draw(t, "headers")
				case 1:
					model[p] = rapid.SliceOfN(rapid.Byte(), 0, 255).Draw(t, "text")
				default:
					model[p] = rapid.SliceOfN(rapid.Byte(), size, size).Draw(t, "number")
				}
				props = props.AppendWith(nil, p, model[p])
			},
			"without": func(t *rapid.T) {
				p := anyProperty.Draw(t, "property")
				props = props.AppendWithout(nil, p)
				delete(model, p)
			},
			"": func(t *rapid.T) {
				if !props.Check() || len(model) > 0 && props[:len(props)-1].Check() {
					t.Fatalf("Check is wrong about %q, whole or cut short", props)
				}
				for p := range propertyCount {
					if want, has := model[p]; props.Has(p) != has || !bytes.Equal(props.Get(p), want) {
						t.Fatalf("property %d is %q, want %q", p, props.Get(p), want)
					}
				}
			},
		})
	})
}
