//go:build ui

package ui

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
)

// patience is how long anything may take on a loaded machine.
const patience = time.Minute

const width, height = 1360, 900

// browser is the one Chromium in which every test opens a window.
var browser context.Context

func TestMain(m *testing.M) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		log.Fatal(err)
	}
	allocator, stop := chromedp.NewExecAllocator(context.Background(), append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.NoSandbox, chromedp.DisableGPU, chromedp.WindowSize(width, height),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))...)
	browser, _ = chromedp.NewContext(allocator)
	if err := chromedp.Do(browser); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	stop()
	os.Exit(code)
}

// window is a browser window. Its methods wait for what they need, and fail the test if it does not come.
type window struct {
	*testing.T
	ctx context.Context

	mu       sync.Mutex
	requests []string
	// mayFail says that the test makes requests fail, which the browser logs.
	mayFail bool
	// expected is part of a further message that may be logged.
	expected string
}

// newWindow opens one that must log no error, and ask for nothing outside those origins.
func newWindow(t *testing.T, origins ...string) *window {
	ctx, cancel := chromedp.NewContext(browser, chromedp.WithNewWindow(true))
	w := &window{T: t, ctx: ctx}
	console, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	var watchers sync.WaitGroup
	var logged []chromedp.ConsoleMessage
	watchers.Go(func() {
		for message, err := range console {
			if err == nil {
				logged = append(logged, message)
			}
		}
	})
	watchers.Go(func() {
		for event, err := range requests {
			if err == nil {
				w.mu.Lock()
				w.requests = append(w.requests, event.Request.URL)
				w.mu.Unlock()
			}
		}
	})
	t.Cleanup(func() {
		cancel()
		watchers.Wait()
		for _, m := range logged {
			excused := m.Type == "debug" || w.mayFail && m.Source == "network" || w.expected != "" && strings.Contains(m.Text, w.expected)
			if !excused {
				t.Errorf("console: %s at %s", m, m.URL)
			}
		}
		for _, url := range w.requests {
			own := func(origin string) bool { return strings.HasPrefix(url, origin+"/") }
			if !strings.HasPrefix(url, "data:") && !slices.ContainsFunc(origins, own) { // data: is the browser's own icons
				t.Errorf("a request left the broker: %s", url)
			}
		}
	})
	return w
}

// requested counts the requests so far whose URL contains part.
func (w *window) requested(part string) (n int) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, url := range w.requests {
		if strings.Contains(url, part) {
			n++
		}
	}
	return n
}

func (w *window) do(actions ...chromedp.Action[chromedp.Void]) {
	w.Helper()
	run(w, chromedp.Steps(actions...))
}

func run[T any](w *window, action chromedp.Action[T]) T {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	if err != nil {
		w.Fatal(err)
	}
	return result
}

// script fills each %s with a value as a JavaScript literal.
func script(format string, values ...string) string {
	literals := make([]any, len(values))
	for i, value := range values {
		literals[i], _ = json.Marshal(value)
	}
	return fmt.Sprintf(format, literals...)
}

// until waits for a script to be true. Errors count as false, since the page may be loading.
func (w *window) until(format string, values ...string) {
	w.Helper()
	condition := script(format, values...)
	if !eventually(func() bool {
		holds, _ := chromedp.Run(w.ctx, chromedp.Evaluate[bool]("Boolean(("+condition+"))"))
		return holds
	}) {
		w.Fatalf("never true: %s\nThe page says:\n%s", condition, run(w, chromedp.Evaluate[string]("document.body.innerText")))
	}
}

func eventually(holds func() bool) bool {
	tick, deadline := time.Tick(25*time.Millisecond), time.After(patience)
	for !holds() {
		select {
		case <-tick:
		case <-deadline:
			return false
		}
	}
	return true
}
