package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

func TestConnectionsAreFoundByTheirClientsNames(t *testing.T) {
	b := start(t, warren.Options{})
	for _, name := range []string{"Billing worker", "mailer"} {
		conn, err := amqp.DialConfig(b.amqp, amqp.Config{Properties: amqp.Table{"connection_name": name}})
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
	}
	for search, want := range map[string]int{"billing": 1, "^mail&use_regex=true": 1, "127.0.0.1": 2, "^$&use_regex=true": 0} {
		if got := b.expect(http.StatusOK, "GET connections?page=1&name="+search, "").body; !strings.HasPrefix(got, fmt.Sprintf(`{"filtered_count":%d,`, want)) {
			t.Errorf("%s: got %.40s, want %d", search, got, want)
		}
	}
}
