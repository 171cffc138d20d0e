package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sys/unix"
)

// Pattern is what a workload's clients do. But for a Stream, there are Publishers clients, each with
// a goroutine, connections and a queue of its own, and Messages counts their operations.
type Pattern string

// The patterns.
const (
	// Stream sends messages from publishers to consumers.
	Stream Pattern = ""
	// Library is a Stream through amqp091-go.
	Library Pattern = "amqp091"
	// RPC sends a request, and waits for the answer by direct reply-to.
	RPC Pattern = "rpc"
	// ChurnConnections connects, opens a channel and closes the connection.
	ChurnConnections Pattern = "connections"
	// ChurnChannels opens a channel and closes it.
	ChurnChannels Pattern = "channels"
	// ChurnQueues declares an exclusive queue, consumes one message from it and deletes it.
	ChurnQueues Pattern = "queues"
)

func (p Pattern) churns() bool {
	return p == ChurnConnections || p == ChurnChannels || p == ChurnQueues
}

func (p Pattern) unit() string {
	switch {
	case p.churns():
		return string(p)
	case p == RPC:
		return "calls"
	}
	return "messages"
}

// conversation is one client of a pattern other than Stream.
type conversation interface {
	// open connects. Even if it fails, drop is due.
	open(context.Context) error
	// step starts an operation if more is set, and finishes one unless it can start another first.
	step(ctx context.Context, more bool) error
	// close ends in good order, and checks whatever still arrives.
	close(context.Context) error
	drop()
}

// party is what every conversation has: a stream of messages to itself, and their checks.
type party struct {
	*share
	queue   string
	stream  *stream
	checker checker
	body    []byte
}

// converse runs a phase of a pattern other than Stream.
func (ph *phase) converse(ctx context.Context) error {
	var tasks []task
	for i, g := range ph.groups {
		p := &party{ph.newShare(), ph.topology.queue(i), g.sources[0].lanes[0].stream, newChecker(g.queues[0].ledgers), filler(ph.w.Size)}
		var c conversation = &caller{party: p}
		if ph.w.Pattern == Library {
			c = &libraryClient{party: p}
		}
		defer c.drop()
		if err := c.open(ctx); err != nil {
			return err
		}
		tasks = append(tasks, func(ctx context.Context) error { return p.talk(ctx, c, ph.w.quota(i)) })
	}
	return ph.record(ctx, tasks)
}

func (p *party) talk(ctx context.Context, c conversation, quota uint64) (err error) {
	cpu := ownCPU(unix.CLOCK_PROCESS_CPUTIME_ID)
	for nextNote := time.Duration(0); err == nil; {
		now := p.now()
		if now >= nextNote {
			nextNote = now + choreInterval
			p.note(now)
		}
		more := p.tally.published < quota && now < p.deadline
		if !more && p.undelivered() == 0 {
			break
		}
		err = cmp.Or(c.step(ctx, more), ctx.Err())
	}
	p.end(p.now())
	p.busy = (ownCPU(unix.CLOCK_PROCESS_CPUTIME_ID) - cpu).Seconds() / p.elapsed.Seconds()
	if err = cmp.Or(err, p.leave()); err != nil {
		return err
	}
	return c.close(ctx)
}

// next returns the body of a new message, valid until the next call.
func (p *party) next() []byte {
	p.stream.stamp((*[MinSize]byte)(p.body), p.now())
	p.tally.published++
	return p.body
}

// accept checks and times a message that has come back.
func (p *party) accept(body []byte) error {
	if len(body) != len(p.body) {
		return fmt.Errorf("a message of %d bytes arrived with %d", len(p.body), len(body))
	}
	stamp := (*[MinSize]byte)(body)
	verdict := p.checker.check(stamp)
	if verdict == foreign {
		return errors.New("a client got a message that was not meant for it")
	}
	p.tally.verdicts[verdict]++
	p.tally.latency.record(p.now()-sentAt(stamp), 1)
	return nil
}
