package admin

import (
	"fmt"
	"net/http"
	"time"

	"github.com/warrenmq/warren/admin/internal/listing"
)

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
