package loadtest

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/frame"
)

// parse returns the workloads that a command line asks for.
func parse(line string) ([]job, error) {
	var c Command
	if _, err := kong.Must(&c).Parse(strings.Fields(line)); err != nil {
		return nil, err
	}
	targets, err := c.Brokers.targets()
	if err != nil {
		return nil, err
	}
	return c.jobs(targets)
}

func TestFlagsOverridePresets(t *testing.T) {
	got, err := parse("durable --size 4KiB --no-persistent --auto-ack --confirms 0 --messages 9 --queue-arg x-max-length=5")
	if err != nil {
		t.Fatal(err)
	}
	w := got[0]
	if w.Size != 4096 || w.Persistent || w.AckEvery != 0 || w.Confirms != 0 || w.Messages != 9 || w.Duration != 0 ||
		w.Window != 50_000 || !w.QueueArguments.Get("x-max-length").Equal(frame.Int(5)) {
		t.Errorf("got %+v", w)
	}
}

func TestChoosesWorkloads(t *testing.T) {
	all := len(bench.Presets())
	for line, want := range map[string]int{"": 1, "ack 1k ack": 2, "all": all, "topic all all": all, "amqps": 1, "amqps small amqps": 2,
		"suite": len(bench.List().Select("suite")) + 1} {
		if got, err := parse(line); err != nil || len(got) != want {
			t.Errorf("%q: %d workloads, %v", line, len(got), err)
		}
	}
}

func TestRefusesInOneLine(t *testing.T) {
	for line, want := range map[string]string{
		"huge":                            `unknown workload "huge"`,
		"amqp://u:secret@h":               "after --url",
		"--url amqp://u:secret@h:x":       "malformed URL",
		"--url warren --url warren":       "given twice",
		"--url u:secret=x@h":              "URL",
		"--url =amqp://h":                 "a name must be",
		"--url a=warren --url b=warren":   "given twice",
		"--pid 1":                         "at most once",
		"--shards 9999":                   "--shards must be",
		"--url amqp://h --shards 2":       "child broker",
		"--url amqp://h amqps":            "needs --amqps",
		"--url amqp://h --amqps amqp://h": "amqps://",
		"--size 8":                        "size must be from 16",
		"--size big":                      "expected a size",
		"--publishers 0":                  "publishers must be from 1",
		"--duration 0s":                   "positive duration",
		"--ttl 1500us":                    "whole milliseconds",
		"--exchange unknown":              "exchange must be",
		"--bindings 2":                    "direct or topic",
		"--prefetch 10":                   "no effect with auto-ack",
		"1k --prefetch 10":                "would never be sent",
		"--consumers 0":                   "needs confirms",
		"backlog --consumers 0":           "needs consumers",
		"topic --size 1MiB":               "prepared messages",
		"--auto-ack --ack-every 2":        "can't be used together",
		"--queues 999 --consumers 999":    "connections",
	} {
		_, err := parse(line)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: got %v, want %q", line, err, want)
		}
	}
}

func TestPairsFlagsWithPeers(t *testing.T) {
	b := brokerFlags{URLs: []string{"old=amqp://u:p=q@a", "warren", "amqps://u:p=q@b"}, PIDs: []uint32{0, 7}, HTTP: []string{"http://a"}}
	targets, err := b.targets()
	if err != nil {
		t.Fatal(err)
	}
	old, child, last := targets[0], targets[1], targets[2]
	if old.name != "old" || old.http != "http://a" || old.secure != nil || !child.child || last.name != "b:5671" || last.pid != 7 || last.secure == nil {
		t.Errorf("got %+v, %+v, %+v", old, child, last)
	}
}

func TestKeepsLoginsOutOfReports(t *testing.T) {
	got := commandLine([]string{"bench", "--url=amqp://u:se@cret@h/v", "--url", "it's=amqps://u:secret@h", "--http", "http://u:secret@h"})
	if want := `warren bench --url=amqp://h/v --url 'it'\''s=amqps://h' --http http://h`; got != want {
		t.Errorf("got %s", got)
	}
}
