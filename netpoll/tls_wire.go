package netpoll

import (
	"net"
	"os"
	"sync"
)

// errDrained is a timeout because that is the one failure after which crypto/tls can read on.
var errDrained = os.ErrDeadlineExceeded

// wire is the connection under crypto/tls, which by itself makes a system call for every record
// of 16 KiB. Through a wire, a relay reads and writes many at once.
type wire struct {
	*net.TCPConn

	// Once fed, Read returns only what the relay has put in input, and never waits.
	fed   bool
	input []byte

	mu     sync.Mutex // the reading side writes too: alerts and key updates
	output []byte     // not nil while records are being gathered
}

func (w *wire) Read(b []byte) (int, error) {
	if !w.fed {
		return w.TCPConn.Read(b)
	}
	if len(w.input) == 0 {
		w.input = nil // an idle connection must not keep the buffer alive
		return 0, errDrained
	}
	n := copy(b, w.input)
	w.input = w.input[n:]
	return n, nil
}

func (w *wire) Write(b []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.output == nil {
		return w.TCPConn.Write(b)
	}
	w.output = append(w.output, b...)
	return len(b), nil
}

// gather makes Write collect records in space until flush.
func (w *wire) gather(space []byte) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.output = space[:0]
}

func (w *wire) flush() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	_, err := w.TCPConn.Write(w.output)
	w.output = nil
	return err
}
