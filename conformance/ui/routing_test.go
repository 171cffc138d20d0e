//go:build ui

package ui

import (
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

func TestExchanges(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.exchange(odd, "x-delayed-message", amqp.Table{"x-delayed-type": "direct"})
	// Arguments that mean nothing to an exchange are only shown.
	b.exchange("plain", "direct", amqp.Table{"x-delayed-type": "fanout", "expires": 5, "message-ttl": amqp.Table{"toString": 1}})
	b.queue("later", nil)
	b.bind(odd, odd, "later")
	w := b.open("exchanges")
	w.sees("main", "(default)", "delays messages, then routes as direct", "x-delayed-type: fanout", "expires: 5", `message-ttl: {"toString":1}`)
	w.looksRight("exchanges")
	w.fill("Search exchanges", "%2Fb%?#&É")
	w.sees("main", "1–1 of 1")
	w.click(odd)
	w.sees(card("Bindings from this exchange"), "later "+odd)

	w.click("Publish")
	w.click("Publish")
	w.sees("dialog", "No queue took the message")
	w.fill("Routing key", odd)
	w.fill("Headers", `{"x-delay": 3600000}`)
	w.click("Publish")
	w.dialogCloses()
	w.sees(card("Behaviour"), "1 waiting")
	w.looksRight("exchange")
}

func TestConnections(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	channel := b.connect(odd)
	b.must(channel.Confirm(false))
	closed := channel.NotifyClose(make(chan *amqp.Error, 1))
	w := b.open("connections")
	w.sees("main", odd, "1–2 of 2")
	w.looksRight("connections")
	w.fill("Search connections", "é兔")
	w.sees("main", odd, "1–1 of 1")
	w.until("found = document.querySelector('tbody a')")
	w.clickFound()
	w.sees(card("Channels"), "1confirms")
	w.sees(card("Client properties"), "connection_name: "+odd)
	w.looksRight("connection")

	w.mayFail = true // a poll may come between the close and the next page
	w.click("Close connection")
	w.click("Close connection")
	w.sees("h1", "Connections")
	w.sees("main", "1–1 of 1")
	if err := <-closed; err == nil || err.Code != amqp.ConnectionForced {
		t.Errorf("closed with %v", err)
	}
}

func TestAddressesThatLeadNowhere(t *testing.T) {
	t.Parallel()
	w := start(t, warren.Options{}).open("nothing/%")
	w.mayFail = true
	w.sees("main", "There is no such page")
	w.goTo(queuePage("gone"))
	w.sees("main", "This does not exist")
	w.goTo("queues/../users")
	w.sees("main", `cannot ask for the name ".."`)
	w.goTo("queues?page=9")
	w.sees("main", "There are no queues")
}
