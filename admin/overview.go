package admin

import (
	"net"
	"net/netip"

	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// identity is how the overview and an export name the broker. Clients choose behaviour by RabbitMQ's version.
type identity struct {
	RabbitMQVersion string `json:"rabbitmq_version"`
	ProductName     string `json:"product_name"`
	ProductVersion  string `json:"product_version"`
}

func (a *api) identity() identity { return identity{session.RabbitMQVersion, "Warren", a.Version} }

type overview struct {
	identity
	ManagementVersion string             `json:"management_version"`
	ClusterName       string             `json:"cluster_name"`
	Node              string             `json:"node"`
	RatesMode         string             `json:"rates_mode"`
	DisableStats      bool               `json:"disable_stats"`
	DefaultQueueType  topology.QueueType `json:"default_queue_type"`
	ExchangeTypes     []exchangeTypeView `json:"exchange_types"`
	Traffic           trafficView        `json:"message_stats"`
	QueueTotals       depthView          `json:"queue_totals"`
	ObjectTotals      objectTotals       `json:"object_totals"`
	Listeners         []listenerView     `json:"listeners,omitempty"`
}

type exchangeTypeView struct {
	Name    topology.ExchangeType `json:"name"`
	Enabled bool                  `json:"enabled"`
}

type objectTotals struct {
	Connections int64 `json:"connections"`
	Channels    int64 `json:"channels"`
	Consumers   int64 `json:"consumers"`
	Exchanges   int64 `json:"exchanges"`
	Queues      int64 `json:"queues"`
}

type listenerView struct {
	Node     string `json:"node"`
	Protocol string `json:"protocol"`
	Address  string `json:"ip_address"`
	Port     uint16 `json:"port"`
}

func (a *api) viewListeners() (views []listenerView) {
	for _, l := range a.Listeners {
		address := addrPort(l.Addr)
		views = append(views, listenerView{a.node, l.Protocol, address.Addr().String(), address.Port()})
	}
	return views
}

func addrPort(addr net.Addr) netip.AddrPort {
	parsed, _ := netip.ParseAddrPort(addr.String()) // listeners are TCP
	return parsed
}

// getOverview counts the whole broker for a monitor, and for anyone else their own vhosts and connections.
func getOverview(r *request) error {
	o := overview{
		identity: r.identity(), ManagementVersion: session.RabbitMQVersion, ClusterName: r.node, Node: r.node,
		RatesMode: "basic", DefaultQueueType: topology.Classic,
	}
	for _, t := range topology.ExchangeTypes() {
		o.ExchangeTypes = append(o.ExchangeTypes, exchangeTypeView{t, true})
	}
	if r.isMonitor() {
		o.countAll(r)
	} else {
		o.countOwn(r)
	}
	for _, v := range r.observed() {
		o.ObjectTotals.Exchanges += int64(v.Snapshot().ExchangeCount())
	}
	return r.answer(o)
}

func (o *overview) countAll(r *request) {
	totals := r.Cores.Totals()
	sessions, queues := &totals.Sessions, &totals.Queues
	queues.Traffic[queue.Published] = sessions.Published // once for each message, however many queues took it
	o.Traffic = viewTraffic(&queues.Traffic, namedReading{"confirm", sessions.Confirmed}, namedReading{"unroutable", sessions.Unroutable})
	o.QueueTotals = viewDepth(&queue.Stats{Ready: queues.Ready, Unacked: queues.Unacked})
	o.ObjectTotals = objectTotals{Connections: sessions.Connections, Channels: sessions.Channels, Consumers: queues.Consumers, Queues: queues.Queues}
	o.Listeners = r.viewListeners()
}

func (o *overview) countOwn(r *request) {
	queues, own := queuesIn(r.observed()...), r.connections()
	stats := r.sumStats(queues, true)
	o.Traffic, o.QueueTotals = viewTraffic(&stats.Traffic), viewDepth(stats)
	o.ObjectTotals = objectTotals{
		Connections: int64(len(own)), Channels: int64(len(channelsOf(own...))), Consumers: int64(stats.Consumers), Queues: int64(len(queues)),
	}
}

func getVersion(r *request) error { return r.answer(session.RabbitMQVersion) }

func getClusterName(r *request) error { return r.answer(map[string]string{"name": r.node}) }
