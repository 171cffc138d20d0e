package bench

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// never is later than any time in a run.
const never = time.Duration(math.MaxInt64)

// publisher sends one source's messages as its windows and its schedule allow.
type publisher struct {
	conn   *wire.Conn
	tally  *tally
	source *source
	script *script

	window, confirmWindow uint64  // 0 if there is none
	first, gap            float64 // at a fixed rate, message n is due at first+n*gap nanoseconds
	deadline              time.Duration
	quota                 uint64

	sent      uint64
	confirmed seqSet
}

func newPublisher(ctx context.Context, c *wire.Conn, ph *phase, from *source, t *tally) (*publisher, error) {
	w := ph.w
	p := &publisher{conn: c, tally: t, source: from, confirmWindow: uint64(w.Confirms), deadline: never, quota: maxSequence}
	if ph.consume {
		p.window = uint64(w.Window)
	}
	if w.Rate > 0 {
		// Publishers take turns, so that together they send evenly.
		turn := float64(time.Second) / float64(w.Rate)
		p.first, p.gap = turn*float64(from.index), turn*float64(w.Publishers)
	}
	if w.Duration > 0 {
		p.deadline = w.Duration
	}
	if w.Messages > 0 {
		p.quota = uint64((w.Messages + w.Publishers - 1 - from.index) / w.Publishers)
	}
	p.script = newScript(ph.topology, from, c.FrameMax, int(max(p.room(), 1)))
	if w.Confirms == 0 {
		return p, nil
	}
	_, err := wire.Call[*frame.ConfirmSelectOk](ctx, c, &frame.ConfirmSelect{})
	return p, err
}

// room returns how many messages the quota and the windows allow now.
func (p *publisher) room() uint64 {
	limit := p.quota
	if p.window > 0 {
		limit = min(limit, p.source.delivered()+p.window)
	}
	if p.confirmWindow > 0 {
		limit = min(limit, p.confirmed.len()+p.confirmWindow)
	}
	return limit - p.sent
}

func (p *publisher) finished(now time.Duration) bool { return p.sent == p.quota || now >= p.deadline }

func (p *publisher) due() time.Duration { return time.Duration(p.first + float64(p.sent)*p.gap) }

// publish writes at most one batch. It returns when there will be more to write, or never
// if that depends on the broker.
func (p *publisher) publish(now time.Duration) time.Duration {
	room := p.room()
	switch {
	case room == 0 || p.conn.Congested():
		return never
	case now < p.due():
		return p.due()
	}
	n, at := min(room, uint64(p.script.batch)), now
	if p.gap > 0 {
		at = p.due()
		n = min(n, 1+uint64(float64(now-at)/p.gap))
	}
	p.conn.Write(p.script.take(int(n), at, p.gap))
	p.sent += n
	p.tally.published += n
	if n == room {
		return never
	}
	return p.due()
}

func (p *publisher) receive(b []byte, _ time.Duration) (rest []byte, _ error) {
	before := p.confirmed.len()
	for {
		f, size, fault := frame.Next(b, wire.MaxFrameSize)
		if fault != nil {
			return nil, wire.Malformed(fault)
		}
		if size == 0 {
			p.tally.confirmed += p.confirmed.len() - before
			return b, nil
		}
		b = b[size:]
		var err error
		switch methodOf(f) {
		case frame.IDBasicAck:
			err = p.confirm(f.Payload)
		case frame.IDBasicNack:
			err = errors.New("the broker nacked a message")
		default:
			err = p.conn.Notice(f)
		}
		if err != nil {
			return nil, err
		}
	}
}

func (p *publisher) confirm(payload []byte) error {
	ack, ok := frame.ParseAck(payload)
	switch n := ack.Tag - 1; {
	case !ok || n >= p.sent:
		return fmt.Errorf("the broker confirmed message %d of %d", ack.Tag, p.sent)
	case ack.Multiple:
		p.confirmed.addThrough(n)
	case !p.confirmed.add(n):
		return fmt.Errorf("the broker confirmed message %d twice", ack.Tag)
	}
	return nil
}

// methodOf returns the id of the method in f, or 0 if it holds none.
func methodOf(f frame.Frame) frame.MethodID {
	if f.Type != frame.TypeMethod {
		return 0
	}
	return frame.PeekID(f.Payload)
}
