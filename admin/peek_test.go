package admin_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"runtime"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// shop has the queues orders and audit on the topic exchange shop. Letters from orders go to dead.
type shop struct {
	broker
	*amqp.Channel
	warren *warren.Broker
}

func openShop(t *testing.T, options warren.Options) shop {
	options.HTTP, options.Shards = "127.0.0.1:0", 2
	w := warren.StartTest(t, options)
	s := shop{broker: broker{TB: t, url: w.HTTPURL() + "/api/"}, warren: w}
	conn, err := amqp.Dial(w.URL())
	s.must(err)
	t.Cleanup(func() { _ = conn.Close() }) // the broker may have closed it
	s.Channel, err = conn.Channel()
	s.must(err)
	s.must(s.ExchangeDeclare("shop", "topic", true, false, false, false, nil))
	for name, args := range map[string]amqp.Table{"dead": nil, "audit": nil, "orders": {"x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"}} {
		_, err = s.QueueDeclare(name, true, false, false, false, args)
		s.must(err)
	}
	s.must(s.QueueBind("orders", "order.*", "shop", false, nil))
	s.must(s.QueueBind("audit", "#", "shop", false, nil))
	return s
}

func (s shop) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s shop) length(queue string) int {
	q, err := s.QueueDeclarePassive(queue, true, false, false, false, nil)
	s.must(err)
	return q.Messages
}

func (s shop) get(queue string) amqp.Delivery {
	s.Helper()
	d, ok, err := s.Get(queue, false)
	if s.must(err); !ok {
		s.Fatalf("%s is empty", queue)
	}
	return d
}

// reject has orders with these bodies die, and waits for their letters.
func (s shop) reject(key string, bodies ...string) {
	want := s.length("dead") + len(bodies)
	for _, body := range bodies {
		s.must(s.Publish("shop", key, false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Expiration: "600000", Body: []byte(body)}))
		s.must(s.get("orders").Reject(false))
	}
	s.await("dead", want)
}

func (s shop) await(queue string, length int) {
	for s.length(queue) != length {
		runtime.Gosched()
	}
}

// as returns the broker as a new user with these permissions reaches it.
func (s shop) as(user, write, read string) broker {
	s.expect(http.StatusCreated, "PUT users/"+user, `{"password":"p","tags":"management"}`)
	s.expect(http.StatusCreated, "PUT permissions/%2F/"+user, fmt.Sprintf(`{"configure":"","write":%q,"read":%q}`, write, read))
	return broker{TB: s.TB, url: strings.Replace(s.url, "guest:guest", user+":p", 1)}
}

// replays checks the last line of a replay of dead, from the number moved on.
func (b broker) replays(body, want string) {
	b.Helper()
	lines := strings.Split(strings.TrimSpace(b.expect(http.StatusOK, "POST queues/%2F/dead/replay", body).body), "\n")
	if last := lines[len(lines)-1]; len(lines) < 2 || !strings.HasPrefix(last, `{"done":true`) || !strings.HasSuffix(last, `"moved":`+want+"}") {
		b.Errorf("%s: got %q, want an end with %s", body, lines, want)
	}
}

func TestPeekShowsDeathsAndPages(t *testing.T) {
	clock := warren.NewManualClock(time.Unix(1_800_000_000, 0))
	s := openShop(t, warren.Options{Clock: clock})
	forged := amqp.Table{"x-death": []any{amqp.Table{"queue": "audit", "reason": "rejected"}}}
	s.must(s.Publish("", "dead", false, false, amqp.Publishing{Headers: forged, Expiration: "5000", Body: []byte("\xff\x00")}))
	s.reject("order.new", "añb", "last")

	const columns = "&columns=message_count,next_offset"
	s.shows("queues/%2F/dead/peek?count=2"+columns, `{"message_count":3,"next_offset":2}`)
	s.shows("queues/%2F/dead/peek?offset=2&count=1"+columns, `{"message_count":3,"next_offset":null}`)
	s.shows("queues/%2F/dead/peek?offset=9", `{"message_count":3,"next_offset":null,"messages":[]}`)
	s.shows("queues/%2F/dead/peek?origin=audit", `{"message_count":3,"next_offset":null,"messages":[]}`)
	for query, want := range map[string]string{
		"count=1":                           fmt.Sprintf(`"payload":"/wA=","payload_encoding":"base64","expires_at":%d,"deaths":[]`, clock.Now().UnixMilli()+5000),
		"offset=1&count=1&truncate=2":       `"payload":"a","payload_encoding":"string"`,
		"offset=2&encoding=base64":          `"payload":"bGFzdA=="`,
		"reason=rejected&origin=orders":     `[{"position":1,"payload_bytes":4,"redelivered":false,"exchange":"","routing_key":"dead"`,
		"reason=rejected&offset=2&count=10": fmt.Sprintf(`"deaths":[{"queue":"orders","reason":"rejected","count":1,"time":%d,"exchange":"shop","routing_keys":["order.new"]}]`, clock.Now().Unix()),
	} {
		if got := s.expect(http.StatusOK, "GET queues/%2F/dead/peek?"+query, "").body; !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want it to have %s", query, got, want)
		}
	}
	if d := s.get("dead"); d.Redelivered || d.MessageCount != 2 {
		t.Errorf("after the peeks, the first is %+v", d)
	}
}

func TestPeekAndReplayRefuse(t *testing.T) {
	s := openShop(t, warren.Options{})
	s.reject("order.new", "one")
	_, err := s.QueueDeclare("private", false, false, true, false, nil)
	s.must(err)
	s.must(s.ExchangeDeclare("inner", "fanout", false, false, true, false, nil))
	for _, query := range []string{"offset=-1", "count=0", "count=1001", "truncate=x", "encoding=hex", "reason=boredom"} {
		s.expect(http.StatusBadRequest, "GET queues/%2F/dead/peek?"+query, "")
	}
	for _, body := range []string{
		`{"dryrun":true}`, `{"count":0}`, `{"rate":-1}`, `{"reason":"boredom"}`, `{"origin":""}`, `{"routing_key":"k"}`, `{"exchange":"inner"}`, `{"count":[]}`,
	} {
		s.expect(http.StatusBadRequest, "POST queues/%2F/dead/replay", body)
	}
	s.expect(http.StatusBadRequest, "POST queues/%2F/dead/replay?dry_run=true", "")
	s.expect(http.StatusNotFound, "POST queues/%2F/dead/replay", `{"exchange":"absent"}`)
	for queue, status := range map[string]int{"private": http.StatusBadRequest, "absent": http.StatusNotFound} {
		s.expect(status, "GET queues/%2F/"+queue+"/peek", "")
		s.expect(status, "POST queues/%2F/"+queue+"/replay", "")
	}

	writer, reader := s.as("writer", ".*", "^orders$"), s.as("reader", "^shop$", ".*")
	writer.expect(http.StatusUnauthorized, "GET queues/%2F/dead/peek", "")
	writer.expect(http.StatusUnauthorized, "POST queues/%2F/dead/replay", "")
	reader.expect(http.StatusOK, "GET queues/%2F/dead/peek", "")
	reader.expect(http.StatusUnauthorized, "POST queues/%2F/dead/replay", "")
	s.expect(http.StatusCreated, "PUT topic-permissions/%2F/reader", `{"exchange":"shop","write":"^mine","read":""}`)
	reader.replays(`{"exchange":"shop"}`, `0,"left":{"forbidden":1}`)
	reader.replays(`{"exchange":"shop","routing_key":"mine"}`, `1,"left":{},"targets":{"audit":1}`)
}

func TestReplayGoesToTheOriginAloneOrThroughAnExchange(t *testing.T) {
	s := openShop(t, warren.Options{})
	forged := amqp.Table{"x-death": []any{amqp.Table{"queue": "audit", "reason": "rejected"}}}
	s.must(s.Publish("", "dead", false, false, amqp.Publishing{Headers: forged}))
	s.reject("order.new", "one", "two", "three")

	s.replays(`{"dry_run":true}`, `3,"left":{"not_dead":1},"targets":{"orders":3}`)
	s.replays(`{"reason":"expired"}`, `0,"left":{"not_dead":1,"unmatched":3}`)
	s.replays(`{"count":1,"origin":"orders"}`, `1,"left":{"not_dead":1},"targets":{"orders":1}`)
	d := s.get("orders")
	if got := fmt.Sprintf("%s %s %s %t %q %d", d.Body, d.Exchange, d.RoutingKey, d.Redelivered, d.Expiration, s.length("audit")); got != `one shop order.new false "" 3` {
		t.Errorf("got %s", got)
	}
	s.must(d.Reject(false))
	s.await("dead", 4)

	_, err := s.QueueDeclare("scratch", false, false, false, false, nil)
	s.must(err)
	s.replays(`{"exchange":"amq.default","routing_key":"scratch"}`, `0,"left":{"not_dead":1,"not_durable":3}`)
	s.replays(`{"exchange":"","routing_key":"scratch","allow_transient":true,"count":2}`, `2,"left":{"not_dead":1},"targets":{"scratch":2}`)
	s.replays(`{"exchange":"amq.direct"}`, `0,"left":{"not_dead":1,"unroutable":1}`)
	s.replays(`{"exchange":"shop"}`, `1,"left":{"not_dead":1},"targets":{"audit":1,"orders":1}`)
	if death := s.get("orders").Headers["x-death"].([]any)[0].(amqp.Table); death["count"] != int64(2) || death["replayed"] != true {
		t.Errorf("its history is %v", death)
	}
}

// replaySlowly returns once a replay that would take minutes has moved something.
func (s shop) replaySlowly() io.Closer {
	response, err := http.Post(s.url+"queues/%2F/dead/replay", "", strings.NewReader(`{"rate":1}`))
	s.must(err)
	var progress struct{ Moved int }
	for lines := json.NewDecoder(response.Body); progress.Moved == 0; {
		s.must(lines.Decode(&progress))
	}
	return response.Body
}

func TestReplayStopsWithItsClientAndWithTheBroker(t *testing.T) {
	const count = 200
	logs, options := make(lineWriter, 100), warren.Options{DataDir: t.TempDir()}
	logged := options
	logged.Logger = slog.New(slog.NewTextHandler(logs, nil))
	s := openShop(t, logged)
	s.reject("order.new", make([]string, count)...)

	s.must(s.replaySlowly().Close())
	for line := ""; !strings.Contains(line, "complete=false"); {
		line = <-logs
	}
	defer s.replaySlowly().Close()
	s.must(s.warren.Close())

	s = openShop(t, options)
	if dead, orders := s.length("dead"), s.length("orders"); dead+orders != count || dead == 0 || orders < 2 {
		t.Errorf("%d are dead and %d are back", dead, orders)
	}
}

type lineWriter chan string

func (w lineWriter) Write(line []byte) (int, error) {
	w <- string(line)
	return len(line), nil
}

func TestReplaysOfUnstatedLengthHoldUpNobody(t *testing.T) {
	s := openShop(t, warren.Options{})
	s.reject("order.new", make([]string, 500)...)
	for range 5 { // more than may have large bodies at once
		response, err := http.Post(s.url+"queues/%2F/dead/replay", "", io.MultiReader(strings.NewReader(`{"rate":1}`)))
		s.must(err)
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			t.Fatalf("got %s", response.Status)
		}
	}
}
