package ctl

import (
	"runtime"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

// bury has messages with these bodies expire in a queue that then goes, and waits for them in dead.
func (o operator) bury(ch *amqp.Channel, queue string, bodies ...string) {
	length := func() int {
		q, err := ch.QueueDeclarePassive("dead", true, false, false, false, nil)
		succeed(o.t, err)
		return q.Messages
	}
	want := length() + len(bodies)
	_, err := ch.QueueDeclare(queue, true, false, false, false, amqp.Table{"x-message-ttl": 0, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "dead"})
	succeed(o.t, err)
	for _, body := range bodies {
		succeed(o.t, ch.Publish("", queue, false, false, amqp.Publishing{Body: []byte(body)}))
	}
	for succeed(o.t, ch.TxCommit()); length() < want; {
		runtime.Gosched()
	}
	_, err = ch.QueueDelete(queue, false, false, false)
	succeed(o.t, err)
}

func TestPeek(t *testing.T) {
	o := newOperator(t)
	ch := o.fill("dead", 1)
	o.bury(ch, "jobs", "hello", strings.Repeat("x", 100))
	o.bury(ch, "\x1b[2J", "\x1b]0;title\a\u009b", "\xff\n")

	const heading = "POSITION KEY DIED-IN REASON TIMES FIRST-DIED BYTES BODY "
	o.sees("peek dead --count 2", heading+"0 dead - - - - 0 - 1 dead jobs expired 1 2…T… 5 hello 2 of 5 ready messages. For more: --offset 2")
	o.sees("peek dead --origin jobs --offset 2 --truncate 3", heading+"2 dead jobs expired 1 … 100 xxx… 1 of 5 ready messages.")
	o.sees("peek dead --reason rejected", "0 of 5 ready messages.")
	out := o.sees("peek dead --offset 3", heading+`3 dead "\x1b[2J" expired … "\x1b]0;title\a\u009b" 4 … "\xff\n" 2 of 5 ready messages.`)
	out += o.sees("peek dead --offset 3 --json", `{ "message_count": 5, "next_offset": null, … "x-death": … "payload": "\u001b]0;title\u0007\u009b", …}`)
	if strings.ContainsAny(out, "\x1b\a\u009b") {
		t.Errorf("control characters got through: %q", out)
	}
	o.fails("peek absent", `queue "absent" in vhost "/": not found`)
	o.fails("peek dead --count 5000", "count must be a whole number from 1 to 1000")
}

func TestReplay(t *testing.T) {
	o := newOperator(t)
	ch := o.fill("dead", 1)
	o.bury(ch, "jobs", "1", "2", "3")
	o.bury(ch, "gone", "4")
	o.fill("jobs", 0)

	o.sees("replay dead --dry-run", "Would move 3 of 5 messages. 3 to jobs Would leave in place: 1 not dead letters 1 no queue to go to")
	o.sees("replay dead --count 1 --rate 100 --json",
		`{ "done": true, "dry_run": false, "total": 5, "examined": 2, "moved": 1, "left": { "not_dead": 1 }, "targets": { "jobs": 1 } }`)
	o.sees("replay dead --origin jobs", "Moved 2 of 4 messages. 2 to jobs Left in place: 1 not dead letters 1 another reason or origin")
	if out, err := o.run("replay dead"); err == nil || err.Error() != "1 could not be moved" || !strings.HasPrefix(out, "Moved 0 of 2") {
		t.Errorf("it printed %q and failed with %v", out, err)
	}
	o.sees("replay dead --exchange amq.default --routing-key jobs", "Moved 1 of 2 messages. 1 to jobs …")
	o.sees("queues", "… / dead classic 1 … / jobs classic 4 …")
	o.fails("replay dead --exchange absent", "no exchange 'absent'")
	o.fails("replay dead --count 0", "must be at least 1")
	o.fails(`replay dead --origin ""`, "cannot be empty")
}
