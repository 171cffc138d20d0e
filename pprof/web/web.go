// Package web shows profiles in a browser, with the pages of google/pprof. It stands apart from
// package pprof so that a program that embeds a broker does not link them.
package web

import (
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/google/pprof/driver"
	"github.com/google/pprof/profile"
)

// Handler serves the pages of the profiles, to requests that are addressed to loopback.
// The flame graph, Top and Peek need no other program.
func Handler(profiles ...*profile.Profile) (http.Handler, error) {
	mux := http.NewServeMux()
	mux.Handle("/{$}", http.RedirectHandler(FlameGraph(0), http.StatusFound))
	for i, p := range profiles {
		err := driver.PProf(&driver.Options{
			Flagset: arguments{flag.NewFlagSet("", flag.ContinueOnError)},
			Fetch:   fetched{p},
			UI:      silent{},
			HTTPServer: func(server *driver.HTTPServerArgs) error {
				for path, page := range server.Handlers {
					mux.Handle(directory(i)+path, page)
				}
				return nil
			},
		})
		if err != nil {
			return nil, err
		}
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Any site could otherwise point its own name at this port, and read the pages.
		if host, _, _ := net.SplitHostPort(r.Host); host != "localhost" && !net.ParseIP(host).IsLoopback() {
			http.Error(w, "these pages are served only as localhost", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	}), nil
}

// FlameGraph returns the path of the flame graph of Handler's ith profile.
func FlameGraph(i int) string { return directory(i) + "/flamegraph" }

func directory(i int) string { return fmt.Sprintf("/%d", i+1) }

// arguments is the driver's command line.
type arguments struct{ *flag.FlagSet }

func (a arguments) Parse(func()) []string {
	// The driver does not listen on the port. Go's profiles come with their symbols.
	if a.FlagSet.Parse([]string{"-http=localhost:0", "-symbolize=none", "profile"}) != nil {
		return nil
	}
	return a.Args()
}

func (arguments) StringList(_, _, _ string) *[]*string { return new([]*string) }
func (arguments) ExtraUsage() string                   { return "" }
func (arguments) AddExtraUsage(string)                 {}

type fetched struct{ profile *profile.Profile }

// Fetch names no source, or the driver would save a copy under the home directory.
func (f fetched) Fetch(string, time.Duration, time.Duration) (*profile.Profile, string, error) {
	return f.profile.Copy(), "", nil
}

// silent drops the driver's remarks. Those that matter are on the pages too.
type silent struct{}

func (silent) ReadLine(string) (string, error)     { return "", io.EOF }
func (silent) Print(...any)                        {}
func (silent) PrintErr(...any)                     {}
func (silent) IsTerminal() bool                    { return false }
func (silent) WantBrowser() bool                   { return false }
func (silent) SetAutoComplete(func(string) string) {}
