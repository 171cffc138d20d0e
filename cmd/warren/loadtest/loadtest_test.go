package loadtest

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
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
	got := commandLine([]string{"bench", "--url=amqp://u:se@cret@h/v", "--url", "it's=amqps://u:secret@h", "--http", "http://u:secret@h",
		"--http=u:sec://ret@h", "--url", "amqp://h?password=secret"})
	if want := `warren bench --url=amqp://h/v --url 'it'\''s=amqps://h' --http http://h --http=h --url amqp://h`; got != want {
		t.Errorf("got %s", got)
	}
}

func TestDurationKeepsTheMeaningOfAGroupsPresets(t *testing.T) {
	for _, c := range []struct {
		line, preset string
		duration     time.Duration
		messages     int
	}{
		{"suite", "small", 2 * time.Second, 0},
		{"suite", "delayed", 2 * time.Second, 0},
		{"suite", "amqps", 2 * time.Second, 0},
		{"suite", "backlog", 0, 2_000_000},
		{"suite", "churn-connections", 2 * time.Second, 10_000},
		{"suite", "beside-purge", time.Second, 0},
		{"suite backlog", "backlog", 2 * time.Second, 0},
		{"beside-purge", "beside-purge", 2 * time.Second, 0},
		{"all --messages 9", "backlog", 2 * time.Second, 9},
	} {
		jobs, err := parse(c.line + " --duration 2s")
		i := slices.IndexFunc(jobs, func(j job) bool { return j.Name == c.preset })
		if i < 0 {
			t.Fatalf("%s has no %s: %v", c.line, c.preset, err)
		}
		if j := jobs[i]; j.Duration != c.duration || j.Messages != c.messages {
			t.Errorf("%s in %s: %v and %d messages", c.preset, c.line, j.Duration, j.Messages)
		}
	}
}

func TestEveryPresetIsListed(t *testing.T) {
	list := listWorkloads()
	for _, w := range catalog().Presets {
		if !strings.Contains(list, "\n"+w.Name+" ") {
			t.Errorf("%s is missing", w.Name)
		}
	}
}

func TestOnlyAGroupSkipsWhatABrokerLacks(t *testing.T) {
	broker, err := bench.ParseURL(warren.StartTest(t, warren.Options{}).URL())
	if err != nil {
		t.Fatal(err)
	}
	// The proxy turns the type into one that Warren lacks too.
	lacking, err := bench.ParseURL(renamingProxy(t, broker.String(), "x-delayed-message", "x-unknown-message"))
	if err != nil {
		t.Fatal(err)
	}
	delayed, _ := bench.Preset("delayed")
	c, results, peers := Command{Runs: 2, Timeout: time.Minute}, &report.Report{}, []*target{{name: "peer", access: access{broker: &lacking}}}
	c.measure(t.Context(), job{Workload: delayed}, peers, results)
	c.measure(t.Context(), job{Workload: delayed, secure: true}, peers, results)
	if len(results.Skipped) != 2 || results.Err() != nil {
		t.Errorf("skipped %v, and failed with %v", results.Skipped, results.Err())
	}
	c.measure(t.Context(), job{Workload: delayed, named: true}, peers, results)
	if err := results.Err(); err == nil || !strings.Contains(err.Error(), "no exchange type x-delayed-message") {
		t.Errorf("got %v", err)
	}
}

// renamingProxy returns the URL of a broker that gets one word in place of another of the same length.
func renamingProxy(t *testing.T, address, from, to string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		broker, err := net.Dial("tcp", address)
		if err != nil {
			return
		}
		defer broker.Close()
		go func() { _, _ = io.Copy(client, broker) }()
		for b := make([]byte, 4096); err == nil; {
			var n int
			n, err = client.Read(b)
			_, _ = io.WriteString(broker, strings.ReplaceAll(string(b[:n]), from, to))
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return "amqp://" + listener.Addr().String()
}
