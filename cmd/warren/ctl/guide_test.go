package ctl

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// TestGuide runs the guide's commands, and compares what they print with what it shows.
func TestGuide(t *testing.T) {
	t.Parallel()
	guide, err := os.ReadFile("../../../docs/ttl-and-dead-letters.md")
	succeed(t, err)
	start := time.Date(2030, time.January, 1, 9, 0, 0, 0, time.UTC)
	clock := warren.NewManualClock(start)
	b := warren.StartTest(t, warren.Options{HTTP: "127.0.0.1:0", Clock: clock})
	conn, err := amqp.Dial(b.URL())
	succeed(t, err)
	ch, err := conn.Channel()
	succeed(t, err)
	for q, args := range map[string]amqp.Table{
		"orders.dead": nil,
		"orders":      {"x-message-ttl": 60_000, "x-dead-letter-exchange": "", "x-dead-letter-routing-key": "orders.dead"},
	} {
		_, err := ch.QueueDeclare(q, true, false, false, false, args)
		succeed(t, err)
	}
	for n := 7; n <= 9; n++ {
		succeed(t, ch.Publish("", "orders", false, false, amqp.Publishing{Body: fmt.Append(nil, "order ", n)}))
	}
	clock.Advance(time.Minute)

	died := start.Add(time.Minute)
	inThisZone := strings.NewReplacer(died.Format(time.RFC3339), died.Local().Format(time.RFC3339))
	commands := regexp.MustCompile("(?m)^\\$ (.*)\n([^$`]*)").FindAllStringSubmatch(string(guide), -1)
	if len(commands) == 0 {
		t.Fatal("the guide has no commands")
	}
	for _, command := range commands {
		operator{t: t, url: b.HTTPURL()}.sees(strings.TrimPrefix(command[1], "warren "), inThisZone.Replace(command[2]))
	}
}
