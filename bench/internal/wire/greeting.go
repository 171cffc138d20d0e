package wire

import (
	"context"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
)

// ServerProperties returns what the broker says of itself before any login.
func (d Dialer) ServerProperties(ctx context.Context) (frame.Table, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &Conn{socket: s, timeout: d.Timeout, lastBeat: time.Now()}
	defer c.Close()
	c.Write([]byte(frame.ProtocolHeader))
	start, err := await[*frame.ConnectionStart](ctx, c)
	if err != nil {
		return nil, err
	}
	return slices.Clone(start.ServerProperties), nil
}
