package jsonform

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

const maxShort = 255

// Bool is a boolean that may be written in quotes.
type Bool bool

// UnmarshalJSON implements json.Unmarshaler.
func (b *Bool) UnmarshalJSON(data []byte) error {
	switch string(bytes.Trim(data, `"`)) {
	case "true":
		*b = true
	case "false":
		*b = false
	case "null":
	default:
		return expected[bool]()
	}
	return nil
}

// Int is a whole number that may be written in quotes.
type Int int64

// UnmarshalJSON implements json.Unmarshaler.
func (i *Int) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	n, err := strconv.ParseInt(string(bytes.Trim(data, `"`)), 10, 64)
	if err != nil {
		return expected[int64]()
	}
	*i = Int(n)
	return nil
}

// Short is a string that fits AMQP's short string, as names and routing keys must.
type Short string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Short) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil || len(*s) > maxShort {
		return expected[Short]()
	}
	return nil
}

// Tags is written as an array, and read from one or from a string with commas. It is nil only if absent.
type Tags []string

// MarshalJSON implements json.Marshaler.
func (t Tags) MarshalJSON() ([]byte, error) { return Encode(append([]string{}, t...)) }

// UnmarshalJSON implements json.Unmarshaler.
func (t *Tags) UnmarshalJSON(data []byte) error {
	var joined string
	var tags []string
	if json.Unmarshal(data, &joined) == nil {
		tags = strings.Split(joined, ",")
	} else if json.Unmarshal(data, &tags) != nil {
		return expected[Tags]()
	}
	*t = Tags{}
	for _, tag := range tags {
		if tag = strings.TrimSpace(tag); tag != "" {
			*t = append(*t, tag)
		}
	}
	return nil
}

// isEmpty reports whether data is null or an empty array, which is how Erlang and PHP write an empty object.
func isEmpty(data []byte) bool {
	var elements []struct{}
	return data[0] != '{' && json.Unmarshal(data, &elements) == nil && len(elements) == 0
}
