package admin

import (
	"fmt"

	"github.com/warrenmq/warren/netpoll/session"
)

type channel struct {
	*session.ChannelInfo
	on connection
}

type channelView struct {
	Name                string          `json:"name"`
	Number              uint16          `json:"number"`
	Node                string          `json:"node"`
	User                string          `json:"user"`
	Vhost               string          `json:"vhost"`
	State               string          `json:"state"`
	Connection          connectionBrief `json:"connection_details"`
	Confirm             bool            `json:"confirm"`
	Transactional       bool            `json:"transactional"`
	Prefetch            int             `json:"prefetch_count"`
	GlobalPrefetch      int             `json:"global_prefetch_count"`
	Consumers           int             `json:"consumer_count"`
	Unacked             int             `json:"messages_unacknowledged"`
	Unconfirmed         int             `json:"messages_unconfirmed"`
	UncommittedMessages int             `json:"messages_uncommitted"`
	UncommittedAcks     int             `json:"acks_uncommitted"`
}

func (ch channel) name() string { return fmt.Sprintf("%s (%d)", ch.on.Name(), ch.Number) }

func (a *api) viewChannel(ch channel) channelView {
	return channelView{
		Name: ch.name(), Number: ch.Number, Node: a.node, User: ch.on.UserName, Vhost: ch.on.Vhost,
		State: ch.on.state(), Connection: ch.on.brief(), Confirm: ch.Confirm, Transactional: ch.Transactional,
		Prefetch: ch.Prefetch, GlobalPrefetch: ch.GlobalPrefetch, Consumers: len(ch.Consumers),
		Unacked: ch.Unacked, Unconfirmed: ch.Unconfirmed, UncommittedMessages: ch.UncommittedMessages, UncommittedAcks: ch.UncommittedAcks,
	}
}

func channelsOf(connections ...connection) (channels []channel) {
	for _, c := range connections {
		for i := range c.Channels {
			channels = append(channels, channel{&c.Channels[i], c})
		}
	}
	return channels
}

func answerChannels(r *request, connections ...connection) error {
	return answerEach(r, channelsOf(connections...), func(ch channel) (string, string) { return ch.on.Vhost, ch.name() }, r.viewChannel)
}

func listChannels(r *request) error { return answerChannels(r, r.connections()...) }

func listConnectionChannels(r *request) error {
	c, err := r.findConnection(r.isMonitor())
	if err != nil {
		return err
	}
	return answerChannels(r, c)
}

func getChannel(r *request) error {
	for _, ch := range channelsOf(r.allConnections()...) {
		if ch.name() != r.PathValue("name") {
			continue
		}
		if err := r.checkOwner(ch.on.UserName, r.isMonitor()); err != nil {
			return err
		}
		return r.answer(struct {
			channelView
			ConsumerDetails []consumerView `json:"consumer_details"`
		}{r.viewChannel(ch), r.viewConsumers(consumersOf(ch))})
	}
	return notFound()
}
