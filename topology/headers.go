package topology

import (
	"bytes"

	"github.com/warrenmq/warren/frame"
)

const argMatch = "x-match"

// headersRule is what a binding from a headers exchange asks of a message.
type headersRule struct {
	any    bool
	fields []headerField
}

type headerField struct {
	name  string
	value frame.Value // void if the header need only be present
}

func parseHeadersRule(args frame.Table) (headersRule, *frame.Error) {
	const expected = "expected all, any, all-with-x, or any-with-x"
	var rule headersRule
	var withX bool
	if match := args.Get(argMatch); match.Present() {
		if match.Kind != frame.KindString {
			return rule, frame.Errorf(frame.PreconditionFailed,
				"Invalid x-match field type %s (value %s); expected longstr", match.Kind, match)
		}
		var mode []byte
		mode, withX = bytes.CutSuffix(match.Data, []byte("-with-x"))
		if rule.any = string(mode) == "any"; !rule.any && string(mode) != "all" {
			return rule, frame.Errorf(frame.PreconditionFailed, `Invalid x-match field value <<"%s">>; %s`, match, expected)
		}
	}
	for name, value := range args.All() {
		if string(name) != argMatch && (withX || !bytes.HasPrefix(name, []byte("x-"))) {
			rule.fields = append(rule.fields, headerField{string(name), value})
		}
	}
	return rule, nil
}

func (r *headersRule) matches(headers frame.Table) bool {
	for _, want := range r.fields {
		got := headers.Get(want.name)
		if match := got.Present() && (want.value.Kind == frame.KindVoid || got.Equal(want.value)); match == r.any {
			return match
		}
	}
	return !r.any
}
