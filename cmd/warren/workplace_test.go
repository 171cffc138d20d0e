package main

import (
	"bufio"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime/pprof"
	"strings"
	"syscall"
	"testing"

	"github.com/warrenmq/warren"
)

// workplace runs a built warren in a directory of its own, with no other program and no home to be found.
type workplace struct{ program, dir string }

func TestCommands(t *testing.T) {
	program := filepath.Join(t.TempDir(), "warren")
	if output, err := exec.CommandContext(t.Context(), "go", "build", "-buildvcs=false", "-o", program, ".").CombinedOutput(); err != nil {
		t.Fatalf("go build: %v\n%s", err, output)
	}
	for name, test := range map[string]func(workplace, *testing.T){
		"records each kind":      workplace.recordsEachKind,
		"refuses clearly":        workplace.refusesClearly,
		"saves nothing on ^C":    workplace.savesNothingWhenInterrupted,
		"serves the flame graph": workplace.servesTheFlameGraph,
		"profiles a load test":   workplace.profilesALoadTest,
		"merges saved results":   workplace.mergesSavedResults,
		"cleans up on a hang-up": workplace.cleansUpOnAHangUp,
		"quotes errors safely":   workplace.quotesErrorsSafely,
	} {
		t.Run(name, func(t *testing.T) { test(workplace{program, t.TempDir()}, t) })
	}
}

func (w workplace) command(t *testing.T, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), w.program, strings.Fields(line)...)
	cmd.Dir, cmd.Env = w.dir, []string{"PATH=", "TMPDIR=" + t.TempDir()}
	return cmd
}

// expect runs a command line, and checks its success and that its output matches a pattern.
func (w workplace) expect(t *testing.T, line string, success bool, pattern string) {
	t.Helper()
	output, err := w.command(t, line).CombinedOutput()
	if (err == nil) != success || !regexp.MustCompile("(?s)"+pattern).Match(output) || strings.Contains(string(output), "secret") {
		t.Errorf("%s: %v, and not %q in:\n%s", line, err, pattern, output)
	}
}

func (w workplace) files() []string {
	names, _ := filepath.Glob(filepath.Join(w.dir, "*"))
	return names
}

func profiledBroker(t *testing.T) (url string) {
	broker, err := warren.Start(warren.Options{Listeners: []warren.Listener{{Protocol: warren.HTTP, Address: "127.0.0.1:0"}}})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, broker.Close()) })
	return broker.HTTPURL()
}

func (w workplace) recordsEachKind(t *testing.T) {
	url := " --url " + profiledBroker(t)
	for line, pattern := range map[string]string{
		"profile -d 1s":              `^Saved warren-cpu-\d+-\d+\.pprof`,
		"profile heap":               `of heap in use\..*flat +cumulative +function`,
		"profile allocs -d 1s":       `^Saved warren-allocs`,
		"profile goroutine -o saved": `goroutines\..*shard 0 +1 `,
		"profile mutex -d 1s":        `^Saved warren-mutex`,
		"profile block -d 1s":        `^Saved warren-block`,
		"profile trace":              `\.trace\. Open it with go tool trace`,
	} {
		w.expect(t, line+url, true, pattern)
	}
	w.expect(t, "profile saved --cumulative --top 99", true, `^\d+ goroutines.* warren\.\(\*cores\)\.run\n`)
	if files := w.files(); len(files) != 7 {
		t.Errorf("saved %v", files)
	}
}

func (w workplace) refusesClearly(t *testing.T) {
	url := profiledBroker(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	if pprof.StartCPUProfile(io.Discard) == nil {
		defer pprof.StopCPUProfile()
	}
	for line, pattern := range map[string]string{
		"--url " + url: "already recording",
		"--url " + strings.Replace(url, "guest@", "secret@", 1): `refused user "guest"`,
		"--url " + other.URL:       "not a Warren",
		"--url " + gone.URL:        "cannot reach",
		"http://u:secret@h":        "goes after --url",
		"cups":                     "neither a file nor",
		w.program:                  "not a profile",
		"heap -d 5s --url " + url:  "snapshots",
		"-d 1500ms --url " + url:   "whole seconds",
		"trace --web --url " + url: "go tool trace",
		"-o no/where --url " + url: "cannot save",
	} {
		w.expect(t, "profile "+line, false, pattern)
	}
	if files := w.files(); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}

func (w workplace) savesNothingWhenInterrupted(t *testing.T) {
	recording := make(chan struct{})
	broker := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if _, _ = io.WriteString(out, r.URL.Path); r.FormValue("seconds") == "10" {
			close(recording)
			<-r.Context().Done()
		}
	}))
	defer broker.Close()
	var output strings.Builder
	cmd := w.command(t, "profile --url "+broker.URL)
	cmd.Stderr = &output
	succeed(t, cmd.Start())
	<-recording
	succeed(t, cmd.Process.Signal(os.Interrupt))
	if cmd.Wait() == nil || !strings.Contains(output.String(), "nothing was saved") || len(w.files()) > 0 {
		t.Errorf("printed %q and left %v", &output, w.files())
	}
}

func (w workplace) servesTheFlameGraph(t *testing.T) {
	cmd := w.command(t, "profile goroutine --web --url "+profiledBroker(t))
	remarks, err := cmd.StderrPipe()
	succeed(t, err)
	succeed(t, cmd.Start())
	var url string
	for lines := bufio.NewScanner(remarks); url == "" && lines.Scan(); {
		url = regexp.MustCompile(`http://127\.0\.0\.1:\S+`).FindString(lines.Text())
	}
	for host, want := range map[string]string{"": "(*cores).run", "example.com:80": "only as localhost"} {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
		succeed(t, err)
		request.Host, request.Close = host, true
		response, err := http.DefaultClient.Do(request)
		succeed(t, err)
		page, _ := io.ReadAll(response.Body)
		if response.Body.Close(); !strings.Contains(string(page), want) {
			t.Errorf("as %q: %s %.200s", host, response.Status, page)
		}
	}
	succeed(t, cmd.Process.Signal(os.Interrupt))
	succeed(t, cmd.Wait())
}

func (w workplace) profilesALoadTest(t *testing.T) {
	w.expect(t, "bench durable amqps --duration 1s --shards 2 --no-split-cpus --save-profile cpu.pprof", true,
		`amqps +Warren .* ok\n.*durable on Warren: .* of CPU.*amqps on Warren: .* of CPU`)
	// Summaries know these two by the names of their functions.
	w.expect(t, "profile cpu.pprof", true, `\nTLS .*\ndisk |\ndisk .*\nTLS `)

	results, err := w.command(t, "bench --url mine=warren --messages 1000 --json --chart first.svg").Output()
	succeed(t, err)
	succeed(t, os.WriteFile(filepath.Join(w.dir, "results.json"), results, 0o600))
	w.expect(t, "bench --from results.json --report results.json", false, "named twice")
	w.expect(t, "bench --from results.json --chart again.svg --report page.html --markdown table.md", true, `small +mine `)
	read := func(name string) string {
		content, err := os.ReadFile(filepath.Join(w.dir, name))
		succeed(t, err)
		return string(content)
	}
	if read("first.svg") != read("again.svg") || !strings.Contains(read("page.html"), "<polyline") || !strings.Contains(read("table.md"), "| small | mine |") {
		t.Errorf("got\n%s\n%s", read("again.svg"), read("table.md"))
	}
}

func (w workplace) mergesSavedResults(t *testing.T) {
	w.expect(t, "bench small --messages 1000 --save a.json", true, `small +Warren `)
	w.expect(t, "bench ack --messages 1000 --save b.json", true, `ack +Warren `)
	w.expect(t, "bench --from a.json b.json --save both.json", true, `small +Warren .*ack +Warren `)
	w.expect(t, "bench --from b.json --from both.json", true, `^[^\n]*\nack +Warren [^\n]*\nsmall +Warren `)
	w.expect(t, "bench --from a.json b.json --save b.json", false, "named twice")
}

func (w workplace) cleansUpOnAHangUp(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		t.Skip("the command would inherit that SIGHUP is ignored")
	}
	// The child broker is up by the time that a peer is greeted.
	peer, err := net.Listen("tcp", "127.0.0.1:0")
	succeed(t, err)
	defer peer.Close()
	cmd := w.command(t, "bench --url warren --url amqp://"+peer.Addr().String())
	cmd.Env = append(cmd.Env, "TMPDIR="+w.dir)
	succeed(t, cmd.Start())
	conn, err := peer.Accept()
	succeed(t, err)
	defer conn.Close()
	succeed(t, cmd.Process.Signal(syscall.SIGHUP))
	if err := cmd.Wait(); err == nil || len(w.files()) > 0 {
		t.Errorf("ended with %v and left %v", err, w.files())
	}
}

func (w workplace) quotesErrorsSafely(t *testing.T) {
	for _, command := range []string{"", "user list", "policy list", "check", "serve", "version", "queues --limit", "bench --runs"} {
		w.expect(t, command+" http://ops:secret@127.0.0.1", false, `ops:\*\*\*@127`)
	}
	w.expect(t, "version \x1b[2J", false, `^[^\x1b]*$`)
}
