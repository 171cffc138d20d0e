package dlx

import (
	"bytes"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
)

// replayedField is "replayed: true". It starts an entry whose deaths all came before a replay.
// Someone has been involved since, so they are no sign of a cycle.
const replayedField = "\x08replayedt\x01"

// Reviver makes the messages that a replay sends. It keeps its buffers between calls.
type Reviver struct {
	// Exchange, if not nil, takes the place of the one by which a message had come. So does Key of its routing key.
	Exchange, Key *string

	parts    message.Parts
	envelope []byte // of the record that they were made from; see Writer

	update, headers frame.Table
}

// Revive returns a dead letter, without its body, on the route that it had before its
// latest death. It keeps its history. The result is valid until the next call.
func (r *Reviver) Revive(record message.Record) *message.Parts {
	if envelope := record.Envelope(); string(envelope) != string(r.envelope) {
		r.envelope = append(r.envelope[:0], envelope...)
		r.rewrite(record)
	}
	return &r.parts
}

func (r *Reviver) rewrite(record message.Record) {
	update, start := frame.OpenLength(append(frame.AppendShortString(r.update[:0], headerDeath), byte(frame.KindArray)))
	for entry := range History(record) {
		var entryStart int
		update, entryStart = frame.OpenLength(append(update, byte(frame.KindTable)))
		update = append(append(update, replayedField...), bytes.TrimPrefix(entry, []byte(replayedField))...)
		frame.CloseLength(update, entryStart)
	}
	frame.CloseLength(update, start)

	m, p := record.Parts(), &r.parts
	r.update, r.headers = update, m.Properties.Headers().AppendMerged(r.headers[:0], update)
	p.Traits, p.BodySize, p.BCC = m.Traits, m.BodySize, append(p.BCC[:0], m.BCC...)
	p.Properties = m.Properties.AppendWith(p.Properties[:0], frame.Headers, r.headers)

	switch latest := Latest(record); {
	case r.Exchange == nil:
		p.Route = frame.AppendRoute(p.Route[:0], latest.Exchange(), latest.Key())
		return
	case r.Key == nil:
		p.Route = frame.AppendRoute(p.Route[:0], *r.Exchange, latest.Key())
	default:
		p.Route = frame.AppendRoute(p.Route[:0], *r.Exchange, *r.Key)
	}
	p.Flags, p.BCC = p.Flags&^message.Copied, p.BCC[:0]
}
