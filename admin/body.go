package admin

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/warrenmq/warren/admin/internal/jsonform"
)

// The most that a request's body may hold.
const (
	maxObjectBytes      = 1 << 20
	maxPublishBytes     = 32 << 20 // a message of 16 MiB, in base64, with room to spare
	maxDefinitionsBytes = 128 << 20
)

// inTurn is for handlers that take large bodies. As each is read whole, they wait for each other.
func inTurn(handle handler) handler {
	return func(r *request) error {
		if r.ContentLength < 0 || r.ContentLength > maxObjectBytes {
			select {
			case r.largeBodies <- struct{}{}:
				defer func() { <-r.largeBodies }()
			case <-r.Context().Done():
				return r.Context().Err()
			case <-time.After(brokerTimeout):
				return fmt.Errorf("%d other requests with large bodies have been under way for %v", maxLargeBodies, brokerTimeout)
			}
		}
		return handle(r)
	}
}

// body returns the whole body, which may hold at most limit bytes.
func (r *request) body(limit int64) ([]byte, error) {
	tooLarge := &failure{http.StatusRequestEntityTooLarge, "payload_too_large", fmt.Sprintf("the body is over the limit of %d bytes", limit)}
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	data, err := io.ReadAll(http.MaxBytesReader(r.out, r.Body, limit))
	switch _, overLimit := errors.AsType[*http.MaxBytesError](err); {
	case overLimit:
		return nil, tooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, &failure{http.StatusRequestTimeout, "request_timeout", fmt.Sprintf("the body did not arrive within %v", requestTimeout)}
	case err != nil:
		return nil, badRequest("cannot read the body: %v", err)
	}
	return data, nil
}

// decode reads a JSON object into v. No body counts as an empty object.
func (r *request) decode(v any) error { return r.decodeUpTo(maxObjectBytes, v) }

func (r *request) decodeUpTo(limit int64, v any) error {
	data, err := r.body(limit)
	if data = bytes.TrimSpace(data); err != nil || len(data) == 0 {
		return err
	}
	switch err := jsonform.Decode(data, v); {
	case data[0] != '{' || errors.Is(err, jsonform.ErrSyntax):
		return badRequest("not_json")
	case err != nil:
		return badRequest("%v", err)
	}
	return nil
}
