//go:build ui

package ui

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/warrenmq/warren"
)

func TestLoggingInAndOut(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.call("PUT users/zoë", object{"password": "pä:ss 兔", "tags": "management"})
	b.call("PUT users/app", object{"password": "secret", "tags": ""})
	w := b.visit("policies")
	w.mayFail = true
	w.logIn("zoë", "wrong")
	w.sees("main", "Wrong user or password")
	w.looksRight("login")
	w.logIn("app", "secret")
	w.sees("main", "needs a tag")
	w.logIn("zoë", "pä:ss 兔")
	w.sees("h1", "Policies")

	w.do(chromedp.Reload())
	w.sees("aside", "zoë")
	w.click("Log out")
	w.sees("h1", "Log in")
	w.until("sessionStorage.length + localStorage.length === 0 && document.cookie === ''")

	w.logIn("zoë", "pä:ss 兔")
	w.click("Overview")
	b.call("DELETE users/zoë", nil)
	w.sees("main", "no longer accepts your login")
}

func TestBehindAProxyWithAPrefix(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue(odd, nil)
	target, err := url.Parse(b.origin)
	b.must(err)
	proxy := httptest.NewServer(http.StripPrefix("/broker", httputil.NewSingleHostReverseProxy(target)))
	t.Cleanup(proxy.Close)
	w := newWindow(t, proxy.URL+"/broker")
	w.do(chromedp.Navigate(proxy.URL + "/broker/#/" + queuePage(odd)))
	w.logIn("guest", "guest")
	w.click("Publish")
	w.click("Publish")
	w.sees(".tiles", "Ready 1")
}

func TestAUserSeesOnlyWhatTheyMay(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue("secret", nil)
	b.call("PUT users/dev", object{"password": "dev", "tags": "management"})
	for _, vhost := range []string{"eu", "us"} {
		b.call("PUT vhosts/"+vhost, nil)
		b.call("PUT permissions/"+vhost+"/dev", object{"configure": ".*", "write": ".*", "read": ".*"})
		b.call("PUT queues/"+vhost+"/orders-"+vhost, nil)
	}
	b.call("PUT policies/eu/cap", object{"pattern": ".", "definition": object{"max-length": 5}})
	w := b.visit("")
	w.logIn("dev", "dev") // a request that is refused would fail the test
	w.sees(".tiles", "Queues 2", "Connections 0")
	w.doesNotSee("main", "Profile")
	w.doesNotSee("main", "Shard")

	w.click("Policies")
	w.sees("main", "holds at most 5 messages")
	w.doesNotSee("main", "Add policy")
	w.doesNotSee("main", "Delete")
	w.click("Connections")
	w.sees("main", "There are no connections")

	w.click("Queues")
	w.sees("main", "orders-eu", "orders-us", "1–2 of 2")
	w.choose("Vhost", "us")
	w.sees("main", "orders-us", "1–1 of 1")
	w.click("orders-us")
	w.sees("main", "Queue in vhost us", "no dead-letter exchange", "(default)")
}

func TestTheVhostMenuFollowsTheBroker(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue("orders", nil)
	w := b.open("queues")
	w.sees("main", "1–1 of 1")
	b.call("PUT vhosts/eu", nil)
	b.call("PUT queues/eu/orders", nil)
	w.sees("main", "orders /", "1–2 of 2") // with a column that tells them apart
	w.choose("Vhost", "eu")
	w.sees("main", "1–1 of 1")

	w.mayFail = true
	b.queue("returns", nil)
	b.call("DELETE vhosts/eu", nil)
	w.sees("main", "returns", "1–2 of 2")
	w.until("!document.querySelector('aside select').checkVisibility()")
}

func TestAnotherSiteMayLinkButNotFrame(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if fmt.Fprintf(w, `<!doctype html><a href="%s/#/queues">Broker</a>`, b.origin); r.URL.Path == "/frame" {
			fmt.Fprintf(w, `<iframe src="%s/"></iframe>`, b.origin)
		}
	}))
	t.Cleanup(site.Close) // after the windows, which may yet ask for its icon
	origin := strings.Replace(site.URL, "127.0.0.1", "localhost", 1)

	w := newWindow(t, b.origin, origin)
	w.do(chromedp.Navigate(origin))
	w.click("Broker")
	w.logIn("guest", "guest")
	w.sees("main", "There are no queues")

	// From the same host a frame shares the page's process, so its requests would be seen.
	framing := newWindow(t, b.origin, site.URL)
	framing.expected = "frame-ancestors"
	framing.do(chromedp.Navigate(site.URL + "/frame"))
	if n := framing.requested("/assets/"); n > 0 {
		t.Errorf("a framed dashboard loaded %d files", n)
	}
}
