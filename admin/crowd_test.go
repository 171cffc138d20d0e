package admin

import (
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
)

type closeRecorder struct {
	net.Conn
	closed bool
}

func (*closeRecorder) RemoteAddr() net.Addr { return &net.TCPAddr{} }

func (c *closeRecorder) Close() error {
	c.closed = true
	return nil
}

func TestIdlestConnectionMakesWay(t *testing.T) {
	s := coreless(t, Config{MaxConnections: 2})
	var busy, silent, third, fourth, fifth closeRecorder
	s.status(asGuest(http.MethodGet, "/api/whoami", nil).WithContext(s.http.ConnContext(t.Context(), &busy)))
	s.http.ConnContext(t.Context(), &silent)
	s.http.ConnContext(t.Context(), &third)
	if busy.closed || !silent.closed || third.closed {
		t.Fatalf("closed: busy %t, silent %t, new %t", busy.closed, silent.closed, third.closed)
	}
	s.http.ConnState(&busy, http.StateIdle)
	s.http.ConnState(&third, http.StateClosed)
	if s.http.ConnContext(t.Context(), &fourth); busy.closed {
		t.Fatal("a place was not given back")
	}
	if s.http.ConnContext(t.Context(), &fifth); !busy.closed {
		t.Error("a connection is spared after its answer")
	}
}

func TestGuessesAreSlowed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, start := coreless(t, Config{}), time.Now()
		for i := range 15 {
			r := httptest.NewRequest(http.MethodGet, "/api/whoami", nil)
			if r.SetBasicAuth("monitoring", strconv.Itoa(i)); s.status(r) != http.StatusUnauthorized {
				t.Fatal("a guess got in")
			}
		}
		if waited := time.Since(start); waited != 5*time.Second {
			t.Errorf("the guesses waited for %v of fake time", waited)
		}
	})
}

func TestLargeBodiesTakeTurns(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := coreless(t, Config{})
		body, sender := io.Pipe()
		post := func() int { return s.status(asGuest(http.MethodPost, "/api/definitions", body)) }
		for range maxLargeBodies {
			go post()
		}
		synctest.Wait()
		if status := post(); status != http.StatusServiceUnavailable {
			t.Errorf("one too many got %d", status)
		}
		_ = sender.CloseWithError(io.ErrUnexpectedEOF)
		if status := post(); status != http.StatusBadRequest {
			t.Errorf("the next in turn got %d", status)
		}
	})
}
