package bench_test

import (
	"bufio"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/frame"
)

// fault is given each method in either direction, as whole frames and with any content.
// It returns what to pass on. Calls do not overlap.
type fault func(id frame.MethodID, frames []byte) []byte

// nth applies change to the nth method of a kind, counted from 1.
func nth(n int, kind frame.MethodID, change func([]byte) []byte) fault {
	return func(id frame.MethodID, frames []byte) []byte {
		if id == kind {
			if n--; n == 0 {
				return change(frames)
			}
		}
		return frames
	}
}

// faulty returns a broker that is a real one behind a proxy with a fault.
func faulty(t *testing.T, f fault) bench.Broker {
	t.Helper()
	u := must(url.Parse(brokerURL(t)))
	broker, listener := u.Host, must(net.Listen("tcp", "127.0.0.1:0"))
	var running sync.WaitGroup
	var mu sync.Mutex
	locked := func(id frame.MethodID, frames []byte) []byte {
		mu.Lock()
		defer mu.Unlock()
		return f(id, frames)
	}
	t.Cleanup(func() { _ = listener.Close(); running.Wait() })
	running.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			server := must(net.Dial("tcp", broker))
			running.Go(func() { relay(client, server, locked) })
			running.Go(func() {
				_, _ = io.CopyN(server, client, int64(len(frame.ProtocolHeader)))
				relay(server, client, locked)
			})
		}
	})
	u.Host = listener.Addr().String()
	return must(bench.ParseURL(u.String()))
}

// relay passes on frames until either side closes. Each body must fill one frame.
func relay(to, from net.Conn, f fault) {
	defer func() { _ = to.Close() }()
	r := bufio.NewReader(from)
	var id frame.MethodID
	for frames, left := []byte(nil), 1; ; left-- {
		if left == 0 {
			_, _ = to.Write(f(id, frames))
			id, frames, left = 0, nil, 1
		}
		prefix, err := r.Peek(frame.PrefixSize)
		if err != nil {
			return
		}
		next := make([]byte, frame.Size(prefix))
		if _, err := io.ReadFull(r, next); err != nil {
			return
		}
		if frames = append(frames, next...); frame.Type(next[0]) == frame.TypeMethod {
			id = frame.PeekID(next[frame.PrefixSize:])
			if id == frame.IDBasicPublish || id == frame.IDBasicDeliver || id == frame.IDBasicGetOk {
				left += 2
			}
		}
	}
}
