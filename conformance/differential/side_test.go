package differential

import (
	"crypto/rand"
	"errors"
	"fmt"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren/frame"
)

const (
	connections = 2
	// channels is how many of a connection's channels carry operations. They count from 1.
	channels = 3
	// observer is the channel for the test's own questions, whose traffic is not compared.
	observer = channels + 1
)

// side is the client of one broker. It reopens whatever closes, so every address is always usable.
type side struct {
	uri       amqp.URI
	wireScope string
	links     [connections]*link
	// events is what the broker has sent since the current operation began.
	events []command
	// reopening holds the close of each channel that awaits its open-ok.
	reopening map[address]frame.Method
	tags      tagMap
	consumed  map[address]bool
	hasFence  bool
}

func newSide(url string) (*side, error) {
	uri, err := amqp.ParseURI(url)
	if err != nil {
		return nil, err
	}
	s := &side{
		uri:       uri,
		wireScope: rand.Text()[:len(scope)],
		reopening: map[address]frame.Method{},
		tags:      tagMap{},
		consumed:  map[address]bool{},
	}
	for i := range s.links {
		if s.links[i], err = dial(uri, s.wireScope); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// perform returns once the broker's channel has dealt with an operation. Queues may yet have to.
func (s *side) perform(operation command, isAnswered bool) error {
	s.events = nil
	if _, ok := operation.method.(*frame.BasicConsume); ok {
		s.consumed[operation.address] = true
	}
	s.links[operation.connection].sendCommand(s.tags.toWire(operation))
	if !isAnswered {
		s.ping(operation.address)
	}
	_, err := s.reply(operation.connection)
	return err
}

// ask sends a method on a connection's observer channel and returns the reply.
func (s *side) ask(connection int, m frame.Method) (frame.Method, error) {
	s.links[connection].send(observer, m)
	return s.reply(connection)
}

// reply records what arrives on a connection until something answers a request. A close is
// an answer, and is returned once what it closed is open again.
func (s *side) reply(connection int) (frame.Method, error) {
	l := s.links[connection]
	for {
		c, err := l.receive()
		if err != nil {
			return nil, err
		}
		c.connection = connection
		if _, ok := c.method.(*frame.ChannelOpenOk); ok {
			return s.reopening[c.address], nil
		}
		if c.channel != observer && !isPong(c.method) {
			s.events = append(s.events, c)
		}
		switch c.method.(type) {
		case *frame.BasicDeliver, *frame.BasicReturn, *frame.BasicCancel:
		case *frame.ChannelClose:
			l.send(c.channel, &frame.ChannelCloseOk{})
			s.reopen(c)
		case *frame.ChannelCloseOk:
			s.reopen(c)
		case *frame.ConnectionClose:
			l.send(0, &frame.ConnectionCloseOk{})
			return c.method, s.redial(connection)
		case *frame.ConnectionCloseOk:
			return c.method, s.redial(connection)
		default:
			return c.method, nil
		}
	}
}

func (s *side) reopen(closed command) {
	s.reopening[closed.address] = closed.method
	delete(s.consumed, closed.address)
	s.links[closed.connection].send(closed.channel, &frame.ChannelOpen{})
}

func (s *side) redial(connection int) error {
	old := s.links[connection]
	fresh, err := dial(s.uri, s.wireScope)
	if err != nil {
		return err
	}
	s.links[connection] = fresh
	return errors.Join(old.flush(), old.socket.Close())
}

// close removes everything that operations can have left on the broker.
func (s *side) close() error {
	var errs []error
	for _, l := range s.links {
		errs = append(errs, l.hangUp())
	}
	// A fresh connection, in case the run ended because one of the others hung.
	l, err := dial(s.uri, s.wireScope)
	if err != nil {
		return errors.Join(append(errs, err)...)
	}
	s.links[0] = l
	requests := []frame.Method{&frame.QueueDelete{Queue: fence}}
	for _, name := range queueNames() {
		requests = append(requests, &frame.QueueDelete{Queue: name.String()})
	}
	for _, name := range exchangeNames() {
		requests = append(requests, &frame.ExchangeDelete{Exchange: name})
	}
	for _, request := range requests {
		// An exclusive queue may still refuse, but is on its way out.
		if _, err := s.ask(0, request); err != nil {
			errs = append(errs, fmt.Errorf("cleaning up: %w", err))
			break
		}
	}
	return errors.Join(append(errs, s.links[0].hangUp())...)
}
