package session

import (
	"crypto/tls"
	"net/netip"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// This file is what operators see of sessions, and do to them.

// Transport is how a connection reached the broker.
type Transport struct {
	Peer, Local netip.AddrPort
	// TLS is nil for a plain connection.
	TLS *tls.ConnectionState
	// User, if set, marks a connection from inside the broker. It acts as that
	// user whatever login it sends, and is neither listed nor logged.
	User *topology.User
}

// Name returns the connection's name in RabbitMQ's form.
func (t *Transport) Name() string { return t.Peer.String() + " -> " + t.Local.String() }

// ConnectionInfo describes an open connection. It shares nothing that changes.
type ConnectionInfo struct {
	Transport
	// ID is what Queue.Owner refers to.
	ID                   uint64
	UserName, Vhost      string
	Mechanism            string
	ClientProperties     frame.Table
	ConnectedAt          time.Time
	ChannelMax, FrameMax int
	Heartbeat            time.Duration
	// Blocked is for lack of disk space, and Throttled while the broker is behind with its messages.
	Blocked, Throttled bool
	Received, Sent     queue.Reading // bytes
	Channels           []ChannelInfo
}

// ChannelInfo describes an open channel.
type ChannelInfo struct {
	Number                               uint16
	Confirm, Transactional               bool
	Prefetch, GlobalPrefetch             int
	Unacked, Unconfirmed                 int
	UncommittedMessages, UncommittedAcks int
	Consumers                            []ConsumerInfo
}

// ConsumerInfo describes a consumer.
type ConsumerInfo struct {
	Tag                string
	Queue              *topology.Queue
	AutoAck, Exclusive bool
	Prefetch           int
	Arguments          frame.Table
	// Handle lets the queue's shard say whether it is the single active one.
	Handle *queue.Consumer
}

func (s *Session) visible() bool { return s.phase == running && s.transport.User == nil }

// Connections describes the open connections, in no order.
func (h *Host) Connections() (infos []ConnectionInfo) {
	for s := range h.sessions {
		if s.visible() {
			infos = append(infos, s.info())
		}
	}
	return infos
}

func (s *Session) info() ConnectionInfo {
	info := ConnectionInfo{
		Transport: s.transport, ID: s.id, UserName: s.access.User.Name, Vhost: s.access.Vhost.Name, Mechanism: s.mechanism,
		ClientProperties: s.properties, ConnectedAt: s.connectedAt,
		ChannelMax: s.channelMax, FrameMax: s.frameMax, Heartbeat: 2 * s.halfInterval,
		Blocked: s.blocked, Throttled: s.throttled() && s.move == nil,
		Received: s.received.Read(s.host.now), Sent: s.sent.Read(s.host.now),
	}
	for _, ch := range s.sortedChannels() {
		if ch.state == channelOpen {
			info.Channels = append(info.Channels, ch.info())
		}
	}
	return info
}

func (ch *channel) info() ChannelInfo {
	info := ChannelInfo{
		Number: ch.id, Confirm: ch.selected, Transactional: ch.tx != nil,
		Prefetch: ch.prefetch, GlobalPrefetch: ch.limiter.Limit(), Unconfirmed: int(ch.published - ch.confirmed),
	}
	for i := range ch.unacked.runs.Len() {
		r := ch.unacked.runs.At(i)
		info.Unacked += r.open.Len()
		info.UncommittedAcks += r.pending.Len()
	}
	if ch.tx != nil {
		info.UncommittedMessages = len(ch.tx.publishes)
	}
	for _, c := range ch.sortedConsumers() {
		if !c.queue.Reply {
			info.Consumers = append(info.Consumers,
				ConsumerInfo{c.tag, c.queue, c.AutoAck, c.Exclusive, c.Prefetch, c.arguments, &c.Consumer.Consumer})
		}
	}
	return info
}

// CloseConnection closes the connection of that id with 320, and reports whether it is on this core.
func (h *Host) CloseConnection(id uint64, reason string) bool {
	for s := range h.sessions {
		if s.id == id && s.visible() {
			s.dismiss(frame.Errorf(frame.ConnectionForced, "%s", reason))
			return true
		}
	}
	return false
}

// Enforce makes changes to users, vhosts and permissions take effect on open connections.
// It closes those whose user or vhost has gone, and the channels that consume what they may no longer read.
func (h *Host) Enforce() {
	for s := range h.sessions {
		if s.access.Vhost == nil || s.phase >= ended {
			continue
		}
		access, err := s.access.Renew()
		if s.setAccess(access); err != nil {
			s.dismiss(err)
			continue
		}
		for _, ch := range s.channels {
			ch.enforce()
		}
		s.send()
	}
}

// dismiss closes a connection for an operator, without waiting for disk space for its publishes.
func (s *Session) dismiss(err *frame.Error) {
	s.dismissed = true
	s.fail(err, 0)
	s.unstall() // even if it was ending already
}

func (s *Session) setAccess(access topology.Access) {
	s.access, s.publishesFreely, s.writable = access, access.PublishesFreely(), nil
}

// enforce comes back later to a channel that is waiting for an answer, but not to a stalled one: that may wait for ever.
func (ch *channel) enforce() {
	if ch.tx != nil {
		ch.tx.recheck = true
	}
	if ch.recheck = ch.busy && !slices.Contains(ch.session.stalled, ch); ch.recheck || ch.state != channelOpen {
		return
	}
	for _, c := range ch.consumers {
		if err := ch.session.access.CheckQueue(topology.Read, c.queue.Name); err != nil && !c.queue.Reply {
			ch.abandonStall()
			ch.fail(err, 0)
			return
		}
	}
}
