//go:build ui

package ui

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

func TestALongListByKeyboard(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	queues := make([]object, 10_000)
	for i := range queues {
		queues[i] = object{"name": fmt.Sprintf("q%04d", i), "durable": true}
	}
	b.call("POST definitions/%2F", object{"queues": queues})
	b.publish("q7771", "a", "b")
	b.publish("q7772", "a")

	w := b.visit("policies")
	w.find("User")
	w.press("guest\tguest" + kb.Enter)
	w.sees("h1", "Policies")
	w.pressSlash()
	w.sees("main", "q0000", "1–50 of 10,000")
	w.click("Next")
	w.sees("main", "q0050", "51–100 of 10,000")
	w.pressSlash()
	w.press("Q777")
	w.sees("main", "1–10 of 10")

	w.press("\t\t")
	w.focusIsOn("Ready")
	w.press(kb.Enter)
	w.sees("tbody tr", "q7771")
	w.press("\t\t\t\t\t\t")
	w.focusIsOn("q7772")
	b.publish("q7772", "b", "c")
	w.sees("tbody tr", "q7772 3")
	w.focusIsOn("q7772") // although its row has moved
	w.press(kb.Enter)
	w.sees("h1", "q7772")

	w.until("history.back(), true")
	w.sees("main", "1–10 of 10")
	w.do(chromedp.Reload())
	w.sees("tbody tr", "q7772")
}

func TestSettingsInPlainWords(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue("orders", amqp.Table{"x-message-ttl": 90_000, "x-dead-letter-exchange": "retry", "x-dead-letter-routing-key": "x"})
	b.queue(odd, amqp.Table{"x-queue-type": "quorum", "x-max-length-bytes": 1 << 20, "x-overflow": "reject-publish"})
	w := b.open("queues")
	w.sees("main", "messages expire after 1 min 30 s", "dead letters go to exchange retry with key x",
		odd, "quorum", "holds at most 1 MiB", "refuses messages when full")

	w.click("Policies")
	w.click("Add policy")
	w.fill("Name", odd)
	w.fill("Pattern", "^orders$")
	w.fill("Definition", `{"message-ttl": "soon"}`)
	w.mayFail = true
	w.click("Save")
	w.sees("dialog", "is not a valid message TTL")
	w.fill("Definition", `{"message-ttl": 30000}`)
	w.sees("dialog", "messages expire after 30 s")
	w.looksRight("policy-dialog")
	w.click("Save")
	w.dialogCloses()
	w.sees(card("Policies"), odd, "^orders$", "messages expire after 30 s")
	w.looksRight("policies")

	w.click("Queues")
	w.sees("main", "messages expire after 30 s", "policy "+odd) // the lower of the two
	w.looksRight("queues")

	w.click("Policies")
	w.click("Delete " + odd)
	w.click("Delete")
	w.sees(card("Policies"), "There are none")
}

func TestDeadLetterPath(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.exchange("retry", "topic", nil)
	b.queue("orders", amqp.Table{"x-dead-letter-exchange": "retry"})
	b.bind("amq.direct", "order.new", "orders")
	b.queue("wait", amqp.Table{"x-message-ttl": 5000, "x-dead-letter-exchange": "amq.direct"})
	b.queue(odd, deadLetters("gone", "k"))
	b.queue("unreached", nil)
	b.bind("retry", "order.*", "wait")
	b.bind("retry", "*.new", odd)
	b.bind("retry", "invoice.*", "unreached")
	_, err := b.channel.Consume("orders", odd, false, false, false, false, nil)
	b.must(err)

	w := b.open(queuePage("orders"))
	path := card("Dead-letter path")
	w.sees(".path", "This queue orders Exchange, topic retry key order.new", "wait messages expire after 5 s", "Cycle, back to orders", "Lost: no such exchange gone")
	w.sees(path, "Dead letters of "+odd+" are lost: exchange gone does not exist", "only if a consumer rejected it")
	w.doesNotSee(path, "unreached")
	w.sees(card("Consumers"), odd)
	w.sees(card("Bindings"), "amq.direct order.new")
	w.looksRight("queue")

	w.fill("For routing key", "other")
	w.sees(path, "no binding matches", "exchange retry routes the key other nowhere")
	w.fill("For routing key", "invoice.new")
	w.click(odd)
	w.sees("h1", odd)
	w.sees(path, "gone does not exist")
}
