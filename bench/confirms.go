package bench

import (
	"errors"
	"fmt"
	"time"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

func (p *publisher) receive(b []byte, _ time.Duration) (rest []byte, _ error) {
	before := p.confirmed
	for {
		f, size, fault := frame.Next(b, wire.MaxFrameSize)
		if fault != nil {
			return nil, wire.Malformed(fault)
		}
		if size == 0 {
			p.share.tally.confirmed += p.confirmed - before
			return b, nil
		}
		b = b[size:]
		var err error
		switch methodOf(f) {
		case frame.IDBasicAck:
			err = p.confirm(f)
		case frame.IDTxCommitOk:
			err = p.committed()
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

func (p *publisher) confirm(f frame.Frame) error {
	channel, channels := uint64(f.Channel-wire.Channel), uint64(len(p.confirms))
	if channel >= channels {
		return fmt.Errorf("the broker confirmed a message on channel %d, which is not open", f.Channel)
	}
	ack, ok := frame.ParseAck(f.Payload)
	set, sent := &p.confirms[channel], p.sent
	if channels > 1 {
		sent = (sent + channels - 1 - channel) / channels
	}
	before := set.len()
	switch n := ack.Tag - 1; {
	case !ok || n >= sent:
		return fmt.Errorf("the broker confirmed message %d of %d", ack.Tag, sent)
	case ack.Multiple:
		set.addThrough(n)
	case !set.add(n):
		return fmt.Errorf("the broker confirmed message %d twice", ack.Tag)
	}
	p.confirmed += set.len() - before
	return nil
}

func (p *publisher) committed() error {
	if p.confirmed == p.sent {
		return errors.New("the broker committed a transaction twice")
	}
	p.confirmed = p.sent
	p.share.tally.commits++
	return nil
}

// methodOf returns the id of the method in f, or 0 if it holds none.
func methodOf(f frame.Frame) frame.MethodID {
	if f.Type != frame.TypeMethod {
		return 0
	}
	return frame.PeekID(f.Payload)
}
