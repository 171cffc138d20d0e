package core_test

import (
	"github.com/warrenmq/warren/frame"
)

func (a *actor) closeChannel() {
	a.startClosing()
	a.call(&frame.ChannelClose{}, frame.IDChannelCloseOk, func(reply) {
		if len(a.published) > 0 {
			a.Fatalf("channel %d closed with %d publishes unconfirmed", a.serial, len(a.published))
		}
		for _, m := range a.owedAtClose {
			a.ledger.confirm(m, true)
		}
		a.reopen()
	})
}

// blunder has the broker close the channel.
func (a *actor) blunder() {
	a.startClosing()
	a.call(&frame.QueueDeclare{Queue: "nowhere", Passive: true}, frame.IDChannelClose, func(reply) {
		a.write(outgoing{frame: methods(a.id, &frame.ChannelCloseOk{})})
		a.reopen()
	})
}

func (a *actor) reopen() {
	if a.leave(false); !a.leaving {
		a.actors[a.id-1] = a.newActor(a.id)
	}
}

// recover gives up all messages, and those that come before the answer.
func (a *actor) recover() {
	if a.mode == transactional {
		return
	}
	a.recovering = true
	a.giveUp()
	a.call(&frame.BasicRecover{Requeue: true}, frame.IDBasicRecoverOk, func(reply) {
		a.recovering, a.unacked = false, 0
		for _, s := range a.subscriptions {
			s.unacked = 0
			a.ledger.left(s.from, false, false)
		}
	})
}

// startClosing gives up all messages, before the broker can know.
func (a *actor) startClosing() {
	if !a.closing {
		a.closing = true
		a.giveUp()
	}
}

func (a *actor) giveUp() {
	a.undoSettlements()
	for _, d := range a.held {
		d.held = false
	}
	a.held = nil
	for _, s := range a.subscriptions {
		s.from.closingChannels++
	}
}

// leave follows startClosing when the broker has finished with the channel.
func (a *actor) leave(broken bool) {
	if !a.gone {
		a.gone = true
		for _, s := range a.subscriptions {
			if a.ledger.left(s.from, broken, s.autoAck && !s.ended); a.recovering {
				a.ledger.left(s.from, broken, false)
			}
		}
	}
}
