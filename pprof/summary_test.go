package pprof

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"runtime/pprof"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/pprof/profile"
)

// cpuProfile reads lines of an amount, a shard or "-", and a stack with its outermost function first.
func cpuProfile(lines ...string) *profile.Profile {
	p := &profile.Profile{
		DurationNanos: 5e9,
		SampleType:    []*profile.ValueType{{Type: "samples", Unit: "count"}, {Type: "cpu", Unit: "nanoseconds"}},
	}
	for _, line := range lines {
		fields := strings.Fields(line)
		amount, _ := strconv.ParseInt(fields[0], 10, 64)
		s := &profile.Sample{Value: []int64{1, amount}}
		if fields[1] != "-" {
			s.Label = map[string][]string{shardLabel: {fields[1]}}
		}
		for _, name := range slices.Backward(fields[2:]) {
			f := &profile.Function{Name: name}
			p.Function = append(p.Function, f)
			s.Location = append(s.Location, &profile.Location{Line: []profile.Line{{Function: f}}})
		}
		p.Sample = append(p.Sample, s)
	}
	return p
}

func TestSummaryAsJSON(t *testing.T) {
	got, err := json.Marshal(Summarize(cpuProfile(
		"600 0 run github.com/warrenmq/warren/ring.Push[go.shape.[]int]",
		"399 0 run run syscall.write",
		"1 0 run \x1b[2J",
	)))
	const want = `{"seconds":5,"total_ns":1000,"shards":[{"name":"shard 0","ns":1000,"syscall_ns":399}],"functions":[` +
		`{"name":"ring.Push[...]","flat_ns":600,"cumulative_ns":600},{"name":"syscall.write","flat_ns":399,"cumulative_ns":399},` +
		`{"name":"\\x1b[2J","flat_ns":1,"cumulative_ns":1},{"name":"run","flat_ns":0,"cumulative_ns":1000}],` +
		`"flame":{"name":"all","ns":1000,"children":[{"name":"run","ns":1000,"children":[{"name":"ring.Push[...]","ns":600},` +
		`{"name":"run","ns":399,"children":[{"name":"syscall.write","ns":399}]}]}]}}`
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestSummarySharesOutWork(t *testing.T) {
	got := Summarize(cpuProfile(
		"1 - runtime.schedule runtime.futex",
		"2 10 run",
		"3 2 github.com/warrenmq/warren.(*cores).diskRunner.func1 syscall.Fdatasync",
		"4 2 run",
		"5 - runtime.gcBgMarkWorker",
		"6 2 run runtime.gcAssistAlloc",
		"7 -",
	)).Shares
	want := []Share{{"shard 2", 4, 0, "2"}, {"shard 10", 2, 0, "10"}, {"garbage collector", 11, 0, ""}, {"other", 8, 1, ""}, {"disk", 3, 3, ""}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSummaryOfNothing(t *testing.T) {
	if s := Summarize(&profile.Profile{}); s.Total != 0 || s.Flame == nil {
		t.Errorf("got %+v", s)
	}
}

func TestOneRecordingAtATime(t *testing.T) {
	if err := pprof.StartCPUProfile(io.Discard); err != nil {
		t.Skip("the test itself is being profiled")
	}
	defer pprof.StopCPUProfile()
	for _, path := range []string{"profile", "summary"} {
		w := httptest.NewRecorder()
		Serve(w, httptest.NewRequest(http.MethodGet, Prefix+path, nil))
		if w.Code != http.StatusConflict {
			t.Errorf("%s: got %d %q", path, w.Code, w.Body)
		}
	}
}
