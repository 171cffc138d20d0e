// Package management checks from the outside that a broker is operated as RabbitMQ 4.2 is:
// the HTTP API, policies, access control and definitions.
//
// Each case runs against an embedded Warren, or against the broker that two variables name:
//
//	go test ./conformance/management
//	AMQP_URL=amqp://guest:guest@127.0.0.1:5672 HTTP_URL=http://guest:guest@127.0.0.1:15672 \
//		go test -count=1 ./conformance/management
//
// The login must be an administrator's. A case works in a vhost and with users of its own, and
// deletes them. Those in which Warren differs on purpose call warrenOnly, and RabbitMQ skips them.
//
// In paths, bodies and expected texts, {v} stands for the case's vhost and {u} for the user who
// is calling. Expected JSON is a pattern, whose rules are in pattern_test.go.
package management
