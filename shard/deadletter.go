package shard

import (
	"slices"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// lettersPerRun bounds the work of one Run on dead letters.
const lettersPerRun = 2048

// deadLetters moves dead messages to their targets: it puts each there, then settles it here.
// A flight lands after its sync, so a crash leaves a persistent message in one queue or in both.
// Its window returns when letters arrive, not when they leave again, so cycles cannot deadlock.
type deadLetters struct {
	shard     *Shard
	sender    *Sender
	writer    dlx.Writer
	undelayer message.Undelayer
	targets   []*topology.Queue

	away    ring.FIFO[sentDeath]
	count   uint64 // of deaths sent; numbers them
	stopped bool
}

type sentDeath struct {
	queue.Death
	flight  uint64
	refused bool
}

func (d *deadLetters) init(s *Shard) { d.shard, d.sender = s, s.NewSender(d.landed) }

func (d *deadLetters) pending() bool {
	return !d.stopped && d.shard.host.HasDeaths() && !d.sender.Full()
}

// send reports whether there was anything to do.
func (d *deadLetters) send() bool {
	if !d.pending() {
		return false
	}
	now := d.shard.clock.Wall().Unix()
	for letters := 0; letters < lettersPerRun; {
		death, ok := d.shard.host.NextDeath()
		if !ok {
			break
		}
		switch letters += death.Mask.Len(); {
		case d.publish(&death, now):
			d.count++
			d.away.Push(sentDeath{Death: death, flight: d.sender.Flight()})
		case len(death.Reached) > 0: // the targets that refused it are no longer bound
			death.Done()
		default:
			death.Failed()
		}
		if d.sender.Full() {
			break
		}
	}
	d.sender.Send()
	return true
}

// publish reports whether any of the letters had a queue to go to.
func (d *deadLetters) publish(death *queue.Death, now int64) (routed bool) {
	source := death.Chunk.Queue().Definition
	if source.DelayLine {
		return d.publishDue(death, source)
	}
	target := death.Chunk.Queue().Settings().DeadLetter
	if target == nil { // the policy that gave it one has gone
		for range death.Mask.Len() {
			death.Lose(queue.NoExchange)
		}
		return false
	}
	facts := dlx.Death{Queue: source.Name, Reason: death.Reason, Time: now, Target: *target}
	snapshot := source.Vhost.Snapshot()
	token := d.count + 1
	for i := range death.Mask.All() {
		m := death.Chunk.Message(i)
		letter := d.writer.Write(m.Record, &facts)
		d.targets = d.targets[:0]
		for _, q := range d.shard.Router.Route(snapshot, &letter.Parts).Queues {
			if (q.DelayLine || !letter.Cycles(q.Name)) && !slices.Contains(death.Reached, q) {
				d.targets = append(d.targets, q)
			}
		}
		if len(d.targets) > 0 {
			d.sender.PublishParts(d.targets, &letter.Parts, m.Body(), m.Large, token)
			routed = true
		} else if !death.AtLeastOnce {
			death.Lose(queue.NoRoute)
		}
	}
	if death.AtLeastOnce {
		death.Reached = append(death.Reached, d.targets...)
	}
	return routed
}

// publishDue is publish for messages whose delay is over, which their exchange routes as it is now.
func (d *deadLetters) publishDue(due *queue.Death, line *topology.Queue) (routed bool) {
	snapshot := line.Vhost.Snapshot()
	for i := range due.Mask.All() {
		m := due.Chunk.Message(i)
		parts := m.Record.Parts()
		parts.Properties = d.undelayer.Undelay(parts.Properties)
		if queues := d.shard.Router.RouteFrom(snapshot, line.Name, &parts).Queues; len(queues) > 0 {
			d.sender.PublishParts(queues, &parts, m.Body(), m.Large, d.count+1)
			routed = true
		} else {
			due.Lose(queue.NoRoute)
		}
	}
	return routed
}

func (d *deadLetters) landed(refusals []queue.Refusal, err error) {
	oldest := d.count - uint64(d.away.Len()) + 1
	for _, r := range refusals {
		death := d.away.At(int(r.Token - oldest))
		death.Reached = slices.DeleteFunc(death.Reached, func(q *topology.Queue) bool { return q == r.Queue })
		if death.refused = true; !death.AtLeastOnce {
			death.Lose(queue.Refused)
		}
	}
	for d.away.Len() > 0 && d.away.At(0).flight <= d.sender.Landed() {
		switch death := d.away.Pop(); {
		case err != nil: // the target's log has failed, so the next start must find the message here
		case death.refused:
			death.Failed()
		default:
			death.Done()
		}
	}
}
