package bench

import (
	"context"
	"strings"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
)

// Product asks the broker for its name and version, such as "RabbitMQ 4.2.5".
func (b Broker) Product(ctx context.Context, timeout time.Duration) (string, error) {
	properties, err := wire.Dialer{Address: b.address, Timeout: timeout}.ServerProperties(ctx)
	text := func(name string) string { return string(properties.Get(name).Data) }
	// For the sake of clients, Warren gives RabbitMQ as its product.
	if strings.HasPrefix(text("platform"), "Warren ") {
		return text("platform"), nil
	}
	return strings.TrimSpace(text("product") + " " + text("version")), err
}
