package management

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/bytedance/sonic"
)

// match compares a JSON document with a pattern, which is JSON too.
//
//   - An object needs only the keys that are given, and {} must be empty.
//   - An array matches item by item. If it starts with "…", the rest may be anywhere in it.
//   - "<number>", "<string>", "<bool>", "<array>" and "<object>" stand for any value of the type.
//   - "<null>" stands for null or for a key that is absent.
//   - A string that ends in "…" stands for any that starts so.
func match(document, pattern string) error {
	var got, want any
	if err := sonic.ConfigStd.UnmarshalFromString(pattern, &want); err != nil {
		return fmt.Errorf("bad pattern: %w", err)
	}
	if err := sonic.ConfigStd.UnmarshalFromString(document, &got); err != nil {
		return fmt.Errorf("%.200q is not JSON", document)
	}
	return matchValue("$", got, want)
}

func matchValue(at string, got, want any) error {
	switch want := want.(type) {
	case map[string]any:
		if got, ok := got.(map[string]any); ok && (len(want) > 0 || len(got) == 0) {
			return matchObject(at, got, want)
		}
	case []any:
		if got, ok := got.([]any); ok {
			return matchArray(at, got, want)
		}
	case string:
		text, isText := got.(string)
		prefix, open := strings.CutSuffix(want, "…")
		if want == typeOf(got) || isText && (text == want || open && strings.HasPrefix(text, prefix)) {
			return nil
		}
	default:
		if got == want {
			return nil
		}
	}
	return mismatch(at, got, want)
}

func matchObject(at string, got, want map[string]any) error {
	var faults []string
	for _, key := range slices.Sorted(maps.Keys(want)) {
		if err := matchValue(at+"."+key, got[key], want[key]); err != nil {
			faults = append(faults, err.Error())
		}
	}
	if faults != nil {
		return errors.New(strings.Join(faults, "; "))
	}
	return nil
}

func matchArray(at string, got, want []any) error {
	if len(want) > 0 && want[0] == "…" {
		for _, item := range want[1:] {
			if !slices.ContainsFunc(got, func(g any) bool { return matchValue(at, g, item) == nil }) {
				return mismatch(at, got, []any{"…", item})
			}
		}
		return nil
	}
	if len(got) != len(want) {
		return mismatch(at, got, want)
	}
	for i := range want {
		if err := matchValue(fmt.Sprintf("%s[%d]", at, i), got[i], want[i]); err != nil {
			return err
		}
	}
	return nil
}

func typeOf(value any) string {
	switch value.(type) {
	case float64:
		return "<number>"
	case string:
		return "<string>"
	case bool:
		return "<bool>"
	case []any:
		return "<array>"
	case map[string]any:
		return "<object>"
	}
	return "<null>"
}

func mismatch(at string, got, want any) error {
	// Both were decoded from JSON, so they encode.
	gotText, _ := sonic.ConfigDefault.MarshalToString(got)
	wantText, _ := sonic.ConfigDefault.MarshalToString(want)
	return fmt.Errorf("%s is %.1500s, want %s", at, gotText, wantText)
}

// holds checks a value that rabbit-hole has decoded, by the names of its fields in JSON.
func (s scene) holds(value any, pattern string) {
	s.t.Helper()
	s.report(match(must(sonic.ConfigStd.MarshalToString(value))(s.t), s.expand(pattern)))
}

// Every other case leans on the matcher's refusals.
func TestPatternsRefuse(t *testing.T) {
	const document = `{"n":1,"s":"abc","list":[1,2],"object":{"k":true}}`
	for _, pattern := range []string{
		`{"n":2}`, `{"n":"1"}`, `{"n":"<string>"}`, `{"n":"<null>"}`, `{"absent":"<number>"}`, `{"s":"ab"}`, `{"s":"b…"}`,
		`{"list":[1]}`, `{"list":[2,1]}`, `{"list":["…",3]}`, `{"list":{}}`, `{"object":{}}`, `{"object":{"k":false}}`, `[]`,
	} {
		if match(document, pattern) == nil {
			t.Errorf("%s matches", pattern)
		}
	}
}
