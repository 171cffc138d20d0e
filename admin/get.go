package admin

import (
	"github.com/warrenmq/warren/admin/internal/client"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
)

// maxGetBytes ends a get early, so that a large count cannot pull a whole backlog into memory.
const maxGetBytes = 64 << 20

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
