package admin

import (
	"fmt"
	"net/http"
	"time"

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

// response gives up on a client that does not read, however long the answer took to make.
type response struct {
	http.ResponseWriter
	received time.Time
	started  bool
}

func newResponse(w http.ResponseWriter) *response {
	return &response{ResponseWriter: w, received: time.Now()}
}

func (w *response) WriteHeader(status int) {
	w.start()
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(b []byte) (int, error) {
	w.start()
	return w.ResponseWriter.Write(b)
}

func (w *response) start() {
	if !w.started { // the dashboard paces itself by this, which leaves out the network
		w.Header().Set("Server-Timing", fmt.Sprintf("total;dur=%.2f", time.Since(w.received).Seconds()*1000))
	}
	w.started = true
	// It fails only where there is no connection to time.
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout))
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

func (r *request) logIn() error {
	if r.user = r.authenticate(); r.user == nil {
		if r.Header.Get("X-Requested-With") == "" { // a page with a login form does not want the browser's too
			r.out.Header().Set("WWW-Authenticate", `Basic realm="Warren"`)
		}
		return badLogin()
	}
	if !r.user.HasTag(topology.TagManagement, topology.TagPolicymaker) && !r.isMonitor() {
		return notAuthorised("Not management user")
	}
	return nil
}

func (r *request) send(status int, columns listing.Columns, v any) error {
	encoded, err := columns.Encode(v)
	if err != nil {
		return err
	}
	r.out.Header().Set("Content-Type", "application/json")
	r.out.WriteHeader(status)
	_, err = r.out.Write(encoded)
	return err
}

// answer sends one object.
func (r *request) answer(v any) error {
	return r.send(http.StatusOK, r.columns, v)
}

// answerList sends the part of a list that the request asks for.
func answerList[T any](r *request, list listing.List[T]) error {
	query, err := listing.ParseQuery(r.URL.Query())
	if err != nil {
		return err
	}
	write, err := list.Answer(query)
	if err != nil {
		return err
	}
	r.out.Header().Set("Content-Type", "application/json")
	return write(r.out)
}

// answerEach is answerList for items that can be viewed one at a time.
func answerEach[T, V any](r *request, items []T, name func(T) (vhost, name string), view func(T) V) error {
	return answerList(r, listing.List[T]{Items: items, Name: name, View: func(items []T) []any { return listing.Views(items, view) }})
}

// done answers a change that has been made.
func (r *request) done(created bool) error {
	if created {
		r.out.WriteHeader(http.StatusCreated)
	} else {
		r.out.WriteHeader(http.StatusNoContent)
	}
	return nil
}

// commit answers a change to the topology, once it holds for open connections and is on disk.
func (r *request) commit(created bool) error {
	if err := r.settle(); err != nil {
		return err
	}
	return r.done(created)
}

func (c *Config) settle() error {
	c.Cores.Enforce()
	return c.Cores.Sync()
}

// commitDelete is commit for the removal of what the path names.
func (r *request) commitDelete(found bool) error {
	if !found {
		return notFound()
	}
	return r.commit(false)
}

// short returns a part of the path that names a user, a vhost, a queue or an exchange.
func (r *request) short(name string) jsonform.Short { return jsonform.Short(r.PathValue(name)) }
