package session

import (
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// txOverhead is about what a transaction spends on a message or a queue of one, beside the bytes.
const txOverhead = 32

// keptTxBytes is the size past which a finished transaction's buffers are not kept for the next.
const keptTxBytes = 1 << 20

// transaction is the publishes and acknowledgements that wait for a commit. Messages are routed when
// they come. As in RabbitMQ, a commit is not atomic across queues.
type transaction struct {
	publishes   []txPublish
	records     []byte
	queues      []*topology.Queue
	settlements []txSettlement
	bytes       int
	durable     bool // it settles messages of a durable queue
	recheck     bool // permissions have changed since it began
	kept        int  // the bytes of earlier ones that its buffers have room for

	committed func()
}

type txPublish struct {
	recordEnd, queuesEnd int
	flags                frame.PublishFlags
	large                *message.Body
}

type txSettlement struct {
	firstTag uint64 // of its run
	mask     queue.Mask
	outcome  queue.Outcome
}

func errNotTransactional() *frame.Error {
	return frame.Errorf(frame.PreconditionFailed, "channel is not transactional")
}

func (ch *channel) txSelect() *frame.Error {
	if ch.selected {
		return frame.Errorf(frame.PreconditionFailed, "cannot switch from confirm to tx mode")
	}
	if ch.tx == nil {
		ch.tx = &transaction{committed: ch.answerCommit}
	}
	ch.reply(&frame.TxSelectOk{})
	return nil
}

func (ch *channel) postpone(p *publication, queues []*topology.Queue) *frame.Error {
	tx := ch.tx
	p.large.Retain()
	tx.records, tx.queues = p.Append(tx.records, p.body, p.large), append(tx.queues, queues...)
	tx.publishes = append(tx.publishes, txPublish{len(tx.records), len(tx.queues), p.flags, p.large})
	size := len(p.Route) + len(p.Properties) + len(p.BCC) + p.BodySize + txOverhead*(1+len(queues))
	tx.bytes += size
	return ch.session.hold(size)
}

// load makes p the i'th publish, and returns its queues.
func (tx *transaction) load(i int, p *publication) []*topology.Queue {
	var previous txPublish
	if i > 0 {
		previous = tx.publishes[i-1]
	}
	next := tx.publishes[i]
	m := message.Message{Record: tx.records[previous.recordEnd:next.recordEnd], Large: next.large}
	*p = publication{Parts: m.Record.Parts(), flags: next.flags, body: m.Body(), large: m.Large}
	return tx.queues[previous.queuesEnd:next.queuesEnd]
}

func (ch *channel) txCommit() *frame.Error {
	tx := ch.tx
	if tx == nil {
		return errNotTransactional()
	}
	var p publication
	for i := 0; tx.recheck && i < len(tx.publishes); i++ {
		tx.load(i, &p)
		if err := ch.session.checkPublish(&p); err != nil {
			return err
		}
	}
	for i := range tx.publishes {
		queues := tx.load(i, &p)
		ch.forward(&p, queues, ch.token(1))
	}
	for _, s := range tx.settlements {
		run := ch.unacked.find(s.firstTag)
		run.pending &^= s.mask
		ch.settle(run, s.mask, s.outcome)
	}
	if tx.durable {
		ch.session.sender.Sync()
	}
	ch.endTransaction()
	ch.tidyUnacked()
	ch.await(tx.committed)
	return nil
}

func (ch *channel) answerCommit() {
	if len(ch.refused) > 0 {
		ch.fail(frame.Errorf(frame.PreconditionFailed, "partial tx completion"), frame.IDTxCommit)
	} else {
		ch.reply(&frame.TxCommitOk{})
	}
}

func (ch *channel) txRollback() *frame.Error {
	if ch.tx == nil {
		return errNotTransactional()
	}
	ch.abandonTransaction()
	ch.reply(&frame.TxRollbackOk{})
	return nil
}

// abandonTransaction drops the publishes, and leaves the messages unacknowledged again.
func (ch *channel) abandonTransaction() {
	if ch.tx == nil {
		return
	}
	for _, s := range ch.tx.settlements {
		run := ch.unacked.find(s.firstTag)
		run.open, run.pending = run.open|s.mask, run.pending&^s.mask
	}
	ch.unacked.closedThrough = 0
	ch.endTransaction()
}

func (ch *channel) endTransaction() {
	s, tx := ch.session, ch.tx
	for _, p := range tx.publishes {
		p.large.Release()
	}
	s.heldBytes, s.keptBytes = s.heldBytes-tx.bytes, s.keptBytes-tx.kept
	// Idle buffers must not be what crowds a core.
	if tx.kept = max(tx.kept, tx.bytes); tx.kept > keptTxBytes || ch.state != channelOpen || s.host.room.used.bytes > s.host.room.size/4 {
		*tx = transaction{committed: tx.committed}
	}
	s.keptBytes += tx.kept
	clear(tx.publishes)
	clear(tx.queues)
	*tx = transaction{tx.publishes[:0], tx.records[:0], tx.queues[:0], tx.settlements[:0], 0, false, false, tx.kept, tx.committed}
}
