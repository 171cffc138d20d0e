package netpoll

import (
	"io"
	"log/slog"
	"testing"
)

func TestGateDropsWhatIsOverItsLimit(t *testing.T) {
	var adopted []Conn
	adopt := (&Gate{Limit: 1, Log: slog.New(slog.DiscardHandler)}).Guard(func(c Conn) { adopted = append(adopted, c) })
	arrive := func() io.Reader {
		near, far, err := Pair()
		succeed(t, err)
		t.Cleanup(func() { _ = near.Close() })
		adopt(far)
		return near
	}
	arrive()
	_, err := io.ReadAll(arrive())
	succeed(t, err)
	adopted[0].close()
	if arrive(); len(adopted) != 2 {
		t.Fatalf("%d connections were adopted, want 2", len(adopted))
	}
	adopted[1].close()
}
