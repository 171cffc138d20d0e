package ctl

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bytedance/sonic"
	"github.com/dustin/go-humanize"
)

// definition is a policy's keys. Values stay JSON, as a float64 would round a large integer.
type definition map[string]json.RawMessage

// parseDefinition takes key=value pairs, or one JSON object as rabbitmqctl does.
func parseDefinition(settings []string) (definition, error) {
	d := definition{}
	if len(settings) == 1 && strings.HasPrefix(strings.TrimSpace(settings[0]), "{") {
		if sonic.ConfigStd.UnmarshalFromString(settings[0], &d) != nil {
			return nil, errors.New("the definition is not a valid JSON object")
		}
		return d, nil
	}
	for _, setting := range settings {
		key, text, ok := strings.Cut(setting, "=")
		if !ok {
			return nil, fmt.Errorf("%q is not key=value", setting)
		}
		if d[key] != nil {
			return nil, fmt.Errorf("%q is given twice", key)
		}
		value, err := settingValue(key, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", printable(key), err)
		}
		d[key] = value
	}
	return d, nil
}

// settingValue gives text the JSON type that its key needs. Whether the value is allowed is for the broker to say.
func settingValue(key, text string) (json.RawMessage, error) {
	// A name may look like a number.
	isName := strings.HasSuffix(key, "-exchange") || strings.HasSuffix(key, "-routing-key")
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && !isName {
		return strconv.AppendInt(nil, n, 10), nil
	}
	switch key {
	case "message-ttl", "expires", "consumer-timeout":
		d, err := time.ParseDuration(text)
		if err != nil || d%time.Millisecond != 0 {
			return nil, fmt.Errorf("expected whole milliseconds, or a time such as 30s or 48h, not %q", text)
		}
		return strconv.AppendInt(nil, d.Milliseconds(), 10), nil
	case "max-length-bytes":
		n, err := humanize.ParseBytes(text)
		if err != nil {
			return nil, fmt.Errorf("expected bytes, or a size such as 4KiB or 1GiB, not %q", text)
		}
		return strconv.AppendUint(nil, n, 10), nil
	}
	return sonic.ConfigStd.Marshal(text)
}

// String writes the pairs in the order of their keys.
func (d definition) String() string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(d)) {
		pairs = append(pairs, key+"="+string(d[key]))
	}
	return strings.Join(pairs, " ")
}
