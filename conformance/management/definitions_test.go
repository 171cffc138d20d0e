package management

import (
	"crypto/sha256"
	"strings"
	"testing"
)

// contents are the definitions that belong to one vhost. Each has the field that the whole
// broker's format needs, and that an import into one vhost overrides.
const contents = `
	"policies":[{"vhost":"{v}","name":"p","pattern":"^q$","apply-to":"queues","priority":1,"definition":{` + toDead + `}}],
	"parameters":[{"vhost":"{v}","component":"operator_policy","name":"cap",
		"value":{"pattern":"^q$","apply-to":"queues","priority":0,"definition":{"max-length":1}}}],
	"queues":[
		{"vhost":"{v}","name":"dead","durable":false,"auto_delete":false,"arguments":{}},
		{"vhost":"{v}","name":"q","durable":true,"auto_delete":false,"arguments":{"x-message-ttl":600000}}],
	"exchanges":[{"vhost":"{v}","name":"e","type":"topic","durable":true,"auto_delete":false,"internal":false,"arguments":{}}],
	"bindings":[
		{"vhost":"{v}","source":"amq.fanout","destination":"e","destination_type":"exchange","routing_key":"","arguments":{}},
		{"vhost":"{v}","source":"e","destination":"q","destination_type":"queue","routing_key":"eu.#","arguments":{"n":1}}]`

// hasContents shows by their effect that all of contents is in force.
func (s scene) hasContents() {
	s.t.Helper()
	c := s.connect()
	s.ok(c.publish("amq.fanout", "eu.west", "a"))
	s.ok(c.publish("e", "eu.east", "b"))
	c.yields("dead", "a")
	c.yields("q", "b")
	s.get("queues/{v}/q").has(`{"durable":true,"arguments":{"x-message-ttl":600000}}`)
}

func TestWholeDefinitions(t *testing.T) {
	s := newScene(t)
	s = s.in(s.reserve("vhosts"))
	u := s.as(s.reserve("users"), "moved in")
	user := u.expand(`{"name":"{u}","tags":["management"],"hashing_algorithm":"rabbit_password_hashing_sha256",
		"password_hash":"` + saltedHash(sha256.New(), []byte("salt"), u.password) + `"}`)
	permission := u.expand(`{"user":"{u}","vhost":"{v}","configure":"^q$","write":".*","read":".*"}`)
	topic := u.expand(`{"user":"{u}","vhost":"{v}","exchange":"e","write":"^eu","read":""}`)
	file := `{"rabbit_version":"4.2.5","vhosts":[{"name":"{v}"}],"users":[` + user + `],"permissions":[` + permission + `],
		"topic_permissions":[` + topic + `],` + contents + `}`
	for range 2 {
		s.post("definitions", file).is(204)
		u.hasContents()
	}
	u.raised(u.connect().publish("e", "us", ""), refused("write", "topic 'us' in exchange 'e'"))

	s.get("definitions").has(`{"rabbit_version":"<string>","global_parameters":"<array>",
		"vhosts":["…",{"name":"{v}"}], "users":["…",` + user + `], "permissions":["…",` + permission + `], "topic_permissions":["…",` + topic + `],
		"policies":["…",{"vhost":"{v}","name":"p","pattern":"^q$","apply-to":"queues","priority":1,"definition":{` + toDead + `}}],
		"parameters":["…",{"vhost":"{v}","component":"operator_policy","name":"cap","value":{"definition":{"max-length":1}}}],
		"queues":["…",{"vhost":"{v}","name":"q","durable":true,"auto_delete":false,"arguments":{"x-message-ttl":600000}}],
		"exchanges":["…",{"vhost":"{v}","name":"e","type":"topic","durable":true,"internal":false}],
		"bindings":["…",{"vhost":"{v}","source":"e","destination":"q","destination_type":"queue","routing_key":"eu.#","arguments":{"n":1}}]}`)
	s.holds(must(s.hole().ListDefinitions())(t), `{"queues":["…",{"vhost":"{v}","name":"dead"}]}`)
}

func TestVhostDefinitionsMoveToAnotherVhost(t *testing.T) {
	s := newScene(t)
	s.post("definitions/{v}", `{`+strings.ReplaceAll(contents, `"vhost":"{v}",`, "")+`}`).is(204)
	must(s.connect().QueueDeclare("exclusive", false, false, true, false, nil))(t)
	s.get("queues/{v}").has(named("dead exclusive q"))

	exported := s.get("definitions/{v}").has(`{"users":"<null>","vhosts":"<null>","permissions":"<null>",
		"policies":[{"name":"p","vhost":"<null>"}], "parameters":[{"name":"cap"}], "exchanges":[{"name":"e","vhost":"<null>"}],
		"queues":["<object>",{"vhost":"<null>"}], "bindings":["<object>",{"vhost":"<null>"}]}`)
	other := s.newVhost()
	other.post("definitions/{v}", exported.body).is(204)
	other.hasContents()
	other.get("queues/{v}").has(named("dead q"))
}

func TestImportIntoAVhostIgnoresTheFilesOwn(t *testing.T) {
	s := newScene(t)
	other := s.newVhost()
	other.post("definitions/{v}", s.expand(`{`+contents+`}`)).is(204)
	other.hasContents()
	s.get("queues/{v}").has(`[]`)
}

func TestImportKeepsWhatExists(t *testing.T) {
	s := newScene(t)
	c := s.connect()
	c.queue("q", nil, "a", "b")
	c.queue("unlisted", nil)
	s.post("definitions/{v}", `{"queues":[{"name":"q","durable":true,"auto_delete":false,"arguments":{"x-max-length":1}}]}`).is(204)
	c.yields("q", "a", "b")
	s.get("queues/{v}").has(named("q unlisted"))
}

func TestImportRefusals(t *testing.T) {
	s := newScene(t)
	s.post("definitions", `{"queues":[`).isBad()
	s.post("definitions/{v}", `{"policies":[{"name":"p","pattern":"","definition":{"max-length":-1}}]}`).is(400)
	s.post("definitions/{v}-none", `{}`).is(404)
	if a := s.get("definitions/{v}-none"); a.status != 400 { // RabbitMQ's, though it is 404 everywhere else
		a.isMissing()
	}
}

func TestBadImportChangesNothing(t *testing.T) {
	s := newScene(t)
	s.warrenOnly("RabbitMQ keeps what it imported before the fault")
	refusal := s.post("definitions/{v}", `{"exchanges":[{"name":"e","type":"topic"}],
		"queues":[{"name":"good","durable":true},{"name":"faulty","durable":true,"arguments":{"x-message-ttl":-1}}]}`).is(400)
	if !strings.Contains(refusal.body, "faulty") {
		t.Errorf("the refusal does not say where: %s", refusal.body)
	}
	s.get("queues/{v}").has(`[]`)
	s.get("exchanges/{v}/e").isMissing()
}

func TestImportReportsWhatItLeftOut(t *testing.T) {
	s := newScene(t)
	s.warrenOnly("RabbitMQ has no report, and refuses parameters of plugins that it lacks")
	s.post("definitions/{v}?report=true", `{`+contents+`}`).has(`{"left_out":[]}`)
	s.post("definitions/{v}?report=true", `{"queues":[{"name":"kept","durable":true}],
		"parameters":[{"component":"shovel","name":"s","value":{}}]}`).has(`{"left_out":["<string>"]}`)
	s.get("queues/{v}/kept").is(200)
}
