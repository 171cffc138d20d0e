package differential

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
)

const (
	// pingTag is no consumer's tag. Cancelling it is the cheapest round trip through a channel.
	pingTag = "ping"
	// fence is an empty quorum queue. RabbitMQ's quorum queues share one log, so a purge of this
	// one returns only when what the others were sent before is committed.
	fence = scope + "fence"
)

// tally is what a passive declare tells of a queue.
type tally struct {
	queue            queueName
	ready, consumers uint32
	refusal          frame.ReplyCode
}

func (s *side) ping(at address) {
	s.links[at.connection].send(at.channel, &frame.BasicCancel{ConsumerTag: pingTag})
}

func isPong(m frame.Method) bool {
	ok, is := m.(*frame.BasicCancelOk)
	return is && ok.ConsumerTag == pingTag
}

// settle follows the current operation's effects from queue to queue and on to the consumers,
// until a whole round of questions finds nothing new.
func (s *side) settle(queues []queueState) (outcome, error) {
	var previous []tally
	for round, deadline := 0, time.Now().Add(replyTimeout); time.Now().Before(deadline); round++ {
		seen := len(s.events)
		tallies, err := s.census(queues)
		if err == nil {
			err = s.collectDeliveries()
		}
		if err != nil {
			return outcome{}, err
		}
		// Only its owner is asked about an exclusive queue, so one that is locked is about to go.
		isLocked := func(t tally) bool { return t.refusal == frame.ResourceLocked }
		if round > 0 && len(s.events) == seen && slices.Equal(tallies, previous) && !slices.ContainsFunc(tallies, isLocked) {
			return outcome{events: s.tags.renumber(s.events), tallies: tallies}, nil
		}
		previous = tallies
		if slices.ContainsFunc(queues, queueState.isQuorum) {
			if err := s.awaitCommits(); err != nil {
				return outcome{}, err
			}
		}
	}
	return outcome{}, errors.New("the broker does not come to rest")
}

// census asks after each queue on the connection that declared it.
func (s *side) census(queues []queueState) ([]tally, error) {
	tallies := make([]tally, 0, len(queues))
	for connection := range connections {
		waiting := slices.DeleteFunc(slices.Clone(queues), func(q queueState) bool { return q.declarer != connection })
		for mustAsk := true; len(waiting) > 0; waiting = waiting[1:] {
			if mustAsk {
				for _, q := range waiting {
					s.links[connection].send(observer, &frame.QueueDeclare{Queue: q.name.String(), Passive: true})
				}
			}
			t, err := s.readTally(connection, waiting[0])
			if err != nil {
				return nil, err
			}
			tallies = append(tallies, t)
			mustAsk = t.refusal != 0 // the channel closed and dropped the questions after this one
		}
	}
	return tallies, nil
}

func (s *side) readTally(connection int, q queueState) (tally, error) {
	reply, err := s.reply(connection)
	if err != nil {
		return tally{}, err
	}
	switch reply := reply.(type) {
	case *frame.QueueDeclareOk:
		if q.isQuorum() {
			reply.Consumers = 0 // RabbitMQ's includes unsettled gets and cancelled consumers
		}
		return tally{queue: q.name, ready: reply.Messages, consumers: reply.Consumers}, nil
	case *frame.ChannelClose:
		return tally{queue: q.name, refusal: reply.Code}, nil
	}
	return tally{}, fmt.Errorf("asked after %v and got %s", q.name, describeMethod(reply))
}

// collectDeliveries reads all that queues have so far handed to channels.
func (s *side) collectDeliveries() error {
	var pings [connections]int
	for at := range s.consumed {
		s.ping(at)
		pings[at.connection]++
	}
	for connection, count := range pings {
		for range count {
			if _, err := s.reply(connection); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *side) awaitCommits() error {
	if !s.hasFence {
		s.hasFence = true
		declare := &frame.QueueDeclare{Queue: fence, Durable: true, Arguments: frame.Table{}.WithString("x-queue-type", "quorum")}
		if _, err := s.ask(0, declare); err != nil {
			return err
		}
	}
	_, err := s.ask(0, &frame.QueuePurge{Queue: fence})
	return err
}
