package admin

import (
	"slices"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/admin/internal/listing"
	"github.com/warrenmq/warren/netpoll/session"
)

// The values of activity_status.
const (
	up           = "up"
	singleActive = "single_active"
	waiting      = "waiting"
)

type consumer struct {
	session.ConsumerInfo
	on channel
}

type consumerView struct {
	Tag         string         `json:"consumer_tag"`
	Queue       queueBrief     `json:"queue"`
	Channel     channelBrief   `json:"channel_details"`
	AckRequired bool           `json:"ack_required"`
	Exclusive   bool           `json:"exclusive"`
	Prefetch    int            `json:"prefetch_count"`
	Arguments   jsonform.Table `json:"arguments"`
	Active      bool           `json:"active"`
	Activity    string         `json:"activity_status"`
}

type queueBrief struct {
	Name  string `json:"name"`
	Vhost string `json:"vhost"`
}

type channelBrief struct {
	Name       string `json:"name"`
	Number     uint16 `json:"number"`
	Node       string `json:"node"`
	User       string `json:"user"`
	Connection string `json:"connection_name"`
	PeerHost   string `json:"peer_host"`
	PeerPort   uint16 `json:"peer_port"`
}

func consumersOf(channels ...channel) (consumers []consumer) {
	for _, ch := range channels {
		for _, c := range ch.Consumers {
			consumers = append(consumers, consumer{c, ch})
		}
	}
	return consumers
}

func (a *api) viewConsumers(consumers []consumer) []consumerView {
	infos := make([]session.ConsumerInfo, len(consumers))
	for i, c := range consumers {
		infos[i] = c.ConsumerInfo
	}
	views := make([]consumerView, len(consumers))
	for i, active := range a.Cores.Active(infos) {
		views[i] = a.viewConsumer(consumers[i], active)
	}
	return views
}

func (a *api) viewConsumer(c consumer, active bool) consumerView {
	ch, peer := c.on, c.on.on.brief()
	view := consumerView{
		Tag: c.Tag, Queue: queueBrief{c.Queue.Name, c.Queue.Vhost.Name},
		Channel:     channelBrief{ch.name(), ch.Number, a.node, ch.on.UserName, peer.Name, peer.PeerHost, peer.PeerPort},
		AckRequired: !c.AutoAck, Exclusive: c.Exclusive, Prefetch: c.Prefetch, Arguments: jsonform.Table(c.Arguments),
		Active: active, Activity: up,
	}
	if !active {
		view.Activity = waiting
	} else if c.Queue.Settings().SingleActive {
		view.Activity = singleActive
	}
	return view
}

func listConsumers(r *request) error {
	consumers := slices.DeleteFunc(consumersOf(channelsOf(r.allConnections()...)...), func(c consumer) bool {
		return !r.isMonitor() && !r.isMember(c.Queue.Vhost) || r.vhost != nil && c.Queue.Vhost != r.vhost
	})
	return answerList(r, listing.List[consumer]{
		Items: consumers,
		Name:  func(c consumer) (string, string) { return c.Queue.Vhost.Name, c.Queue.Name + "\x00" + c.Tag },
		View: func(consumers []consumer) []any {
			return listing.Views(r.viewConsumers(consumers), func(view consumerView) consumerView { return view })
		},
	})
}
