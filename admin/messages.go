package admin

import (
	"encoding/base64"
	"errors"
	"unicode/utf8"

	"github.com/warrenmq/warren/admin/internal/client"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
)

// maxGetBytes ends a get early, so that a large count cannot pull a whole backlog into memory.
const maxGetBytes = 64 << 20

// The values of encoding and payload_encoding.
const (
	asAuto   = "auto"
	asString = "string"
	asBase64 = "base64"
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
	if r.Cores.Totals().LowOnDisk {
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

type messageView struct {
	Bytes       int                 `json:"payload_bytes"`
	Redelivered bool                `json:"redelivered"`
	Exchange    string              `json:"exchange"`
	RoutingKey  string              `json:"routing_key"`
	Properties  jsonform.Properties `json:"properties"`
	Payload     string              `json:"payload"`
	Encoding    string              `json:"payload_encoding"`
}

func checkEncoding(encoding string) error {
	if encoding != asAuto && encoding != asBase64 {
		return badRequest("Unsupported encoding. Please use auto or base64.")
	}
	return nil
}

func (v *messageView) setPayload(payload []byte, encoding string) {
	if encoding == asBase64 || !utf8.Valid(payload) {
		v.Payload, v.Encoding = base64.StdEncoding.EncodeToString(payload), asBase64
	} else {
		v.Payload, v.Encoding = string(payload), asString
	}
}

type gotView struct {
	messageView
	Remaining uint32 `json:"message_count"`
}

type getRequest struct {
	AckMode  *string       `json:"ackmode"`
	Count    *jsonform.Int `json:"count"`
	Encoding *string       `json:"encoding"`
	Truncate *jsonform.Int `json:"truncate"`
}

// settlement checks the request, and returns the method that settles all that it takes.
func (g *getRequest) settlement() (frame.Method, error) {
	if err := jsonform.Require(jsonform.Has("ackmode", g.AckMode), jsonform.Has("count", g.Count), jsonform.Has("encoding", g.Encoding)); err != nil {
		return nil, err
	}
	if err := checkEncoding(*g.Encoding); err != nil {
		return nil, err
	}
	if *g.Count < 0 || g.Truncate != nil && *g.Truncate < 0 {
		return nil, badRequest("count and truncate may not be negative")
	}
	switch *g.AckMode {
	case "ack_requeue_false":
		return &frame.BasicAck{Multiple: true}, nil
	case "reject_requeue_false":
		return &frame.BasicNack{Multiple: true}, nil
	case "ack_requeue_true", "reject_requeue_true":
		return &frame.BasicNack{Multiple: true, Requeue: true}, nil
	}
	return nil, badRequest("Invalid ackmode value: %s. Valid values are: "+
		"ack_requeue_true, ack_requeue_false, reject_requeue_true, reject_requeue_false", *g.AckMode)
}

func (g *getRequest) view(d *client.Delivery) gotView {
	view := messageView{
		Bytes: len(d.Body), Redelivered: d.Redelivered, Exchange: d.Exchange, RoutingKey: d.RoutingKey,
		Properties: jsonform.Properties(d.Properties),
	}
	payload := d.Body
	if g.Truncate != nil {
		payload = payload[:min(len(payload), int(*g.Truncate))]
	}
	view.setPayload(payload, *g.Encoding)
	return gotView{view, d.Messages}
}

func getMessages(r *request) error {
	q := r.findQueue(r.PathValue("name"))
	if q == nil {
		return missing("queue_not_found")
	}
	var body getRequest
	if err := r.decode(&body); err != nil {
		return err
	}
	settle, err := body.settlement()
	if err != nil {
		return err
	}
	messages := []gotView{}
	err = r.asUser(func(c *client.Client) error {
		const viewBytes = 256 // what even an empty message takes
		for held := 0; len(messages) < int(*body.Count) && held < maxGetBytes; {
			delivery, err := c.Get(q.Name)
			if err != nil {
				return err
			}
			if delivery == nil {
				break
			}
			view := body.view(delivery)
			messages, held = append(messages, view), held+viewBytes+len(view.Properties)+len(view.Payload)
		}
		return c.Send(settle)
	})
	if err != nil {
		return err
	}
	return r.answer(messages)
}
