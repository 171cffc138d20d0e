package core_test

import (
	"slices"

	"github.com/warrenmq/warren/frame"
)

// peer is a random client's connection. It interleaves its channels' frames and cuts them anywhere.
type peer struct {
	*simulation
	socket  *socket
	decoder decoder
	actors  []*actor

	unsent  []byte
	length  int // of the stream so far, unsent included
	effects []effect
	leaving bool
	dropped bool // nothing more will be sent
	ousted  bool // by the operator
}

// effect is what follows once the broker has read the stream up to an offset.
type effect struct {
	offset int
	apply  func()
}

func (s *simulation) newPeer() *peer {
	p := &peer{simulation: s, socket: s.accept(s.IntN(s.cores))}
	p.decoder.frameMax, p.socket.onRead = pick(s.dice, frame.MinSize, 32<<10, maxFrame), p.applyEffects
	p.write(outgoing{frame: greeting(p.decoder.frameMax, 0)})
	for id := range 1 + s.IntN(3) {
		p.actors = append(p.actors, p.newActor(uint16(id+1)))
	}
	return p
}

func (p *peer) write(o outgoing) {
	p.unsent, p.length = append(p.unsent, o.frame...), p.length+len(o.frame)
	for _, f := range o.onRead {
		p.effects = append(p.effects, effect{p.length, f})
	}
}

func (p *peer) applyEffects(read int) {
	for len(p.effects) > 0 && p.effects[0].offset <= read {
		p.effects[0].apply()
		p.effects = p.effects[1:]
	}
}

// interleave moves the channels' frames into the stream.
func (p *peer) interleave() {
	for slices.ContainsFunc(p.actors, func(a *actor) bool { return len(a.outbox) > 0 }) {
		a := pick(p.dice, p.actors...)
		n := min(len(a.outbox), pick(p.dice, 1, 2, 10, 1000))
		for _, o := range a.outbox[:n] {
			p.write(o)
		}
		a.outbox = a.outbox[n:]
	}
}

// transmit sends up to n bytes.
func (p *peer) transmit(n int) {
	if !p.dropped {
		p.interleave()
		n = min(n, len(p.unsent))
		p.socket.arrive(p.unsent[:n])
		p.unsent = p.unsent[n:]
	}
}

// receive acts on what the broker has written.
func (p *peer) receive() {
	for _, r := range p.decoder.decode(p, &p.socket.out) {
		p.trace = p.trace*31 + uint64(p.moves) + uint64(r.channel)<<20 + uint64(frame.ID(r.method))<<24 + uint64(len(r.body))<<40
		switch m := r.method.(type) {
		case *frame.ConnectionStart, *frame.ConnectionTune, *frame.ConnectionOpenOk, *frame.ConnectionBlocked, *frame.ConnectionUnblocked:
		case *frame.ConnectionCloseOk:
			p.socket.hangUp()
		case *frame.ConnectionClose:
			p.dismissed(m)
		case *frame.ChannelClose:
			if m.Code != frame.NotFound {
				p.Fatalf("the broker sent %+v", m)
			}
			p.actors[r.channel-1].receive(r)
		default:
			p.actors[r.channel-1].receive(r)
		}
	}
	if p.socket.shutDown {
		p.socket.hangUp()
	}
	if p.socket.closed {
		if !p.leaving {
			p.Fatal("the broker dropped a connection")
		}
		for _, a := range p.actors {
			a.leave(p.socket.wasReset())
		}
	}
}

// dismissed answers the broker's close, for which only a stop or a bad disk is an excuse.
func (p *peer) dismissed(m *frame.ConnectionClose) {
	if m.Code != frame.ConnectionForced && (m.Code != frame.InternalError || !p.ledger.troubled) {
		p.Fatalf("the broker sent %+v", m)
	}
	p.fallSilent()
	p.socket.hangUp()
}

// fallSilent is for a connection on which the broker will heed nothing more.
func (p *peer) fallSilent() {
	p.startLeaving()
	p.dropped, p.effects = true, nil
}

func (p *peer) startLeaving() {
	p.leaving = true
	for _, a := range p.actors {
		a.startClosing()
	}
}

// close ends the connection by the book.
func (p *peer) close() {
	p.startLeaving()
	p.interleave()
	p.write(outgoing{frame: methods(0, &frame.ConnectionClose{})})
}

// drop ends the connection wherever its stream has got to.
func (p *peer) drop() {
	p.startLeaving()
	if p.dropped = true; p.oneIn(3) {
		p.socket.reset()
	} else {
		p.socket.hangUp()
	}
}
