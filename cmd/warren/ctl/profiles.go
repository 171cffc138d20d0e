package ctl

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/warrenmq/warren/pprof"
)

// Profiles fetches a running Warren's profiles.
type Profiles struct{ client *client }

// Profiles logs in, and makes sure that the broker has any.
func (r *Endpoint) Profiles(ctx context.Context, console *Console) (Profiles, error) {
	c, err := r.connect(ctx, console)
	if err != nil {
		return Profiles{}, err
	}
	index, err := Profiles{c}.Fetch(ctx, "", 0)
	if hasStatus(err, http.StatusNotFound) || err == nil && !bytes.HasPrefix(index, []byte(pprof.Prefix)) {
		err = fmt.Errorf("%s serves no profiles, so it is not a Warren: RabbitMQ and other brokers cannot be profiled", c.base)
	}
	return Profiles{c}, err
}

// Fetch returns what is at path under pprof.Prefix, which the broker takes the given time to record.
func (p Profiles) Fetch(ctx context.Context, path string, recording time.Duration) ([]byte, error) {
	c, patient := *p.client, *p.client.http
	patient.Timeout += recording
	c.http = &patient
	a, err := c.send(ctx, http.MethodGet, pprof.Prefix+path, resource{label: "profiles"}, nil)
	if hasStatus(err, http.StatusConflict) {
		err = fmt.Errorf("%s is already recording for someone else: try again when that has ended", c.base)
	}
	return a.body, err
}
