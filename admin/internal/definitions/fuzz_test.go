package definitions_test

import (
	"bytes"
	"os"
	"testing"

	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/topology"
)

// FuzzImport requires that a rehearsal changes nothing and foretells the
// import, and that the export of what was imported can be imported again.
func FuzzImport(f *testing.F) {
	old, err := os.ReadFile("../../testdata/rabbitmq3.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(old, false)
	for _, seed := range []string{
		`{"users":[{"name":"u","password":"p","tags":"administrator"}],"vhosts":[{"name":"v","metadata":{"default_queue_type":"quorum","tags":["a"]}}]}`,
		`{"permissions":[{"user":"guest","vhost":"/","configure":"^a.*","write":"","read":"(b|c)$"}],
			"topic_permissions":[{"user":"guest","vhost":"/","exchange":"amq.topic","write":"^{username}","read":".*"}]}`,
		`{"policies":[{"vhost":"/","name":"p","pattern":"q","apply-to":"queues","priority":1,"definition":{"max-length":5,"overflow":"reject-publish"}}],
			"parameters":[{"vhost":"/","component":"operator_policy","name":"o","value":{"pattern":"","definition":{"expires":1000}}}]}`,
		`{"queues":[{"vhost":"/","name":"q","arguments":{"x-queue-type":"quorum","x-message-ttl":1,"any":[1.5,null,true,{"a":"é"}]}}]}`,
		`{"exchanges":[{"vhost":"/","name":"x","type":"x-delayed-message","arguments":{"x-delayed-type":"headers"}}],
			"bindings":[{"vhost":"/","source":"x","destination":"amq.topic","destination_type":"exchange","arguments":{"x-match":"any","a":1}}]}`,
		"\xff\xfe{\x00}\x00",
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, data []byte, oneVhost bool) {
		file, err := definitions.Parse(data)
		if err != nil {
			return
		}
		target := newTarget()
		if _, err := target.Topology.Seed(topology.Guest()); err != nil {
			t.Fatal(err)
		}
		if oneVhost {
			target.Vhost = topology.DefaultVhost
		}
		before := export(t, target)
		_, foretold := file.Import(target.Rehearsal())
		if after := export(t, target); !bytes.Equal(after, before) {
			t.Fatalf("the rehearsal left %s", after)
		}
		if _, err := file.Import(target); (err == nil) != (foretold == nil) {
			t.Fatalf("the rehearsal gave the error %v, and the import %v", foretold, err)
		}
		checkRoundTrip(t, export(t, target))
	})
}

func newTarget() definitions.Target {
	return definitions.Target{Topology: topology.New(), Place: func(*topology.Queue) int { return 0 }}
}

func export(t *testing.T, from definitions.Target) []byte {
	file, err := definitions.Export(from.Topology)
	if err != nil {
		t.Fatal(err)
	}
	data, err := jsonform.Encode(file)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkRoundTrip(t *testing.T, exported []byte) {
	target := newTarget()
	file, err := definitions.Parse(exported)
	if err == nil {
		_, err = file.Import(target)
	}
	if err != nil {
		t.Fatalf("cannot import %s: %v", exported, err)
	}
	if again := export(t, target); !bytes.Equal(again, exported) {
		t.Fatalf("%s comes back as %s", exported, again)
	}
}
