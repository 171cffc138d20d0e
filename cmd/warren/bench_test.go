package main

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/frame"
)

// parseBench returns the workloads that a command line asks for.
func parseBench(line string) ([]bench.Workload, error) {
	var c benchCmd
	if _, err := kong.Must(&c).Parse(strings.Fields(line)); err != nil {
		return nil, err
	}
	if _, err := c.targets(); err != nil {
		return nil, err
	}
	return c.Load.workloads(c.Workloads)
}

func TestBenchFlagsOverridePresets(t *testing.T) {
	got, err := parseBench("durable --size 4KiB --no-persistent --auto-ack --confirms 0 --messages 9 --queue-arg x-max-length=5")
	if err != nil {
		t.Fatal(err)
	}
	w := got[0]
	if w.Size != 4096 || w.Persistent || w.AckEvery != 0 || w.Confirms != 0 || w.Messages != 9 || w.Duration != 0 ||
		w.Window != 50_000 || !w.QueueArguments.Get("x-max-length").Equal(frame.Int(5)) {
		t.Errorf("got %+v", w)
	}
}

func TestBenchChoosesWorkloads(t *testing.T) {
	all := len(bench.Presets())
	for line, want := range map[string]int{"": 1, "ack 1k ack": 2, "all": all, "topic all all": all} {
		if got, err := parseBench(line); err != nil || len(got) != want {
			t.Errorf("%q: %d workloads, %v", line, len(got), err)
		}
	}
}

func TestBenchRefusesInOneLine(t *testing.T) {
	for line, want := range map[string]string{
		"huge":                         `unknown workload "huge"`,
		"amqp://u:secret@h":            "after --url",
		"--url amqp://u:secret@h:x":    "malformed URL",
		"--url warren --url warren":    "given twice",
		"--size 8":                     "size must be from 16",
		"--size big":                   "expected a size",
		"--publishers 0":               "publishers must be from 1",
		"--duration 0s":                "positive duration",
		"--ttl 1500us":                 "whole milliseconds",
		"--exchange headers":           "exchange must be",
		"--bindings 2":                 "direct or topic",
		"--prefetch 10":                "no effect with auto-ack",
		"1k --prefetch 10":             "would never be sent",
		"--consumers 0":                "needs confirms",
		"backlog --consumers 0":        "needs consumers",
		"topic --size 1MiB":            "prepared messages",
		"--auto-ack --ack-every 2":     "can't be used together",
		"--queues 999 --consumers 999": "connections",
	} {
		_, err := parseBench(line)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func TestBenchComparesBrokers(t *testing.T) {
	var report benchReport
	add := func(name, broker string, rate float64, latency time.Duration, err error) {
		w, _ := bench.Preset(name)
		l := bench.Latency{P50: latency, P95: latency, P99: latency, P999: latency, Max: latency}
		report.add(w, broker, []bench.Result{{Name: name, Figures: bench.Figures{Rate: rate, Latency: l, CPU: 0.5}}}, err)
	}
	add("small", "a", 12_340_000, 1500*time.Microsecond, nil)
	add("small", "b", 100_000, time.Second, nil)
	add("pingpong", "a", 40_000, 25*time.Microsecond, nil)
	add("pingpong", "b", 10_000, 100*time.Microsecond, nil)
	add("ack", "a", 500, time.Millisecond, nil)
	add("ack", "b", 50, time.Millisecond, errors.New("1 lost"))

	const want = `workload  broker  msg/s   p50      p95      p99      p99.9    max      generator CPU  check
small     a       12.3 M  1.50 ms  1.50 ms  1.50 ms  1.50 ms  1.50 ms  50%            ok
small     b       100 k   1.00 s   1.00 s   1.00 s   1.00 s   1.00 s   50%            ok
pingpong  a       40.0 k  25.0 µs  25.0 µs  25.0 µs  25.0 µs  25.0 µs  50%            ok
pingpong  b       10.0 k  100 µs   100 µs   100 µs   100 µs   100 µs   50%            ok
ack       a       500     1.00 ms  1.00 ms  1.00 ms  1.00 ms  1.00 ms  50%            ok
ack       b       50.0    1.00 ms  1.00 ms  1.00 ms  1.00 ms  1.00 ms  50%            FAILED

workload  figure  a        b       ratio
small     msg/s   12.3 M   100 k   123×
pingpong  p50     25.0 µs  100 µs  0.25×
ack       msg/s   500      50.0    -
`
	if got := report.text([]benchTarget{{name: "a"}, {name: "b"}}); got != want {
		t.Errorf("got\n%s", got)
	}
	if err := report.err(); err == nil || err.Error() != "ack on b: 1 lost" {
		t.Errorf("got %v", err)
	}
}
