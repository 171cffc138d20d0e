package admin

import (
	"net"
	"net/netip"
	"slices"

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
	Connections int `json:"connections"`
	Channels    int `json:"channels"`
	Consumers   int `json:"consumers"`
	Exchanges   int `json:"exchanges"`
	Queues      int `json:"queues"`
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
	vhosts := r.observed()
	queues := queuesIn(vhosts...)
	stats := r.sumStats(queues, !r.isMonitor())
	o := overview{
		identity: r.identity(), ManagementVersion: session.RabbitMQVersion, ClusterName: r.node, Node: r.node,
		RatesMode: "basic", DefaultQueueType: topology.Classic,
		QueueTotals: viewDepth(stats), ObjectTotals: objectTotals{Consumers: stats.Consumers, Queues: len(queues)},
	}
	for _, t := range topology.ExchangeTypes() {
		o.ExchangeTypes = append(o.ExchangeTypes, exchangeTypeView{t, true})
	}
	for _, v := range vhosts {
		for range v.Snapshot().Exchanges() {
			o.ObjectTotals.Exchanges++
		}
	}
	if !r.isMonitor() {
		own := r.connections()
		o.Traffic, o.ObjectTotals.Connections, o.ObjectTotals.Channels = viewTraffic(&stats.Traffic), len(own), len(channelsOf(own...))
		return r.answer(o)
	}
	totals := r.Cores.Totals()
	totals.Traffic[queue.Published] = totals.Published // once for each message, however many queues took it
	o.Traffic = viewTraffic(&totals.Traffic, namedReading{"confirm", totals.Confirmed}, namedReading{"unroutable", totals.Unroutable})
	o.ObjectTotals.Connections, o.ObjectTotals.Channels = totals.Connections, totals.Channels
	o.Listeners = r.viewListeners()
	return r.answer(o)
}

func getVersion(r *request) error { return r.answer(session.RabbitMQVersion) }

func getClusterName(r *request) error { return r.answer(map[string]string{"name": r.node}) }

type featureFlag struct {
	Name        string `json:"name"`
	Description string `json:"desc"`
	State       string `json:"state"`
	Stability   string `json:"stability"`
	ProvidedBy  string `json:"provided_by"`
}

// featureFlags are those that clients ask after. None can be turned off.
func featureFlags() []featureFlag {
	flag := func(name, description string) featureFlag {
		return featureFlag{name, description, "enabled", "required", "warren"}
	}
	return []featureFlag{
		flag("implicit_default_bindings", "Every queue is bound to the default exchange"),
		flag("quorum_queue", "Queues of type quorum can be declared"),
		flag("stream_queue", "Listed for clients that will not start without it; Warren has no streams"),
		flag("virtual_host_metadata", "Vhosts have a description, tags and a default queue type"),
	}
}

func listFeatureFlags(r *request) error { return r.answer(featureFlags()) }

func enableFeatureFlag(r *request) error {
	if !slices.ContainsFunc(featureFlags(), func(f featureFlag) bool { return f.Name == r.PathValue("name") }) {
		return badRequest("unsupported")
	}
	return r.done(false)
}
