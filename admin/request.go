package admin

import (
	"net/http"

	"github.com/warrenmq/warren/admin/dashboard"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/admin/internal/listing"
	"github.com/warrenmq/warren/topology"
)

// request is one request, with the broker that it is for and the way back.
type request struct {
	*api
	*http.Request
	out     *response
	user    *topology.User
	matched *route
	columns listing.Columns
	// vhost is the one that the path names, if its route's guard has looked it up.
	vhost *topology.Vhost
}

func (a *api) ServeHTTP(w http.ResponseWriter, raw *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	r := &request{api: a, Request: raw, out: newResponse(w)}
	err := r.serve()
	if err == nil {
		return
	}
	if r.out.started {
		panic(http.ErrAbortHandler) // so that half an answer is not taken for a whole one
	}
	f := asFailure(err)
	_ = r.send(f.status, nil, f) // the client has gone
}

func (r *request) serve() (err error) {
	if dashboard.Serve(r.out, r.Request) {
		return nil
	}
	if err := r.origins.check(r.Request); err != nil {
		return err
	}
	if err := r.logIn(); err != nil {
		return err
	}
	if err := r.route(); err != nil {
		return err
	}
	if r.columns, err = listing.ParseColumns(r.URL.Query()); err != nil { // now, and not after a get has taken its messages
		return err
	}
	if err := r.matched.guard(r); err != nil {
		return err
	}
	return r.matched.handle(r)
}

// short returns a part of the path that names a user, a vhost, a queue or an exchange.
func (r *request) short(name string) jsonform.Short { return jsonform.Short(r.PathValue(name)) }
