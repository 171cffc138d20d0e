package ctl

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/bytedance/sonic"
)

// client calls one broker's HTTP API.
type client struct {
	http           *http.Client
	base           string // without the login, so that it is safe to print
	user, password string
}

// answer is a successful response.
type answer struct {
	status int
	header http.Header
	body   []byte
}

// call returns anything but a success as an error.
func (c *client) call(ctx context.Context, method string, r resource, body []byte) (answer, error) {
	path, err := r.path()
	if err != nil {
		return answer{}, err
	}
	return c.send(ctx, method, path, r, body)
}

// send is call for any path. Only r's label is used.
func (c *client) send(ctx context.Context, method, path string, r resource, body []byte) (answer, error) {
	response, err := c.open(ctx, c.http, method, path, r, body)
	if err != nil {
		return answer{}, err
	}
	content, err := c.read(response)
	return answer{response.StatusCode, response.Header, content}, err
}

// open is send without the reading of a success, whose body the caller must close.
func (c *client) open(ctx context.Context, via *http.Client, method, path string, r resource, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, c.base+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.SetBasicAuth(c.user, c.password)
	request.Header.Set("Content-Type", "application/json")
	response, err := via.Do(request)
	if err != nil {
		return nil, c.unreachable(err)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	content, err := c.read(response)
	if err != nil {
		return nil, err
	}
	return nil, c.refused(r, response, content)
}

func (c *client) read(response *http.Response) ([]byte, error) {
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, c.unreachable(err)
	}
	return content, nil
}

func get[T any](ctx context.Context, c *client, r resource) (value T, err error) {
	a, err := c.call(ctx, http.MethodGet, r, nil)
	if err != nil {
		return value, err
	}
	return decode[T](c, a)
}

func decode[T any](c *client, a answer) (value T, err error) {
	// sonic's errors quote the input, which may hold password hashes.
	if sonic.ConfigStd.Unmarshal(a.body, &value) != nil {
		return value, c.notAnAPI()
	}
	return value, nil
}

// put creates or replaces a resource, and says which it did.
func put[T any](ctx context.Context, c *client, p printer, r resource, value T) error {
	body, err := sonic.ConfigStd.Marshal(value)
	if err != nil {
		return err
	}
	a, err := c.call(ctx, http.MethodPut, r, body)
	if err != nil {
		return err
	}
	verb := "Updated "
	if a.status == http.StatusCreated {
		verb = "Created "
	}
	return p.done(verb+r.label, a.header.Values("Warren-Left-Out")...)
}

// remove deletes a resource, and says so.
func remove(ctx context.Context, c *client, p printer, r resource) error {
	if _, err := c.call(ctx, http.MethodDelete, r, nil); err != nil {
		return err
	}
	return p.done("Deleted " + r.label)
}

func (c *client) notAnAPI() error {
	return fmt.Errorf("%s does not answer as a broker's HTTP API does", c.base)
}
