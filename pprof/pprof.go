// Package pprof serves a broker's runtime profiles, labels their samples by shard, and summarises them.
//
// It does not use net/http/pprof: merely importing that would publish the profiles, with
// no login, on the default mux of every program that embeds a broker.
package pprof

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

// Prefix is the path under which Serve expects to be mounted.
const Prefix = "/debug/pprof/"

// MaxSeconds is the longest that one request may record for.
const MaxSeconds = 3600

const (
	defaultCPUSeconds     = 30
	defaultTraceSeconds   = 1
	defaultSummarySeconds = 5
	summaryFunctions      = 30
	shardLabel            = "shard"
)

const binaryType, textType = "application/octet-stream", "text/plain; charset=utf-8"

// errBusy is the one reason for which the runtime refuses to start recording.
var errBusy = errors.New("another recording of this kind is running: try again when it has ended")

// LabelShard tags the calling goroutine's samples with shard=index.
func LabelShard(index int) {
	pprof.SetGoroutineLabels(pprof.WithLabels(context.Background(), pprof.Labels(shardLabel, strconv.Itoa(index))))
}

// SampleContention turns on the mutex and block profiles, for the whole process.
// They cost nothing until a goroutine has to wait.
func SampleContention() {
	const blockedNanoseconds = 10_000
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(blockedNanoseconds)
}

// Serve answers the requests that `go tool pprof` and `go tool trace` users expect, with the parameters
// seconds (record for that long), debug (answer in text) and gc (collect first).
// It also answers "summary" with the Summary of a CPU profile, in JSON.
func Serve(w http.ResponseWriter, r *http.Request) {
	var seconds, debug, gc int
	for name, value := range map[string]*int{"seconds": &seconds, "debug": &debug, "gc": &gc} {
		if text := r.FormValue(name); text != "" {
			n, err := strconv.Atoi(text)
			if *value = n; err != nil || n < 0 || n > MaxSeconds {
				http.Error(w, fmt.Sprintf("%s must be a whole number from 0 to %d", name, MaxSeconds), http.StatusBadRequest)
				return
			}
		}
	}
	if gc > 0 {
		runtime.GC()
	}
	name := strings.TrimRight(strings.TrimPrefix(r.URL.Path+"/", Prefix), "/")
	w.Header().Set("Content-Type", binaryType)
	w.Header().Set("X-Content-Type-Options", "nosniff")

	var err error
	switch p := pprof.Lookup(name); {
	case name == "":
		err = writeIndex(w)
	case name == "profile":
		err = record(r.Context(), w, cmp.Or(seconds, defaultCPUSeconds), pprof.StartCPUProfile, pprof.StopCPUProfile)
	case name == "summary":
		err = writeSummary(r.Context(), w, cmp.Or(seconds, defaultSummarySeconds))
	case name == "trace":
		err = record(r.Context(), w, cmp.Or(seconds, defaultTraceSeconds), trace.Start, trace.Stop)
	case p == nil:
		http.Error(w, "no such profile; "+Prefix+" lists them", http.StatusNotFound)
	case seconds > 0 && debug > 0:
		http.Error(w, "a change over some seconds has no text form: leave out debug", http.StatusBadRequest)
	case seconds > 0:
		err = writeChange(r.Context(), w, p, seconds, gc > 0)
	default:
		if debug > 0 {
			w.Header().Set("Content-Type", textType)
		}
		err = p.WriteTo(w, debug)
	}
	if errors.Is(err, errBusy) {
		http.Error(w, err.Error(), http.StatusConflict)
	} else if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

func writeIndex(w http.ResponseWriter) error {
	w.Header().Set("Content-Type", textType)
	names := []string{"profile", "summary", "trace"}
	for _, p := range pprof.Profiles() {
		names = append(names, p.Name())
	}
	_, err := fmt.Fprintln(w, Prefix+strings.Join(names, "\n"+Prefix))
	return err
}

func record(ctx context.Context, w io.Writer, seconds int, start func(io.Writer) error, stop func()) error {
	if start(w) != nil {
		return errBusy
	}
	defer stop()
	wait(ctx, seconds)
	return nil
}

func writeSummary(ctx context.Context, w http.ResponseWriter, seconds int) error {
	var encoded bytes.Buffer
	if err := record(ctx, &encoded, seconds, pprof.StartCPUProfile, pprof.StopCPUProfile); err != nil {
		return err
	}
	p, err := profile.Parse(&encoded)
	if err != nil {
		return err
	}
	s := Summarize(p)
	s.Functions = s.Functions[:min(len(s.Functions), summaryFunctions)]
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(s)
}

// writeChange writes what a cumulative profile gains over some seconds.
func writeChange(ctx context.Context, w io.Writer, p *pprof.Profile, seconds int, collect bool) error {
	before, err := snapshot(p)
	if err != nil {
		return err
	}
	wait(ctx, seconds)
	if collect { // allocations are counted only up to the last collection
		runtime.GC()
	}
	after, err := snapshot(p)
	if err != nil {
		return err
	}
	before.Scale(-1)
	change, err := profile.Merge([]*profile.Profile{before, after})
	if err != nil {
		return err
	}
	change.DurationNanos = after.TimeNanos - before.TimeNanos
	return change.Write(w)
}

func snapshot(p *pprof.Profile) (*profile.Profile, error) {
	var encoded bytes.Buffer
	if err := p.WriteTo(&encoded, 0); err != nil {
		return nil, err
	}
	return profile.Parse(&encoded)
}

func wait(ctx context.Context, seconds int) {
	select {
	case <-ctx.Done():
	case <-time.After(time.Duration(seconds) * time.Second):
	}
}
