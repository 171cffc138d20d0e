package client

import (
	"errors"

	"github.com/warrenmq/warren/frame"
)

// Content is a message's properties and body.
type Content struct {
	Properties frame.Properties
	Body       []byte
}

// Delivery is a message taken from a queue.
type Delivery struct {
	frame.BasicGetOk
	Content
}

// Publish returns once the message is confirmed, and reports whether any queue was bound to take it.
func (c *Client) Publish(exchange, key string, content Content) (routed bool, _ error) {
	if err := c.checkFits(frame.HeaderOverhead+len(content.Properties), "properties"); err != nil {
		return false, err
	}
	out := frame.AppendMethod(nil, channel, &frame.ConfirmSelect{NoWait: true})
	out = frame.AppendMethod(out, channel, &frame.BasicPublish{Exchange: exchange, RoutingKey: key, Mandatory: true})
	out = frame.AppendHeader(out, channel, len(content.Body), content.Properties)
	verdict, err := c.exchange(frame.AppendBody(out, channel, content.Body, c.frameMax))
	_, returned := verdict.(*frame.BasicReturn)
	if returned {
		if _, err = c.readContent(); err == nil {
			verdict, err = c.readMethod()
		}
	}
	if _, nacked := verdict.(*frame.BasicNack); nacked {
		return false, frame.Errorf(frame.PreconditionFailed, "Unable to publish message. Check queue limits.")
	}
	return !returned, err
}

// Get takes a message without acknowledging it. It returns nil if the queue is empty.
func (c *Client) Get(queue string) (*Delivery, error) {
	answer, err := c.ask(&frame.BasicGet{Queue: queue})
	found, ok := answer.(*frame.BasicGetOk)
	if !ok {
		return nil, err
	}
	content, err := c.readContent()
	return &Delivery{*found, content}, err
}

// Send sends a method that has no answer.
func (c *Client) Send(m frame.Method) error {
	_, err := c.conn.Write(frame.AppendMethod(nil, channel, m))
	return err
}

func (c *Client) readContent() (Content, error) {
	header, err := c.read(frame.TypeHeader)
	if err != nil {
		return Content{}, err
	}
	_, size, properties, ok := frame.ParseHeader(header)
	if !ok {
		return Content{}, errors.New("the broker sent a content header that is cut short")
	}
	body := make([]byte, 0, size)
	for err == nil && uint64(len(body)) < size {
		var part []byte
		part, err = c.read(frame.TypeBody)
		body = append(body, part...)
	}
	return Content{properties, body}, err
}
