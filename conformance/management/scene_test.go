package management

import (
	"crypto/rand"
	"flag"
	"log"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	rabbithole "github.com/michaelklishin/rabbit-hole/v3"

	"github.com/warrenmq/warren"
)

// patience bounds each wait. RabbitMQ's statistics take up to two rounds of five seconds.
const patience = 30 * time.Second

func TestMain(m *testing.M) {
	// The cases mostly wait, so the default of one per processor would leave the machine idle.
	if err := flag.Set("test.parallel", "16"); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

// scene is one user's view of a broker and of a vhost in it.
type scene struct {
	t                *testing.T
	amqpURL, httpURL string
	user, password   string
	vhost            string
}

// newScene returns the administrator's view of a new vhost, and makes t parallel.
func newScene(t *testing.T) scene {
	t.Parallel()
	s := scene{t: t, amqpURL: os.Getenv("AMQP_URL"), httpURL: os.Getenv("HTTP_URL")}
	switch {
	case s.amqpURL == "":
		b := must(warren.Start(warren.Options{HTTP: "127.0.0.1:0", Shards: 4}))(t)
		t.Cleanup(func() { s.ok(b.Close()) })
		s.amqpURL, s.httpURL = b.URL(), b.HTTPURL()
	case s.httpURL == "":
		t.Skip("AMQP_URL is set and HTTP_URL is not")
	}
	login := must(url.Parse(s.httpURL))(t).User
	s.user = login.Username()
	s.password, _ = login.Password()
	return s.newVhost()
}

// reserve returns an unused name in a collection, such as users, and deletes it when the case ends.
func (s scene) reserve(collection string) string {
	name := "management-" + strings.ToLower(rand.Text()[:10])
	s.t.Cleanup(func() { s.delete(collection + "/" + name) })
	return name
}

// in returns the same user's view of another vhost.
func (s scene) in(vhost string) scene {
	s.vhost = vhost
	return s
}

// as returns another user's view of the same vhost.
func (s scene) as(user, password string) scene {
	s.user, s.password = user, password
	return s
}

func (s scene) newVhost() scene {
	s.t.Helper()
	s = s.in(s.reserve("vhosts"))
	s.ok(s.put("vhosts/{v}", `{}`).differs(201))
	return s
}

// newUser returns the view of a user who has tags, separated by commas, and no permissions.
func (s scene) newUser(tags string) scene {
	s.t.Helper()
	u := s.as(s.reserve("users"), "secret")
	s.ok(s.put("users/"+u.user, `{"password":"secret","tags":"`+tags+`"}`).differs(201))
	return u
}

// grant sets u's permissions in the vhost of s.
func (s scene) grant(u scene, configure, write, read string) scene {
	s.t.Helper()
	must(s.hole().UpdatePermissionsIn(s.vhost, u.user, rabbithole.Permissions{Configure: configure, Write: write, Read: read}))(s.t)
	return u.in(s.vhost)
}

func (s scene) hole() *rabbithole.Client {
	s.t.Helper()
	return must(rabbithole.NewClient(s.httpURL, s.user, s.password))(s.t)
}

// warrenOnly marks a case in which Warren differs from RabbitMQ on purpose.
func (s scene) warrenOnly(reason string) {
	s.t.Helper()
	if platform, _ := s.connect().conn.Properties["platform"].(string); strings.HasPrefix(platform, "Erlang") {
		s.t.Skip("Warren differs on purpose: " + reason)
	}
}

func (s scene) expand(text string) string {
	return strings.NewReplacer("{v}", s.vhost, "{u}", s.user).Replace(text)
}

// until repeats check until it finds no fault.
func (s scene) until(check func() error) {
	s.t.Helper()
	poll := time.NewTicker(100 * time.Millisecond)
	defer poll.Stop()
	deadline := time.After(patience)
	for err := check(); err != nil; err = check() {
		select {
		case <-poll.C:
		case <-deadline:
			s.t.Fatalf("gave up waiting: %v", err)
		}
	}
}

// ok ends the case on an error.
func (s scene) ok(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// report records an error and goes on, so that one run shows every difference.
func (s scene) report(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Error(err)
	}
}

// must takes a call's two results, and ends the case on an error: must(f())(t).
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func second[T any](_ T, err error) error { return err }
