package differential

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/warrenmq/warren/frame"
)

// String is both what a report shows and what is compared.
func (c command) String() string {
	text := fmt.Sprintf("%c%d %s", 'A'+c.connection, c.channel, describeMethod(c.method))
	if c.properties != nil {
		text += fmt.Sprintf(" body=%q%s", c.body, describeProperties(c.properties))
	}
	return readable(text)
}

func readable(text string) string { return strings.ReplaceAll(text, scope, "") }

// describeMethod lists the fields that are not zero.
func describeMethod(m frame.Method) string {
	const generated = "amq.gen-"
	method := reflect.ValueOf(m).Elem()
	words := []string{method.Type().Name()}
	for field, value := range method.Fields() {
		if value.IsZero() {
			continue
		}
		var text string
		switch v := value.Interface().(type) {
		case bool:
			words = append(words, field.Name)
			continue
		case string:
			if strings.HasPrefix(v, generated) {
				v = generated + "*"
			}
			text = fmt.Sprintf("%q", v)
		case frame.Table:
			text = describeTable(v)
		case frame.MethodID:
			text = fmt.Sprintf("%d/%d", v.Class(), v&0xFFFF)
		default:
			text = fmt.Sprintf("%d", v)
		}
		words = append(words, field.Name+"="+text)
	}
	return strings.Join(words, " ")
}

func describeProperties(properties frame.Properties) string {
	names := [...]string{
		"content-type", "content-encoding", "headers", "delivery-mode", "priority", "correlation-id", "reply-to",
		"expiration", "message-id", "timestamp", "type", "user-id", "app-id", "cluster-id",
	}
	var text strings.Builder
	for p := frame.ContentType; p <= frame.ClusterID; p++ {
		switch {
		case !properties.Has(p):
		case p == frame.Headers:
			fmt.Fprintf(&text, " %s=%s", names[p], describeTable(properties.Headers()))
		case p == frame.DeliveryMode || p == frame.Priority:
			fmt.Fprintf(&text, " %s=%d", names[p], properties.Octet(p))
		default:
			fmt.Fprintf(&text, " %s=%q", names[p], properties.Get(p))
		}
	}
	return text.String()
}

func describeTable(table frame.Table) string {
	var fields []string
	for name, value := range table.All() {
		fields = append(fields, fmt.Sprintf("%s:%s", name, describeValue(value)))
	}
	slices.Sort(fields)
	return "{" + strings.Join(fields, " ") + "}"
}

// describeValue shows a value with its wire type.
func describeValue(v frame.Value) string {
	switch v.Kind {
	case frame.KindTable:
		return describeTable(v.Table())
	case frame.KindArray:
		var elements []string
		for element := range v.Array().All() {
			elements = append(elements, describeValue(element))
		}
		return "[" + strings.Join(elements, " ") + "]"
	case frame.KindString:
		return fmt.Sprintf("%q", v.Data)
	case frame.KindTimestamp:
		return "T(*)"
	default:
		return fmt.Sprintf("%c(%v)", byte(v.Kind), v)
	}
}
