package admin

import (
	"encoding/base64"
	"errors"

	"github.com/warrenmq/warren/admin/internal/client"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
)

func publish(r *request) error {
	x := r.findExchange()
	if x == nil {
		return missing("exchange_not_found")
	}
	var body struct {
		RoutingKey *jsonform.Short      `json:"routing_key"`
		Properties *jsonform.Properties `json:"properties"`
		Payload    *string              `json:"payload"`
		Encoding   *string              `json:"payload_encoding"`
	}
	if err := r.decodeUpTo(maxPublishBytes, &body); err != nil {
		return err
	}
	if err := jsonform.Require(jsonform.Has("routing_key", body.RoutingKey), jsonform.Has("properties", body.Properties),
		jsonform.Has("payload", body.Payload), jsonform.Has("payload_encoding", body.Encoding)); err != nil {
		return err
	}
	payload, err := decodePayload(*body.Payload, *body.Encoding)
	if err != nil {
		return err
	}
	routed := false
	err = r.asPublisher(func(c *client.Client) (err error) {
		routed, err = c.Publish(x.Name, string(*body.RoutingKey), client.Content{Properties: frame.Properties(*body.Properties), Body: payload})
		return err
	})
	if err != nil {
		return err
	}
	return r.answer(map[string]bool{"routed": routed})
}

// asPublisher is asUser, but refuses at once where an AMQP publisher would be kept waiting.
func (r *request) asPublisher(f func(*client.Client) error) error {
	if r.Cores.LowOnDisk() {
		return errors.New("publishers are blocked: the broker is low on disk space")
	}
	return r.asUser(f)
}

func decodePayload(payload, encoding string) ([]byte, error) {
	switch encoding {
	case asString:
		return []byte(payload), nil
	case asBase64:
		decoded, err := base64.StdEncoding.DecodeString(payload)
		if err != nil {
			return nil, badRequest("payload: %v", err)
		}
		return decoded, nil
	}
	return nil, badRequest("payload_encoding must be %s or %s", asString, asBase64)
}
