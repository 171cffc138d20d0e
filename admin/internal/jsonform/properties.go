package jsonform

import (
	"encoding/binary"
	"encoding/json"
	"fmt"

	"github.com/warrenmq/warren/frame"
)

// maxPropertiesBytes bounds the memory of decoding, which can be fifty times the text.
const maxPropertiesBytes = 1 << 20

// Properties is a message's properties as a JSON object. Unknown names are ignored, as by RabbitMQ.
type Properties frame.Properties

func propertyNames() []string {
	return []string{
		frame.ContentType: "content_type", frame.ContentEncoding: "content_encoding", frame.Headers: "headers",
		frame.DeliveryMode: "delivery_mode", frame.Priority: "priority", frame.CorrelationID: "correlation_id",
		frame.ReplyTo: "reply_to", frame.Expiration: "expiration", frame.MessageID: "message_id",
		frame.Timestamp: "timestamp", frame.MessageType: "type", frame.UserID: "user_id",
		frame.AppID: "app_id", frame.ClusterID: "cluster_id",
	}
}

// MarshalJSON implements json.Marshaler.
func (p Properties) MarshalJSON() ([]byte, error) {
	object := map[string]any{}
	for i, name := range propertyNames() {
		property := frame.Property(i)
		switch value := frame.Properties(p).Get(property); {
		case value == nil:
		case property == frame.Headers:
			object[name] = Table(value)
		case property == frame.DeliveryMode || property == frame.Priority:
			object[name] = value[0]
		case property == frame.Timestamp:
			object[name] = binary.BigEndian.Uint64(value)
		default:
			object[name] = string(value)
		}
	}
	return Encode(object)
}

// UnmarshalJSON implements json.Unmarshaler.
func (p *Properties) UnmarshalJSON(data []byte) error {
	if len(data) > maxPropertiesBytes {
		return fmt.Errorf("the properties may take at most %d bytes of JSON", maxPropertiesBytes)
	}
	var object map[string]json.RawMessage
	if !isEmpty(data) && json.Unmarshal(data, &object) != nil {
		return expected[struct{}]()
	}
	list := frame.Properties(frame.NoProperties)
	for i, name := range propertyNames() {
		if raw := object[name]; raw != nil && string(raw) != "null" {
			value, err := decodeProperty(frame.Property(i), raw)
			if err != nil {
				return fmt.Errorf("property %q: %w", name, err)
			}
			list = list.AppendWith(nil, frame.Property(i), value)
		}
	}
	*p = Properties(list)
	return nil
}

func decodeProperty(property frame.Property, raw []byte) ([]byte, error) {
	switch property {
	case frame.Headers:
		table, err := decodeAs[Table](raw)
		return table, err
	case frame.DeliveryMode, frame.Priority:
		octet, err := decodeAs[uint8](raw)
		return []byte{octet}, err
	case frame.Timestamp:
		seconds, err := decodeAs[uint64](raw)
		return binary.BigEndian.AppendUint64(nil, seconds), err
	}
	text, err := decodeAs[Short](raw)
	return []byte(text), err
}

func decodeAs[T any](raw []byte) (v T, err error) {
	err = Decode(raw, &v)
	return v, err
}
