package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"time"

	"github.com/warrenmq/warren/frame"
)

// Dialer opens connections to one broker.
type Dialer struct {
	Address Address
	// TLS configures a secure Address, and may be nil.
	TLS *tls.Config
	// Timeout bounds connecting, and each wait for an answer.
	Timeout time.Duration
}

// Dial connects, logs in and opens Channel.
func (d Dialer) Dial(ctx context.Context) (*Conn, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	c := &Conn{User: d.Address.user, socket: s, timeout: d.Timeout, lastBeat: time.Now()}
	if err := c.handshake(ctx, d.Address); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Conn) handshake(ctx context.Context, a Address) error {
	c.Write([]byte(frame.ProtocolHeader))
	if _, err := await[*frame.ConnectionStart](ctx, c); err != nil {
		return err
	}
	tune, err := Call[*frame.ConnectionTune](ctx, c, &frame.ConnectionStartOk{
		ClientProperties: clientProperties(),
		Mechanism:        "PLAIN",
		Response:         []byte("\x00" + a.user + "\x00" + a.password),
		Locale:           "en_US",
	})
	if err != nil {
		return err
	}
	c.FrameMax = int(min(max(cmp.Or(tune.FrameMax, MaxFrameSize), frame.MinSize), MaxFrameSize))
	c.heartbeat = time.Duration(tune.Heartbeat) * time.Second
	c.Send(&frame.ConnectionTuneOk{ChannelMax: tune.ChannelMax, FrameMax: uint32(c.FrameMax), Heartbeat: tune.Heartbeat})
	if _, err := Call[*frame.ConnectionOpenOk](ctx, c, &frame.ConnectionOpen{Vhost: a.vhost}); err != nil {
		return err
	}
	_, err = Call[*frame.ChannelOpenOk](ctx, c, &frame.ChannelOpen{})
	return err
}

func clientProperties() frame.Table {
	var capabilities frame.Table
	for _, name := range []string{"authentication_failure_close", "basic.nack", "connection.blocked", "consumer_cancel_notify"} {
		capabilities = capabilities.With(name, frame.Bool(true))
	}
	return frame.Table{}.WithString("product", "warren bench").With("capabilities", capabilities.Value())
}
