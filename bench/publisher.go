package bench

import (
	"context"
	"math"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// never is later than any time in a run.
const never = time.Duration(math.MaxInt64)

// The bytes of messages that a publisher sends in one turn, given enough window.
const (
	fullTurn = 256 << 10
	// neighbourTurn keeps a neighbour from holding up the measured load for long.
	neighbourTurn = 64 << 10
	// unbatchedTurn keeps the one time on a turn's stamps close to that of each of its writes.
	unbatchedTurn = 4 << 10
)

// publisher sends one source's messages as its windows and its schedule allow.
type publisher struct {
	conn   *wire.Conn
	share  *share
	source *source
	script *script

	window, confirmWindow uint64  // 0 if there is none
	first, gap            float64 // at a fixed rate, message n is due at first+n*gap nanoseconds
	quota                 uint64

	sent, confirmed uint64
	confirms        []seqSet // for each channel; of n channels, each carries every nth message
	transaction     []byte
	heldBack        bool // by the broker, so that being behind the schedule is not the generator's lag
}

func newPublisher(ctx context.Context, c *wire.Conn, s *share, from *source) (*publisher, error) {
	w := s.w
	p := &publisher{
		conn: c, share: s, source: from,
		confirmWindow: uint64(w.confirmWindow()), quota: w.quota(from.index), confirms: make([]seqSet, w.channels()),
	}
	if s.consume {
		p.window = uint64(w.Window)
	}
	if w.Rate > 0 {
		// Publishers take turns, so that together they send evenly.
		turn := float64(time.Second) / float64(w.Rate)
		p.first, p.gap = turn*float64(from.index), turn*float64(w.Publishers)
	}
	size := fullTurn
	if w.Writes != Batched {
		size = unbatchedTurn
	} else if s.host != nil {
		size = neighbourTurn
	}
	p.script = newScript(s.topology, from, c, int(max(p.room(), 1)), size)
	return p, p.openChannels(ctx)
}

func (p *publisher) openChannels(ctx context.Context) (err error) {
	w := p.share.w
	for i := 0; err == nil && i < w.channels(); i++ {
		channel := uint16(wire.Channel + i)
		if i > 0 {
			_, err = wire.CallOn[*frame.ChannelOpenOk](ctx, p.conn, channel, &frame.ChannelOpen{})
		}
		if err == nil && w.Confirms > 0 {
			_, err = wire.CallOn[*frame.ConfirmSelectOk](ctx, p.conn, channel, &frame.ConfirmSelect{})
		}
	}
	if err == nil && w.Commit > 0 {
		_, err = wire.Call[*frame.TxSelectOk](ctx, p.conn, &frame.TxSelect{})
	}
	return err
}

// room returns how many messages the quota and the windows allow now.
func (p *publisher) room() uint64 {
	limit := p.quota
	if p.window > 0 {
		limit = min(limit, p.source.delivered()+p.window)
	}
	if p.confirmWindow > 0 {
		limit = min(limit, p.confirmed+p.confirmWindow)
	}
	return limit - p.sent
}

func (p *publisher) finished(now time.Duration) bool {
	return p.sent == p.quota || now >= p.share.deadline
}

func (p *publisher) due() time.Duration { return time.Duration(p.first + float64(p.sent)*p.gap) }

// publish writes at most one batch. It returns when there will be more to write, or never
// if that depends on the broker.
func (p *publisher) publish(now time.Duration) time.Duration {
	room := p.room()
	switch {
	case room == 0 || p.conn.Congested():
		p.heldBack = true
		return never
	case now < p.due():
		p.heldBack = false
		return p.due()
	case p.share.w.Commit > 0:
		p.transact(room, now)
		return never
	}
	n, at := min(room, uint64(p.script.batch)), now
	if p.gap > 0 {
		at = p.due()
		n = min(n, 1+uint64(float64(now-at)/p.gap))
		if !p.heldBack {
			p.share.tally.lag.record(now-at, int64(n))
		}
	}
	p.share.w.Writes.send(p.conn, p.take(n, at))
	if n == room {
		p.heldBack = true
		return never
	}
	p.heldBack = p.heldBack && p.due() <= now
	return p.due()
}

func (p *publisher) take(n uint64, at time.Duration) []byte {
	p.sent += n
	p.share.tally.published += n
	return p.script.take(int(n), at, p.gap)
}

// transact writes a whole transaction, once the last is committed and there is room.
func (p *publisher) transact(room uint64, now time.Duration) {
	left := min(p.confirmWindow, p.quota-p.sent)
	if room < left || p.confirmed < p.sent {
		return
	}
	b := p.transaction[:0]
	for left > 0 {
		n := min(left, uint64(p.script.batch))
		b, left = append(b, p.take(n, now)...), left-n
	}
	p.transaction = frame.AppendMethod(b, wire.Channel, &frame.TxCommit{})
	p.share.w.Writes.send(p.conn, p.transaction)
}

// send writes whole frames.
func (w Writes) send(c *wire.Conn, b []byte) {
	for w != Batched && len(b) > 0 {
		end := frame.Size(b)
		for w == PerMessage && end < len(b) && frame.Type(b[end]) != frame.TypeMethod {
			end += frame.Size(b[end:])
		}
		c.Write(b[:end])
		b = b[end:]
	}
	c.Write(b)
}
