package core_test

import (
	"testing"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/topology"
)

// operate runs f on the first core, as the management API would.
func (b *broker) operate(f func(*session.Host)) {
	b.threads[0].Post(func() { f(b.threads[0].Sessions) })
	b.settle()
}

// blockedConsumer returns a client whose channel consumes, and has a publish that waits for disk space.
func blockedConsumer(t *testing.T) *client {
	c := newBroker(t, oneCore, func(b *broker) { b.floor = 1 << 62 }).connect(0)
	c.do(&frame.QueueDeclare{Queue: "q"}, &frame.BasicConsume{Queue: "q", NoAck: true})
	c.publish(publication{key: "q"})
	only[*frame.ConnectionBlocked](c, c.replies())
	return c
}

func TestRevokingStopsAConsumerOnABlockedChannel(t *testing.T) {
	c := blockedConsumer(t)
	c.topology.DeletePermission(topology.DefaultUser, topology.DefaultVhost)
	c.operate((*session.Host).Enforce)
	if m := only[*frame.ChannelClose](c, c.replies()); m.Code != frame.AccessRefused {
		t.Errorf("the channel was closed with %+v", m)
	}
	c.operate(func(h *session.Host) {
		if n := h.Totals().Channels; n != 0 {
			t.Errorf("%d channels are counted, though none is listed", n)
		}
	})
	c.leave()
	c.checkNothingLent()
}

func TestOperatorClosesABlockedConnection(t *testing.T) {
	for name, act := range map[string]func(*client, *session.Host){
		"by its id": func(_ *client, h *session.Host) { h.CloseConnection(h.Connections()[0].ID, "") },
		"with its user": func(c *client, h *session.Host) {
			c.topology.DeleteUser(topology.DefaultUser)
			h.Enforce()
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := blockedConsumer(t)
			c.operate(func(h *session.Host) { act(c, h) })
			only[*frame.ConnectionClose](c, c.replies())
			c.leave()
			c.checkNothingLent()
			c.stop()
		})
	}
}

func TestPassiveDeclareInADeletedVhostEnds(t *testing.T) {
	c := newBroker(t, oneCore).connect(0)
	c.declare("q", nil)
	queues, _ := c.topology.DeleteVhost(topology.DefaultVhost)
	at := c.threads[0].Shard
	c.operate(func(*session.Host) { at.Delete(at.Queue(queues[0])) })
	c.write(methods(1, &frame.QueueDeclare{Queue: "q", Passive: true}))
	only[*frame.ChannelClose](c, c.replies())
}

func TestRefusedReplyConsumerLeavesNoQueue(t *testing.T) {
	c := newBroker(t, oneCore).connect(0)
	c.write(methods(1, &frame.BasicConsume{Queue: "amq.rabbitmq.reply-to", NoAck: true, Arguments: table("x-priority", "high")}))
	only[*frame.ChannelClose](c, c.replies())
	if queues, _ := c.topology.DeleteVhost(topology.DefaultVhost); len(queues) > 0 {
		t.Errorf("%s is left", queues[0].Name)
	}
}
