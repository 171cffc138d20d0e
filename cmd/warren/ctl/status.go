package ctl

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

type statusCmd struct{ remote }

func (*statusCmd) Help() string {
	return examples("warren status", "warren status --url https://ops@mq.example:15671 --ca ca.pem --json")
}

// status is the overview, with the nodes added.
type status struct {
	Product   string `json:"product_name"`
	Version   string `json:"product_version"`
	Listeners []struct {
		Protocol string `json:"protocol"`
		Address  string `json:"ip_address"`
		Port     int    `json:"port"`
	} `json:"listeners"`
	Objects struct {
		Connections int `json:"connections"`
		Channels    int `json:"channels"`
		Consumers   int `json:"consumers"`
		Exchanges   int `json:"exchanges"`
		Queues      int `json:"queues"`
	} `json:"object_totals"`
	Messages struct {
		Ready   int64 `json:"messages_ready"`
		Unacked int64 `json:"messages_unacknowledged"`
	} `json:"queue_totals"`
	Traffic traffic `json:"message_stats"`
	Nodes   []node  `json:"nodes,omitempty"`
}

type traffic struct {
	In  rate `json:"publish_details"`
	Out rate `json:"deliver_get_details"`
}

type rate struct {
	PerSecond float64 `json:"rate"`
}

func (r rate) String() string { return strconv.FormatFloat(r.PerSecond, 'f', 1, 64) }

type node struct {
	Name         string `json:"name"`
	Running      bool   `json:"running"`
	UptimeMillis int64  `json:"uptime"`
	Memory       uint64 `json:"mem_used"`
	MemoryLimit  uint64 `json:"mem_limit"`
	MemoryAlarm  bool   `json:"mem_alarm"`
	DiskFree     uint64 `json:"disk_free"`
	DiskLimit    uint64 `json:"disk_free_limit"`
	DiskAlarm    bool   `json:"disk_free_alarm"`
}

func (*statusCmd) Run(ctx context.Context, c *client, p printer) error {
	s, err := get[status](ctx, c, collection("overview", nil))
	if err != nil {
		return err
	}
	// Nodes need the monitoring tag, and the rest is worth showing without them.
	if s.Nodes, err = get[[]node](ctx, c, collection("nodes", nil)); err != nil && !hasStatus(err, http.StatusUnauthorized) {
		return err
	}
	return show(p, s, status.rows)
}

func (s status) rows() [][]string {
	var listeners []string
	for _, l := range s.Listeners {
		listeners = append(listeners, l.Protocol+" "+net.JoinHostPort(l.Address, strconv.Itoa(l.Port)))
	}
	rows := [][]string{
		{"Broker", s.Product + " " + s.Version},
		{"Listeners", cmp.Or(strings.Join(listeners, ", "), none)},
		{"Clients", fmt.Sprintf("%d connections, %d channels, %d consumers", s.Objects.Connections, s.Objects.Channels, s.Objects.Consumers)},
		{"Topology", fmt.Sprintf("%d exchanges, %d queues", s.Objects.Exchanges, s.Objects.Queues)},
		{"Messages", fmt.Sprintf("%d ready, %d unacknowledged", s.Messages.Ready, s.Messages.Unacked)},
		{"Rates", fmt.Sprintf("%v/s in, %v/s out", s.Traffic.In, s.Traffic.Out)},
	}
	for _, n := range s.Nodes {
		rows = append(rows, n.rows()...)
	}
	return rows
}

func (n node) rows() [][]string {
	if !n.Running {
		return [][]string{{"Node", n.Name + ", down"}}
	}
	uptime := (time.Duration(n.UptimeMillis) * time.Millisecond).Round(time.Second)
	return [][]string{
		{"Node", fmt.Sprintf("%s, up %v", n.Name, uptime)},
		{"Memory", fmt.Sprintf("%s used, limit %s%s", humanize.IBytes(n.Memory), humanize.IBytes(n.MemoryLimit), alarm(n.MemoryAlarm))},
		{"Disk", fmt.Sprintf("%s free, limit %s%s", humanize.IBytes(n.DiskFree), humanize.IBytes(n.DiskLimit), alarm(n.DiskAlarm))},
	}
}

func alarm(raised bool) string {
	if raised {
		return ", ALARM: publishers are blocked"
	}
	return ""
}
