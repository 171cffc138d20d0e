package loadtest

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
)

// childURL is the --url that stands for a Warren started as a child process.
const childURL = "warren"

const maxBrokerName = 40

// brokerFlags is the flags that say what to test.
type brokerFlags struct {
	URLs  []string `name:"url" sep:"none" default:"warren" placeholder:"[NAME=]URL" help:"Broker to test; repeat to compare. The default, 'warren', starts one as a child process."`
	PIDs  []uint32 `name:"pid" placeholder:"PID" help:"Process whose CPU time to measure (Linux). Like --amqps and --http, it is given once for each broker that has a URL, in order; 0 skips one."`
	AMQPS []string `name:"amqps" sep:"none" placeholder:"URL" help:"The same broker's TLS port, for --tls and the amqps workload; an empty one skips a broker."`
	HTTP  []string `name:"http" sep:"none" placeholder:"URL" help:"A Warren's HTTP port and login, for --profile; an empty one skips a broker."`
	TLS   bool     `name:"tls" help:"Run every workload over TLS. A child gets a throw-away certificate."`

	Shards int  `placeholder:"N" help:"Shards of a child broker (default: one for each of its CPUs)."`
	Split  bool `name:"split-cpus" default:"true" negatable:"" help:"Give a child broker and the generator half of the CPUs each (Linux)."`
}

// target is a broker under test.
type target struct {
	name  string
	named bool // by the user
	child bool
	access
}

// access is the ways to reach a broker. All but the first may be missing.
type access struct {
	broker, secure *bench.Broker
	tls            *tls.Config
	http           string
	pid            int
}

// targets parses the flags. A child's access is left for the caller to fill in.
func (b *brokerFlags) targets() (targets []*target, _ error) {
	peers := 0
	for _, text := range b.URLs {
		t, err := b.target(text, peers)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(targets, func(other *target) bool { return other.name == t.name || other.child && t.child }) {
			return nil, fmt.Errorf("--url: %s is given twice", t.name)
		}
		if targets = append(targets, t); !t.child {
			peers++
		}
	}
	switch {
	case max(len(b.PIDs), len(b.AMQPS), len(b.HTTP)) > peers:
		return nil, errors.New("--pid, --amqps and --http are given at most once for each --url other than warren")
	case b.Shards < 0 || b.Shards > warren.MaxShards:
		return nil, fmt.Errorf("--shards must be from 1 to %d", warren.MaxShards)
	case b.Shards > 0 && peers == len(targets):
		return nil, errors.New("--shards is for a child broker, which needs --url warren")
	}
	return targets, nil
}

// target reads one --url, which follows that many other than the child's.
func (b *brokerFlags) target(text string, peer int) (*target, error) {
	t := &target{}
	// Anything that could be part of a login is left to the URL's parser, which quotes nothing.
	if name, url, found := strings.Cut(text, "="); found && !strings.ContainsAny(name, ":@") && (url == childURL || strings.Contains(url, "://")) {
		if name == "" || len(name) > maxBrokerName || name != report.Printable(name) {
			return nil, fmt.Errorf("--url: a name must be 1 to %d bytes of plain text", maxBrokerName)
		}
		t.name, t.named, text = name, true, url
	}
	if t.child = text == childURL; t.child {
		t.name = cmp.Or(t.name, "Warren")
		return t, nil
	}
	broker, err := bench.ParseURL(text)
	if err != nil {
		return nil, fmt.Errorf("--url: %w", err)
	}
	t.name, t.broker, t.pid, t.http = cmp.Or(t.name, broker.String()), &broker, int(nth(b.PIDs, peer)), nth(b.HTTP, peer)
	if url := nth(b.AMQPS, peer); url != "" {
		secure, err := bench.ParseURL(url)
		if err != nil || !isAMQPS(url) {
			return nil, fmt.Errorf("--amqps: %w", cmp.Or(err, errors.New("the URL must start with amqps://")))
		}
		t.secure = &secure
	} else if isAMQPS(text) {
		t.secure = &broker
	}
	return t, nil
}

func isAMQPS(url string) bool { return strings.HasPrefix(strings.ToLower(url), "amqps:") }

func nth[T any](values []T, i int) (value T) {
	if i < len(values) {
		value = values[i]
	}
	return value
}

// introduce describes the targets. One without a name takes its product's, if no other has that.
func (b *brokerFlags) introduce(ctx context.Context, targets []*target, timeout time.Duration) (brokers []report.Broker) {
	products := make([]string, len(targets))
	for i, t := range targets {
		product, _ := t.broker.Product(ctx, timeout) // the runs report a broker that does not answer
		products[i] = fmt.Sprintf("%.*s", maxBrokerName, report.Printable(product))
	}
	for i, t := range targets {
		product, where := products[i], "at "+t.broker.String()
		taken := slices.Contains(products[:i], product) || slices.Contains(products[i+1:], product) ||
			slices.ContainsFunc(targets, func(other *target) bool { return other.name == product })
		switch {
		case t.child && b.Shards > 0:
			where = fmt.Sprintf("as a child process, with --shards %d", b.Shards)
		case t.child:
			where = "as a child process"
		case !t.named && !taken:
			t.name = cmp.Or(product, t.name)
		}
		if b.TLS || t.secure == t.broker {
			where += ", over TLS"
		}
		brokers = append(brokers, report.Broker{Name: t.name, About: cmp.Or(product, "A broker") + " " + where})
	}
	return brokers
}
