package ctl

import (
	"cmp"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/bytedance/sonic"
)

// refusal is an answer that is not a success, worded in one line.
type refusal struct {
	status int
	text   string
}

func (r *refusal) Error() string { return r.text }

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

func (c *client) refused(r resource, response *http.Response, content []byte) error {
	var body struct {
		Error  string `json:"error"`
		Reason string `json:"reason"`
	}
	_ = sonic.ConfigStd.Unmarshal(content, &body) // a proxy's page has neither, and RabbitMQ's reason is not always a string
	reason := printable(strings.Join(strings.Fields(cmp.Or(body.Reason, body.Error, http.StatusText(response.StatusCode))), " "))

	var text string
	switch status := response.StatusCode; {
	case status == http.StatusUnauthorized:
		text = fmt.Sprintf("%s: %s refused user %q (401 %s): check the password in --url or WARREN_URL, and the user's tags and permissions",
			r.label, c.base, c.user, reason)
	case status == http.StatusNotFound && body.Error == "Object Not Found":
		text = r.label + ": not found"
	case body.Error != "":
		text = fmt.Sprintf("%s: %s (%d)", r.label, reason, status)
	case response.Header.Get("Location") != "":
		text = fmt.Sprintf("%s redirects to %s: give the final address in --url", c.base, printable(response.Header.Get("Location")))
	default:
		text = fmt.Sprintf("%s: %s answered %d %s", r.label, c.base, status, reason)
	}
	return &refusal{response.StatusCode, text}
}

func (c *client) unreachable(err error) error {
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err
	}
	_, untrusted := errors.AsType[x509.UnknownAuthorityError](err)
	switch {
	case errors.Is(err, context.Canceled):
		return errInterrupted
	case os.IsTimeout(err):
		return fmt.Errorf("%s did not answer within %v: --timeout allows longer", c.base, c.http.Timeout)
	case untrusted:
		return fmt.Errorf("the certificate of %s is not trusted: name its authority with --ca", c.base)
	}
	return fmt.Errorf("cannot reach a broker's HTTP port at %s: %s", c.base, printable(err.Error()))
}
