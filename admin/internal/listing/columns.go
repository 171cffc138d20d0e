package listing

import (
	"bytes"
	"net/url"
	"slices"
	"strings"

	"github.com/bytedance/sonic"

	"github.com/warrenmq/warren/admin/internal/jsonform"
)

// Columns are the fields to keep of an object; nil keeps all.
type Columns []column

type column struct {
	name   string
	within Columns
}

// ParseColumns reads the parameter "columns": names between commas, with dots for nested fields.
func ParseColumns(values url.Values) (columns Columns, _ error) {
	if err := checkFields(values, "columns"); err != nil {
		return nil, err
	}
	for path := range strings.SplitSeq(values.Get("columns"), ",") {
		if path = strings.TrimSpace(path); path != "" {
			columns = columns.with(path)
		}
	}
	return columns, nil
}

// checkFields bounds a parameter that names fields, since each is looked up in every item.
func checkFields(values url.Values, parameter string) error {
	if text := values.Get(parameter); strings.Count(text, ",")+strings.Count(text, ".") >= maxFields {
		return invalid("bad_request", "'%s' may name at most %d fields", parameter, maxFields)
	}
	return nil
}

func (cs Columns) with(path string) Columns {
	name, rest, nested := strings.Cut(path, ".")
	i := slices.IndexFunc(cs, func(c column) bool { return c.name == name })
	switch {
	case i < 0 && nested:
		return append(cs, column{name, Columns(nil).with(rest)})
	case i < 0:
		return append(cs, column{name: name})
	case !nested:
		cs[i].within = nil
	case cs[i].within != nil:
		cs[i].within = cs[i].within.with(rest)
	}
	return cs
}

// Encode returns the chosen fields of v as JSON.
func (cs Columns) Encode(v any) ([]byte, error) {
	whole, err := jsonform.Encode(v)
	if err != nil {
		return nil, err
	}
	return cs.pick(whole), nil
}

func (cs Columns) pick(encoded []byte) []byte {
	if cs == nil || encoded[0] != '{' {
		return encoded
	}
	var fields [][]byte
	for _, c := range cs {
		if value := field(encoded, c.name); value != nil {
			name, _ := jsonform.Encode(c.name) // a string always encodes
			fields = append(fields, slices.Concat(name, []byte(":"), c.within.pick(value)))
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(fields, []byte(",")), []byte("}"))
}

// field returns one field of an encoded object, or nil.
func field(encoded []byte, name string) []byte {
	if len(encoded) == 0 || encoded[0] != '{' {
		return nil
	}
	node, err := sonic.Get(encoded, name)
	if err != nil {
		return nil
	}
	raw, _ := node.Raw() // Get has checked it
	return []byte(raw)
}
