package netpoll

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	bufferSize = 128 << 10
	// readSize leaves room in a buffer for what encryption adds.
	readSize = bufferSize - 2<<10
)

type buffer = [bufferSize]byte

// buffers are borrowed only while bytes are moving, so an idle connection holds none.
type buffers struct{ pool sync.Pool }

func (b *buffers) get() *buffer {
	if buf, ok := b.pool.Get().(*buffer); ok {
		return buf
	}
	return new(buffer)
}

func (b *buffers) put(buf *buffer) { b.pool.Put(buf) }

// relay moves one connection's bytes. Each direction ends by itself, so a half-close gets through.
type relay struct {
	client  *tls.Conn
	wire    *wire
	core    *net.UnixConn
	buffers *buffers
	ended   context.Context // is done once its descriptors are closed
	// starved says that all that has been read from the client has been passed on.
	starved atomic.Bool
}

func (r *relay) run(cutOff context.Context) {
	hangUp := func() { _, _ = r.wire.Close(), r.core.Close() }
	defer hangUp()
	defer context.AfterFunc(cutOff, hangUp)()
	var inward sync.WaitGroup
	inward.Go(r.inward)
	r.outward()
	inward.Wait()
}

func (r *relay) inward() {
	r.wire.fed = true
	if r.decrypt(nil) == nil { // what came in with the end of the handshake
		r.pump(r.wire, r.decrypt, &r.starved)
	}
	_ = r.core.CloseWrite()
	// Closing with unread input would reset the connection, and the client might lose the last output.
	_, _ = io.Copy(io.Discard, r.wire.TCPConn)
}

func (r *relay) outward() {
	r.pump(r.core, r.encrypt, new(atomic.Bool))
	// If it is the client that has gone, the core's writes must fail, even one that waits for room.
	_ = r.core.CloseRead()
	_, _ = io.Copy(io.Discard, r.core)
	_, _ = r.client.CloseWrite(), r.wire.CloseWrite()
}

func (r *relay) decrypt(records []byte) error {
	r.wire.input = records
	plain := r.buffers.get()
	defer r.buffers.put(plain)
	for {
		n, err := io.ReadFull(r.client, plain[:])
		if n > 0 {
			if _, err := r.core.Write(plain[:n]); err != nil {
				return err
			}
		}
		if errors.Is(err, errDrained) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (r *relay) encrypt(plain []byte) error {
	records := r.buffers.get()
	defer r.buffers.put(records)
	r.wire.gather(records[:])
	_, err := r.client.Write(plain)
	return cmp.Or(err, r.wire.flush())
}

// pump passes on what it reads until either end fails. The core hears only that the stream has ended.
func (r *relay) pump(from syscall.Conn, to func([]byte) error, starved *atomic.Bool) {
	raw, err := from.SyscallConn()
	if err != nil {
		return
	}
	var buf *buffer
	var n int
	read := func(fd uintptr) (done bool) {
		starved.Store(false)
		buf = r.buffers.get()
		var err error
		if n, err = unix.Read(int(fd), buf[:readSize]); !errors.Is(err, unix.EAGAIN) {
			return true
		}
		r.buffers.put(buf)
		buf = nil
		starved.Store(true)
		return false
	}
	for err == nil && raw.Read(read) == nil && n > 0 {
		err = to(buf[:n])
		r.buffers.put(buf)
	}
}
