package main

import (
	"math/rand/v2"
	"strconv"
	"sync"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

// In the kill loop every message takes one road, so that a kill finds some at each step: it expires
// in "delay", is rejected from "work", and is pushed out of "short" into "end".
func declareRoad(t *testing.T, ch *amqp.Channel) {
	t.Helper()
	to := func(next string, args amqp.Table) amqp.Table {
		args["x-dead-letter-exchange"], args["x-dead-letter-routing-key"] = "", next
		return args
	}
	declare(t, ch, "end", nil)
	declare(t, ch, "short", to("end", amqp.Table{"x-max-length": 0}))
	declare(t, ch, "work", to("short", amqp.Table{
		"x-queue-type": "quorum", "x-dead-letter-strategy": "at-least-once", "x-overflow": "reject-publish",
	}))
	declare(t, ch, "delay", to("work", amqp.Table{"x-message-ttl": 5}))
}

// rejectWork rejects all that comes to "work", until the connection ends.
func rejectWork(t *testing.T, conn *amqp.Connection, clients *sync.WaitGroup) {
	t.Helper()
	ch := openChannel(t, conn)
	succeed(t, ch.Qos(100, 0, false))
	deliveries, err := ch.Consume("work", "", false, false, false, false, nil)
	succeed(t, err)
	clients.Go(func() {
		for d := range deliveries {
			_ = d.Reject(false) // fails once the broker is killed
		}
	})
}

// publishAndKill publishes without a pause, and calls kill on the nth confirm.
// It returns the ids of all the messages that were confirmed.
func publishAndKill(t *testing.T, conn *amqp.Connection, prefix string, n int, kill func() error) (confirmed []string) {
	t.Helper()
	const window = 200
	ch := openChannel(t, conn)
	succeed(t, ch.Confirm(false))
	id := func(tag uint64) string { return prefix + strconv.FormatUint(tag, 10) }
	open := make(chan *amqp.DeferredConfirmation, window)
	go func() {
		defer close(open)
		for m := (amqp.Publishing{DeliveryMode: amqp.Persistent, Body: make([]byte, 1<<10)}); ; {
			m.MessageId = id(ch.GetNextPublishSeqNo())
			confirm, err := ch.PublishWithDeferredConfirm("", "delay", false, false, m)
			if err != nil {
				return
			}
			open <- confirm
		}
	}()
	for confirm := range open {
		if !confirm.Wait() {
			continue
		}
		if confirmed = append(confirmed, id(confirm.DeliveryTag)); len(confirmed) == n {
			succeed(t, kill())
		}
	}
	if len(confirmed) < n {
		t.Fatalf("the broker went after %d confirms, before it was killed", len(confirmed))
	}
	return confirmed
}

func (b binary) losesNothingToSIGKILL(t *testing.T) {
	const kills = 12
	var clients sync.WaitGroup
	flags := []string{"--data", t.TempDir(), "--memory", "2MiB", "--log-level", "warn", "--pin", "off"}
	owed := make(map[string]bool)
	for round := range kills {
		cmd, conn := b.connect(t, append(flags, "--shards", strconv.Itoa(1+round%4))...)
		if round == 0 {
			declareRoad(t, openChannel(t, conn))
		}
		rejectWork(t, conn, &clients)
		for _, id := range publishAndKill(t, conn, strconv.Itoa(round)+"/", 1+rand.IntN(2000), cmd.Process.Kill) {
			owed[id] = true
		}
		_ = cmd.Wait() // it was killed
		clients.Wait()
	}

	_, conn := b.connect(t, flags...)
	defer clients.Wait()
	defer conn.Close()
	rejectWork(t, conn, &clients)
	deliveries, err := openChannel(t, conn).Consume("end", "", true, false, false, false, nil)
	succeed(t, err)
	confirmed := len(owed)
	for d := range deliveries { // ends when the broker's time is up
		if delete(owed, d.MessageId); len(owed) == 0 {
			return
		}
	}
	t.Errorf("%d of %d confirmed messages were lost", len(owed), confirmed)
}
