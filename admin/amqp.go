package admin

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/warrenmq/warren/admin/internal/client"
	"github.com/warrenmq/warren/frame"
)

// brokerTimeout bounds all that one request does over AMQP.
const brokerTimeout = 30 * time.Second

// asUser runs f on a connection of the request's user to its vhost, and waits until all has taken effect.
func (r *request) asUser(f func(*client.Client) error) error {
	conn, err := r.Dial(r.user)
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(r.Context(), brokerTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	c, err := client.Open(conn, r.vhost.Name)
	if err == nil {
		err = f(c)
	}
	if err == nil {
		err = c.Close()
	}
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return fmt.Errorf("the broker did not answer within %v", brokerTimeout)
	}
	return err
}

// call sends one method as the request's user, and answers the request.
func (r *request) call(m frame.Method, creates bool) error {
	if err := r.asUser(func(c *client.Client) error { return c.Call(m) }); err != nil {
		return err
	}
	return r.done(creates)
}
