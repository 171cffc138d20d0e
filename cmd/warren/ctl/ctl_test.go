package ctl

import (
	"context"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/alecthomas/kong"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// operator runs commands against one URL.
type operator struct {
	t         *testing.T
	url, amqp string
	input     string
}

func newOperator(t *testing.T) operator {
	t.Parallel()
	b, err := warren.Start(warren.Options{HTTP: "127.0.0.1:0", Shards: 2})
	succeed(t, err)
	t.Cleanup(func() { succeed(t, b.Close()) })
	return operator{t: t, url: b.HTTPURL(), amqp: b.URL()}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// typing returns an operator who has this on standard input.
func (o operator) typing(input string) operator {
	o.input = input
	return o
}

// as returns an operator with another login, such as "alice:secret".
func (o operator) as(login string) operator {
	o.url = strings.Replace(o.url, "guest:guest", login, 1)
	return o
}

// run takes arguments separated by spaces, with "" for an empty one.
func (o operator) run(line string) (string, error) {
	args := append(strings.Split(strings.ReplaceAll(line, ` ""`, " "), " "), "--url", o.url)
	var out strings.Builder
	command, err := kong.Must(&Commands{},
		kong.BindTo(o.t.Context(), (*context.Context)(nil)),
		kong.Bind(NewConsole(strings.NewReader(o.input), &out, io.Discard)),
	).Parse(args)
	if err != nil {
		return "", Redact(err)
	}
	err = command.Run()
	return out.String(), err
}

// sees checks a command's whole output. Runs of white space are equal, and "…" stands for anything.
func (o operator) sees(line, want string) string {
	o.t.Helper()
	out, err := o.run(line)
	if err != nil {
		o.t.Fatalf("%s: %v", line, err)
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	if !regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(squeeze(want)), "…", ".*") + "$").MatchString(squeeze(out)) {
		o.t.Errorf("%s printed\n%s\nwant\n%s", line, out, want)
	}
	return out
}

// fails checks that a command's only word is one line of error, which never has the password hunter2.
func (o operator) fails(line, want string) {
	o.t.Helper()
	out, err := o.run(line)
	if err == nil {
		o.t.Errorf("%s succeeded with %q", line, out)
		return
	}
	if text := err.Error(); out != "" || !strings.Contains(text, want) || strings.ContainsAny(text, "\n\x1b") || strings.Contains(text, "hunter2") {
		o.t.Errorf("%s printed %q and failed with %q, want one line with %q", line, out, text, want)
	}
}

func (o operator) addVhost(name string) {
	o.t.Helper()
	request, err := http.NewRequestWithContext(o.t.Context(), http.MethodPut, o.url+"/api/vhosts/"+name, nil)
	succeed(o.t, err)
	response, err := http.DefaultClient.Do(request)
	succeed(o.t, err)
	succeed(o.t, response.Body.Close())
}

// fill declares a queue in the default vhost, and leaves a connection open.
func (o operator) fill(queue string, messages int) *amqp.Channel {
	o.t.Helper()
	conn, err := amqp.Dial(o.amqp)
	succeed(o.t, err)
	o.t.Cleanup(func() { succeed(o.t, conn.Close()) })
	ch, err := conn.Channel()
	succeed(o.t, err)
	_, err = ch.QueueDeclare(queue, true, false, false, false, nil)
	succeed(o.t, err)
	succeed(o.t, ch.Tx())
	for range messages {
		succeed(o.t, ch.Publish("", queue, false, false, amqp.Publishing{}))
	}
	succeed(o.t, ch.TxCommit())
	return ch
}
