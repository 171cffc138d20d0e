package shard

import (
	"slices"
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// A peek ends early once it has gathered this many bytes, or tried this many messages against its filter.
const (
	MaxPeekBytes = 8 << 20
	maxPeekTried = 1_000_000
)

// Peek copies some of a queue's ready messages, and changes nothing. It
// belongs to the queue's shard during a step, and to its caller between steps.
type Peek struct {
	Queue  *topology.Queue
	Offset int64
	Filter dlx.Filter
	// Count, which must be positive, limits the messages. Truncate limits the bytes of each body.
	Count, Truncate int

	Messages []Peeked
	// Length is the number of ready messages at the start. Next is the position after the last that was tried.
	Length, Next int64
	// Done says that no more steps are needed, and Err why, if the peek has failed.
	Done bool
	Err  error

	cursor   *queue.Cursor
	bytes    int
	detached int // of the Messages
}

// Peeked is a copy of a message.
type Peeked struct {
	Position int64
	// Record may lack its body.
	Record      message.Record
	Body        []byte
	Redelivered bool
	// Deadline is in Unix time, or 0.
	Deadline time.Duration

	large *message.Body // holds Body until Detach
}

// Step does a little of the peek on the queue's shard, and calls done there.
func (p *Peek) Step(at *Shard, done func()) {
	if p.Err = at.openCursor(&p.cursor, p.Queue, p.Offset); p.Err == nil {
		var reading bool
		if reading, p.Err = p.cursor.Step(p.visit, func() { p.Step(at, done) }); reading {
			return
		}
		if p.Length, p.Next = p.cursor.Length, p.cursor.Position; p.cursor.Ended {
			p.Done, p.Next = true, p.Length
		}
	}
	if p.Done || p.Err != nil {
		p.Stop()
	}
	done()
}

// Stop ends the peek between two steps. It is for the queue's shard.
func (p *Peek) Stop() {
	if p.Done = true; p.cursor != nil {
		p.cursor.Close()
		p.cursor = nil
	}
}

func (p *Peek) visit(m *queue.Sight) bool {
	if p.Filter.Matches(dlx.Latest(m.Record)) {
		body := m.Body()
		found := Peeked{p.cursor.Position - 1, slices.Clone(m.Record.Envelope()), body[:min(len(body), p.Truncate)], m.Redelivered, m.Deadline, m.Large}
		if m.Large.Retain(); m.Large == nil {
			found.Body = slices.Clone(found.Body)
		}
		p.Messages, p.bytes = append(p.Messages, found), p.bytes+len(found.Record)+len(found.Body)
	}
	p.Done = len(p.Messages) == p.Count || p.bytes >= MaxPeekBytes || p.cursor.Position-p.Offset >= maxPeekTried
	return !p.Done
}

// Detach must follow each step. It copies the large bodies, which would hold up a core.
func (p *Peek) Detach() {
	for ; p.detached < len(p.Messages); p.detached++ {
		if m := &p.Messages[p.detached]; m.large != nil {
			m.Body = slices.Clone(m.Body)
			m.large.Release()
			m.large = nil
		}
	}
}

// openCursor checks that a queue is still there, and opens a cursor on it unless that has been done.
func (s *Shard) openCursor(cursor **queue.Cursor, definition *topology.Queue, skip int64) (err error) {
	q := s.Queue(definition)
	if q == nil {
		return definition.Resource().NotFound()
	}
	if *cursor == nil {
		*cursor, err = q.Open(skip)
	}
	return err
}
