package shard

import "github.com/warrenmq/warren/shard/queue"

// maxDeliveryCost keeps a Delivery small enough to be framed in one go.
const maxDeliveryCost = 64 << 10

// Receiver is a consumer's session.
type Receiver interface {
	// Receive takes over a delivery, and must Finish it in time. It is called from Run.
	Receive(*Delivery)
}

// Consumer joins a queue's consumer to its receiver on any core.
type Consumer struct {
	queue.Consumer

	shard *Shard // the queue's

	// These belong to that shard.
	to   int // the core that deliveries go to
	open *Delivery

	// These belong to the receiver's core.
	receiver Receiver
	home     int
	early    []*Delivery // came to the core that it is moving to
}

// NewConsumer returns a consumer for a queue on the given shard and a receiver on this core.
func (s *Shard) NewConsumer(shard int, settings queue.Consumer, receiver Receiver) *Consumer {
	c := &Consumer{Consumer: settings, receiver: receiver, home: s.Index, to: s.Index, shard: s.peers[shard]}
	c.Outlet = (*outlet)(c)
	return c
}

// Redirect has deliveries go to another core, and wait there for Resume. None comes
// to the sender's core after the landing of its flight.
func (c *Consumer) Redirect(from *Sender, core int) {
	from.Call(c.shard.Index, func(*Shard) { c.to = core })
}

// Resume says that the receiver has followed.
func (c *Consumer) Resume(at *Shard) {
	for _, d := range c.early {
		c.receiver.Receive(d)
	}
	c.home, c.early = at.Index, nil
}

// Delivery is news for one consumer. It makes a round trip, and its return gives back its credit.
type Delivery struct {
	Handouts []queue.Handout
	// Unsent is set by a receiver that will put the messages back, even if the consumer is auto-ack.
	Unsent bool
	// Cost is about the number of bytes that the messages take on the wire.
	Cost int
	// Starved and Cancelled happened after the handouts; see queue.Outlet.
	Starved, Cancelled bool

	consumer *Consumer
	withheld int
	finished bool
}

// Finish sends the delivery back from the receiver's core, once its messages have been copied.
func (d *Delivery) Finish(from *Shard) {
	d.finished = true
	from.send(d.consumer.shard.Index, d)
}

func (d *Delivery) arrive(at *Shard) {
	c := d.consumer
	if !d.finished {
		if at.Index == c.home {
			c.receiver.Receive(d)
		} else {
			c.early = append(c.early, d)
		}
		return
	}
	outcome := queue.Copied
	if c.AutoAck && !d.Unsent {
		outcome = queue.AutoAck
	}
	for _, h := range d.Handouts {
		h.Settle(&c.Consumer, outcome)
	}
	c.Refund(d.Cost + d.withheld)
	*d = Delivery{Handouts: emptied(d.Handouts)}
	at.deliveries.Put(d)
}

// dispatch serves consumers and sends them what they got.
func (s *Shard) dispatch() {
	s.host.Dispatch()
	for _, c := range s.delivering {
		s.send(c.to, c.open)
		c.open = nil
	}
	s.delivering = emptied(s.delivering)
}

// outlet is a Consumer as its queue sees it.
type outlet Consumer

func (o *outlet) delivery() *Delivery {
	switch c := (*Consumer)(o); {
	case o.open == nil:
		o.shard.delivering = append(o.shard.delivering, c)
	case o.open.Cost >= maxDeliveryCost:
		o.shard.send(o.to, o.open)
	default:
		return o.open
	}
	o.open = o.shard.deliveries.Get()
	o.open.consumer = (*Consumer)(o)
	return o.open
}

func (o *outlet) Deliver(h queue.Handout, cost int) {
	d := o.delivery()
	d.Cost += cost
	if n := len(d.Handouts); n > 0 && d.Handouts[n-1].Extend(h.Run) {
		d.Handouts[n-1].Redelivered |= h.Redelivered
	} else {
		d.Handouts = append(d.Handouts, h)
	}
}

func (o *outlet) Withhold(credit int) { o.delivery().withheld += credit }
func (o *outlet) Starved()            { o.delivery().Starved = true }
func (o *outlet) Cancelled()          { o.delivery().Cancelled = true }
