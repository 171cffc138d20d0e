package netpoll

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"sync"
	"time"
)

// Handshakes says how a TLSListener greets its clients.
type Handshakes struct {
	Config  *tls.Config
	Timeout time.Duration
	// Limit is how many may be under way. A further client waits for the place of
	// one that has had a tenth of its time, and the rest in the kernel's backlog.
	Limit int
	Log   *slog.Logger
}

// TLSListener is a net.Listener whose connections have completed their handshake. Each
// handshake has a goroutine, so a slow client holds up neither a core nor another client.
type TLSListener struct {
	tcp        *net.TCPListener
	handshakes Handshakes
	slots      chan struct{}
	hurry      chan struct{} // a handshake that takes from it gives up its slot
	ready      chan *tls.Conn
	closed     <-chan struct{}
	cancel     context.CancelFunc
	running    sync.WaitGroup
}

// ListenTLS takes over a listener, and starts on its handshakes.
func ListenTLS(tcp *net.TCPListener, handshakes Handshakes) *TLSListener {
	ctx, cancel := context.WithCancel(context.Background())
	l := &TLSListener{
		tcp: tcp, handshakes: handshakes, closed: ctx.Done(), cancel: cancel,
		slots: make(chan struct{}, handshakes.Limit), hurry: make(chan struct{}), ready: make(chan *tls.Conn),
	}
	l.running.Go(func() { keepAccepting(handshakes.Log, func() error { return l.admit(ctx) }) })
	return l
}

func (l *TLSListener) admit(ctx context.Context) error {
	tcp, err := l.tcp.AcceptTCP()
	if err != nil {
		return err
	}
	if l.takeSlot(); ctx.Err() != nil {
		<-l.slots
		return tcp.Close()
	}
	l.running.Go(func() {
		defer func() { <-l.slots }()
		if conn := tls.Server(&wire{TCPConn: tcp}, l.handshakes.Config); l.shakeHands(ctx, conn) {
			select {
			case l.ready <- conn:
				return
			case <-l.closed:
			}
		}
		_ = tcp.Close()
	})
	return nil
}

// takeSlot cannot outlast Close, which frees them all.
func (l *TLSListener) takeSlot() {
	var hurry chan struct{}
	if len(l.slots) == cap(l.slots) {
		hurry = l.hurry
	}
	select {
	case l.slots <- struct{}{}:
	case hurry <- struct{}{}:
		l.slots <- struct{}{}
	}
}

func (l *TLSListener) shakeHands(ctx context.Context, conn *tls.Conn) bool {
	ctx, cancel := context.WithTimeout(ctx, l.handshakes.Timeout)
	defer cancel()
	defer time.AfterFunc(l.handshakes.Timeout/10, func() {
		select {
		case <-l.hurry:
			l.handshakes.Log.Warn("dropping the oldest of too many TLS handshakes", "peer", conn.RemoteAddr())
			cancel()
		case <-ctx.Done():
		}
	}).Stop()
	err := conn.HandshakeContext(ctx)
	switch log := l.handshakes.Log; {
	case err == nil:
		return true
	case errors.Is(err, context.DeadlineExceeded):
		log.Info("TLS handshake timed out", "peer", conn.RemoteAddr())
	case errors.Is(err, io.EOF), errors.Is(err, context.Canceled): // a probe of the port, or Close
	default:
		log.Warn("TLS handshake failed", "peer", conn.RemoteAddr(), "error", err)
	}
	return false
}

// Accept returns a *tls.Conn. Its only error is net.ErrClosed.
func (l *TLSListener) Accept() (net.Conn, error) {
	conn, err := l.accept()
	if err != nil {
		return nil, err
	}
	return conn, nil
}

func (l *TLSListener) accept() (*tls.Conn, error) {
	select {
	case conn := <-l.ready:
		return conn, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

// Addr implements net.Listener.
func (l *TLSListener) Addr() net.Addr { return l.tcp.Addr() }

// Close also ends the handshakes that are under way, and waits for their goroutines.
func (l *TLSListener) Close() error {
	err := l.tcp.Close()
	l.cancel()
	l.running.Wait()
	return err
}
