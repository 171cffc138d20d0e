package admin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

func TestOnlyAPageWithItsOwnFormIsSparedTheBrowsersPrompt(t *testing.T) {
	b := start(t, warren.Options{})
	const wrong = "Basic Z3Vlc3Q6bm8=" // guest:no
	if b.expect(http.StatusUnauthorized, "GET access", "", "Authorization", wrong).header.Get("WWW-Authenticate") == "" {
		t.Error("no challenge for a script")
	}
	if got := b.expect(http.StatusUnauthorized, "GET access", "", "Authorization", wrong, "X-Requested-With", "page").header.Get("WWW-Authenticate"); got != "" {
		t.Errorf("a page got the challenge %s", got)
	}
	b.shows("access", `{"name":"guest","administrator":true,"monitoring":true,"policymaker":true,"vhosts":["/"]}`)
}

func TestEffectiveSettingsJoinArgumentsAndPolicies(t *testing.T) {
	b := start(t, warren.Options{})
	b.expect(http.StatusCreated, "PUT queues/%2F/plain", "")
	b.expect(http.StatusCreated, "PUT queues/%2F/q", `{"arguments":{"x-message-ttl":0,"x-max-length":9}}`)
	b.expect(http.StatusCreated, "PUT policies/%2F/p", `{"pattern":"q","definition":{"max-length":5,"dead-letter-exchange":""}}`)
	b.shows("queues?columns=effective_settings",
		`[{"effective_settings":{}},{"effective_settings":{"message-ttl":0,"max-length":5,"dead-letter-exchange":""}}]`)
}

// stop is a dead-letter path, which prints as name[next next] with what is special after the name.
type stop struct {
	Name, End            string
	Alternate, Uncertain bool
	Omitted              int
	Next                 []stop
}

func (s stop) String() string {
	text := s.Name + map[bool]string{true: ":alternate"}[s.Alternate] + map[bool]string{true: "?"}[s.Uncertain]
	if s.End != "" {
		text += ":" + s.End
	}
	if s.Next != nil {
		text += fmt.Sprint(s.Next)
	}
	if s.Omitted > 0 {
		text += fmt.Sprint("+", s.Omitted)
	}
	return text
}

func TestDeadLetterPaths(t *testing.T) {
	for _, c := range []struct {
		name string
		// queues are NAME[>EXCHANGE[>KEY]], exchanges NAME:TYPE[:ALTERNATE], and bindings SOURCE>KEY>DESTINATION.
		queues, exchanges, bindings string
		query, want                 string
	}{
		{"no exchange", "q", "", "", "", "q"},
		{"missing exchange", "q>x", "", "", "", "q[x:missing]"},
		{"to itself", "q>", "", "", "", "q[[q:cycle]]"},
		{"by a binding's key", "q>x a b", "x:topic", "amq.topic>*>q amq.direct>eu.new>q x>eu.#>a x>us.#>b", "", "q[x[a]]"},
		{"by a given key", "q>x a b", "x:topic", "x>eu.#>a x>us.#>b", "?routing_key=us", "q[x[b]]"},
		{"unrouted", "q>x>k a", "x:direct", "x>other>a", "", "q[x:unrouted]"},
		{"the key is kept", "q>x>k a>y b", "x:fanout y:direct", "x>>a y>k>b", "", "q[x[a[y[b]]]]"},
		{"alternate", "q>x a", "x:direct:y y:fanout", "y>>a", "", "q[x[y:alternate[a]]]"},
		{"exchanges in a ring", "q>x a", "x:fanout y:fanout", "x>>y y>>x x>>a", "", "q[x[a y]]"},
		{"only exchanges in a ring", "q>x", "x:fanout y:fanout", "x>>y y>>x", "", "q[x[y:unrouted]]"},
		{"a dead end beside a queue", "q>x a", "x:fanout y:direct", "x>>y x>>a", "", "q[x[a y]]"},
		{"headers", "q>x a b", "x:headers", "x>>a x>>b", "", "q[x?[a b]]"},
		{"branches that join", "q>x a>>c b>>c c>y", "x:fanout", "x>>a x>>b", "", "q[x[a[[c[y:missing]]] b[[c:repeated]]]]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			b := start(t, warren.Options{})
			b.declare(c.queues, c.exchanges, c.bindings)
			if got := b.deadLetterPath(c.query).String(); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

func TestAWideDeadLetterPathIsCut(t *testing.T) {
	b := start(t, warren.Options{})
	queues, bindings := "q>x", ""
	for i := range 30 {
		queues, bindings = fmt.Sprintf("%s q%d>x>k%d", queues, i, i), fmt.Sprintf("%s x>>q%d", bindings, i)
	}
	b.declare(queues, "x:fanout", bindings)
	path := b.deadLetterPath("")
	if x, stops := path.Next[0], strings.Count(path.String(), "q")+strings.Count(path.String(), "x"); len(x.Next)+x.Omitted != 30 || stops > 201 {
		t.Errorf("%d stops: %s", stops, path)
	}
}

func (b broker) deadLetterPath(query string) stop {
	b.Helper()
	var answer struct{ Path stop }
	if err := json.Unmarshal([]byte(b.expect(http.StatusOK, "GET queues/%2F/q/dead-letter-path"+query, "").body), &answer); err != nil {
		b.Fatal(err)
	}
	return answer.Path
}

func (b broker) declare(queues, exchanges, bindings string) {
	b.Helper()
	arguments := func(values []string, names ...string) string {
		for i, value := range values {
			values[i] = fmt.Sprintf("%q:%q", names[i], value)
		}
		return `"arguments":{` + strings.Join(values, ",") + "}"
	}
	for q := range strings.FieldsSeq(queues) {
		parts := strings.Split(q, ">")
		b.expect(http.StatusCreated, "PUT queues/%2F/"+parts[0], "{"+arguments(parts[1:], "x-dead-letter-exchange", "x-dead-letter-routing-key")+"}")
	}
	for x := range strings.FieldsSeq(exchanges) {
		parts := strings.Split(x, ":")
		b.expect(http.StatusCreated, "PUT exchanges/%2F/"+parts[0], fmt.Sprintf(`{"type":%q,%s}`, parts[1], arguments(parts[2:], "alternate-exchange")))
	}
	for binding := range strings.FieldsSeq(bindings) {
		parts, kind := strings.Split(binding, ">"), "/q/"
		if strings.Contains(" "+exchanges, " "+parts[2]+":") {
			kind = "/e/"
		}
		b.expect(http.StatusCreated, "POST bindings/%2F/e/"+parts[0]+kind+parts[2], fmt.Sprintf(`{"routing_key":%q}`, parts[1]))
	}
}
