package definitions

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/warrenmq/warren/admin/internal/jsonform"
)

// Parse reads a file in UTF-8, or in UTF-16 with a byte order mark.
func Parse(data []byte) (*File, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, err
	}
	if err := checkText(data); err != nil {
		return nil, err
	}
	var sections map[string]json.RawMessage
	if err := jsonform.Decode(data, &sections); err != nil {
		return nil, err
	}
	f := &File{}
	err = cmp.Or(
		take(sections, "users", &f.Users, User{}),
		take(sections, "vhosts", &f.Vhosts, Vhost{}),
		take(sections, "permissions", &f.Permissions, Permission{}),
		take(sections, "topic_permissions", &f.TopicPermissions, TopicPermission{}),
		take(sections, "global_parameters", &f.GlobalParameters, Parameter{}),
		take(sections, "parameters", &f.Parameters, Parameter{}),
		take(sections, "policies", &f.Policies, Policy{}),
		take(sections, "queues", &f.Queues, Queue{Durable: true}),
		take(sections, "exchanges", &f.Exchanges, Exchange{Durable: true}),
		take(sections, "bindings", &f.Bindings, Binding{}),
	)
	// What remains says who wrote the file, unless it is a list of objects: a misspelt section, say.
	for _, name := range slices.Sorted(maps.Keys(sections)) {
		var entries []struct{}
		if json.Unmarshal(sections[name], &entries) == nil && len(entries) > 0 {
			f.unknownSections = append(f.unknownSections, name)
		}
	}
	return f, err
}

// checkText refuses other encodings, whose letters the JSON decoder would quietly replace.
func checkText(data []byte) error {
	if len(bytes.TrimSpace(data)) == 0 {
		return errors.New("the file is empty")
	}
	number := 0
	for line := range bytes.Lines(data) {
		if number++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("line %d is not UTF-8: save the file as UTF-8", number)
		}
	}
	return nil
}

// take removes a section and decodes its entries, each on top of the defaults.
func take[T any](sections map[string]json.RawMessage, name string, entries *[]T, defaults T) error {
	section, ok := sections[name]
	if !ok {
		return nil
	}
	delete(sections, name)
	var raw []json.RawMessage
	if err := jsonform.Decode(section, &raw); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	*entries = slices.Repeat([]T{defaults}, len(raw))
	for i := range raw {
		if err := jsonform.Decode(raw[i], &(*entries)[i]); err != nil {
			return fmt.Errorf("%s[%d]: %w", name, i, err)
		}
	}
	return nil
}
