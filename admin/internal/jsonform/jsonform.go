// Package jsonform gives AMQP's tables and properties the JSON form that RabbitMQ's HTTP API gives
// them, and reads JSON as leniently as that API does.
package jsonform

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/bytedance/sonic/encoder"

	"github.com/warrenmq/warren/frame"
)

// ErrSyntax is wrapped by the error for text that is not JSON.
var ErrSyntax = errors.New("not valid JSON")

// Encode returns v as JSON, which is valid whatever bytes v's strings hold.
func Encode(v any) ([]byte, error) {
	return encoder.Encode(v, encoder.SortMapKeys|encoder.ValidateString|encoder.CompactMarshaler)
}

// Decode reads data into v. Its errors say where the fault is and quote nothing, because data may
// hold passwords. That rules out sonic here: it quotes the text around a fault and names no field.
func Decode(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		before := data[:max(0, syntax.Offset-1)]
		line := before[bytes.LastIndexByte(before, '\n')+1:]
		return fmt.Errorf("%w at line %d, column %d", ErrSyntax, 1+bytes.Count(before, []byte("\n")), 1+utf8.RuneCount(line))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field == "" {
			return fmt.Errorf("expected %s", describe(mismatch.Type))
		}
		field := mismatch.Field[strings.LastIndexByte(mismatch.Field, '.')+1:] // without embedded Go types
		return fmt.Errorf("%q must be %s", field, describe(mismatch.Type))
	}
	return err
}

// expected returns an error to which the decoder adds the field's name.
func expected[T any]() error { return &json.UnmarshalTypeError{Type: reflect.TypeFor[T]()} }

func describe(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[Table]():
		return fmt.Sprintf("an object with keys of at most %d bytes, nested at most %d deep", maxShort, maxNesting)
	case reflect.TypeFor[Short]():
		return fmt.Sprintf("a string of at most %d bytes", maxShort)
	case reflect.TypeFor[Tags]():
		return "an array of strings, or one string with commas"
	}
	switch t.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Uint8:
		return "a whole number from 0 to 255"
	}
	return "a whole number"
}

// Key is a field that an object must have.
type Key struct {
	name    string
	present bool
}

// Has returns the Key for a field that is nil if absent.
func Has[T any](name string, field *T) Key { return Key{name, field != nil} }

// Require refuses an object that lacks any of the keys, in RabbitMQ's words.
func Require(keys ...Key) *frame.Error {
	var absent []string
	for _, k := range keys {
		if !k.present {
			absent = append(absent, "{key_missing,"+k.name+"}")
		}
	}
	if absent == nil {
		return nil
	}
	return frame.Errorf(frame.PreconditionFailed, "[%s]", strings.Join(absent, ","))
}
