package message

import (
	"bytes"
	"errors"
	"strconv"
	"time"

	"github.com/warrenmq/warren/frame"
)

// MaxTTL bounds every time to live and expiry: ten years.
const MaxTTL = 315_360_000_000 * time.Millisecond

// The headers that add routing keys.
const (
	HeaderCC  = "CC"
	HeaderBCC = "BCC"
)

// Inspector checks published properties and brings them into the form that a Record holds.
// It keeps its buffers between calls.
type Inspector struct {
	sorter  frame.Sorter
	visible frame.Table // the headers without BCC
	props   []byte
}

// Inspect fills in p's traits and BCC keys, and may replace its properties with a version that is
// valid until the next call.
func (in *Inspector) Inspect(p *Parts) *frame.Error {
	props := p.Properties
	p.Traits, p.BCC = Traits{}, nil
	if string(props) == frame.NoProperties {
		return nil
	}
	if fault := props.Fault(); fault != "" {
		return frame.Errorf(frame.FrameError, "content header has malformed properties: %s", fault)
	}
	p.Priority = props.Octet(frame.Priority)
	if props.Octet(frame.DeliveryMode) == frame.Persistent {
		p.Flags |= Persistent
	}
	if props.Has(frame.Expiration) {
		if _, err := parseExpiration(props.Get(frame.Expiration)); err != nil {
			return err
		}
		p.Flags |= Expires
	}
	if props.Has(frame.Headers) {
		return in.inspectHeaders(p)
	}
	return nil
}

func (in *Inspector) inspectHeaders(p *Parts) *frame.Error {
	headers, changed := in.sorter.Sort(p.Properties.Headers())
	for rest := headers; len(rest) > 0; {
		name, value, after := rest.Cut()
		if string(name) > HeaderCC {
			break
		}
		if string(name) == HeaderCC || string(name) == HeaderBCC {
			if value.Kind != frame.KindArray {
				return frame.Errorf(frame.PreconditionFailed,
					`invalid message: {unacceptable_type_in_header,"%s",%s}`, name, value.Kind)
			}
			p.Flags |= Copied
		}
		if string(name) == HeaderBCC {
			p.BCC = value.Array()
		}
		rest = after
	}
	if p.BCC != nil {
		in.visible, changed = headers.AppendWithout(in.visible[:0], HeaderBCC), true
		headers = in.visible
	}
	if changed {
		in.props = p.Properties.AppendWith(in.props[:0], frame.Headers, headers)
		p.Properties = in.props
	}
	return nil
}

// TTL returns the expiration of a record with the flag Expires.
func (r Record) TTL() time.Duration {
	ttl, _ := parseExpiration(r.Properties().Get(frame.Expiration))
	return ttl
}

func parseExpiration(text []byte) (time.Duration, *frame.Error) {
	ms, err := strconv.ParseInt(string(text), 10, 64)
	var reason string
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		reason = notAnInteger(text)
	case ms < 0:
		reason = "{value_negative," + string(text) + "}"
	case ms > MaxTTL.Milliseconds():
		reason = "{value_too_large," + string(text) + "}"
	default:
		return time.Duration(ms) * time.Millisecond, nil
	}
	return 0, frame.Errorf(frame.PreconditionFailed, "invalid expiration '%s': %s", text, reason)
}

func notAnInteger(text []byte) string {
	digits := bytes.TrimPrefix(bytes.TrimPrefix(text, []byte("+")), []byte("-"))
	leftover := bytes.TrimLeft(digits, "0123456789")
	if len(leftover) == len(digits) {
		return "no_integer"
	}
	return "{leftover_string," + strconv.Quote(string(leftover)) + "}"
}
