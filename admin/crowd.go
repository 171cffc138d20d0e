package admin

import (
	"container/list"
	"context"
	"crypto/tls"
	"log/slog"
	"net"
	"net/http"
	"sync"
)

// crowd bounds the connections of all HTTP ports. A new one takes the place of the one that has
// gone longest without a logged-in request, so silent peers and guessers keep nobody out.
type crowd struct {
	limit int
	log   *slog.Logger

	mu   sync.Mutex
	idle list.List // of net.Conn, oldest first
	// places has each connection's in idle, or nil while it serves a user.
	places map[net.Conn]*list.Element
}

type connKey struct{}

// enter is a server's ConnContext.
func (c *crowd) enter(ctx context.Context, conn net.Conn) context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.places[conn] = c.idle.PushBack(conn); c.limit > 0 && len(c.places) > c.limit {
		oldest := c.idle.Remove(c.idle.Front()).(net.Conn)
		delete(c.places, oldest)
		c.log.Warn("dropping the idlest of too many HTTP connections", "peer", oldest.RemoteAddr(), "most", c.limit)
		if secure, ok := oldest.(*tls.Conn); ok { // its own Close may wait for the peer
			oldest = secure.NetConn()
		}
		_ = oldest.Close()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

// follow is a server's ConnState.
func (c *crowd) follow(conn net.Conn, state http.ConnState) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch place, present := c.places[conn]; {
	case state == http.StateClosed || state == http.StateHijacked:
		if delete(c.places, conn); place != nil {
			c.idle.Remove(place)
		}
	case state == http.StateIdle && present && place == nil:
		c.places[conn] = c.idle.PushBack(conn)
	}
}

// keep spares a request's connection until it has been answered.
func (c *crowd) keep(ctx context.Context) {
	conn, _ := ctx.Value(connKey{}).(net.Conn)
	c.mu.Lock()
	defer c.mu.Unlock()
	if place := c.places[conn]; place != nil {
		c.idle.Remove(place)
		c.places[conn] = nil
	}
}
