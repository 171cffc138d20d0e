package admin

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/warrenmq/warren/admin/internal/listing"
	"github.com/warrenmq/warren/frame"
)

// failure is a refusal as the client sees it. The kinds, in both spellings, are RabbitMQ's.
type failure struct {
	status int
	Kind   string `json:"error"`
	Reason string `json:"reason"`
}

func (f *failure) Error() string { return f.Reason }

func badRequest(format string, args ...any) error {
	return &failure{http.StatusBadRequest, "bad_request", fmt.Sprintf(format, args...)}
}

func badLogin() error { return &failure{http.StatusUnauthorized, "not_authorized", "Not_Authorized"} }

func notAuthorised(reason string) error {
	return &failure{http.StatusUnauthorized, "not_authorised", reason}
}

func forbidden(format string, args ...any) error {
	return &failure{http.StatusForbidden, "forbidden", fmt.Sprintf(format, args...)}
}

// notFound is for the object that a path names.
func notFound() error { return &failure{http.StatusNotFound, "Object Not Found", "Not Found"} }

// missing is for something that a PUT or a POST needs.
func missing(reason string) error { return &failure{http.StatusNotFound, "not_found", reason} }

// asFailure returns what the client is told of err.
func asFailure(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok {
		return f
	}
	if e, ok := errors.AsType[*listing.Error](err); ok {
		return &failure{http.StatusBadRequest, e.Kind, e.Reason}
	}
	e, ok := errors.AsType[*frame.Error](err)
	switch {
	case !ok || e.Code == frame.ConnectionForced || e.Code == frame.InternalError:
		return &failure{http.StatusServiceUnavailable, "service_unavailable", err.Error()}
	case e.Code == frame.AccessRefused || e.Code == frame.NotAllowed:
		return asFailure(notAuthorised("Access refused."))
	case e.Code == frame.NotFound:
		return asFailure(missing(e.Detail))
	}
	return asFailure(badRequest("%s", e.Detail))
}
