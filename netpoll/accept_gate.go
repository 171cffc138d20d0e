package netpoll

import (
	"context"
	"log/slog"
	"sync/atomic"
)

// Gate bounds the descriptors of connections, from their accept to their very end, so that the store
// never runs out. It takes a burst to fill it: sessions refuse connections well before, and with a reason.
type Gate struct {
	Limit int
	Log   *slog.Logger
	open  atomic.Int64
}

// Files returns the descriptors that a connection takes. With TLS it has a pair of sockets too.
func Files(secure bool) int {
	if secure {
		return 3
	}
	return 1
}

// Guard returns an adopt that closes the connections for which there is no room.
func (g *Gate) Guard(adopt func(Conn)) func(Conn) {
	return func(conn Conn) {
		files := int64(Files(conn.TLS != nil))
		leave := func() { g.open.Add(-files) }
		if conn.relay != nil { // it outlives the core's end
			context.AfterFunc(conn.relay.ended, leave)
		} else {
			conn.closed = leave
		}
		if g.open.Add(files) <= int64(g.Limit) {
			adopt(conn)
			return
		}
		g.Log.Warn("dropping a connection: too many for the limit on open files", "peer", conn.Peer, "most", g.Limit)
		conn.abort()
	}
}

// abort is close with no lingering.
func (c Conn) abort() {
	if c.close(); c.relay != nil {
		_ = c.relay.wire.Close()
	}
}
