package ctl

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

type queuesCmd struct {
	Filter string  `arg:"" optional:"" help:"A regular expression that names must match."`
	Vhost  *string `placeholder:"NAME" help:"List only this vhost."`
	Sort   string  `default:"name" enum:"name,messages,ready,unacked,consumers,in,out" help:"Order by name, or with the largest first by messages, ready, unacked, consumers, in or out."`
	Limit  uint    `placeholder:"N" help:"Show only the first N."`
	remote
}

func (*queuesCmd) Help() string {
	return examples("warren queues", "warren queues --sort messages --limit 10", `warren queues '^orders\.' --vhost shop --json`)
}

// queueColumns are the keys of a queue. Asking only for them keeps a long list small.
const queueColumns = "vhost,name,type,durable,messages,messages_ready,messages_unacknowledged,consumers,policy," +
	"message_stats.publish_details,message_stats.deliver_get_details"

// queue has no counts for its first seconds on RabbitMQ.
type queue struct {
	Vhost     string  `json:"vhost"`
	Name      string  `json:"name"`
	Type      string  `json:"type"`
	Durable   bool    `json:"durable"`
	Messages  *int64  `json:"messages"`
	Ready     *int64  `json:"messages_ready"`
	Unacked   *int64  `json:"messages_unacknowledged"`
	Consumers *int64  `json:"consumers"`
	Policy    string  `json:"policy,omitempty"`
	Traffic   traffic `json:"message_stats"`
}

// Run asks for the whole list at once. A broker sorts all its queues again for each page of 500,
// and queues that move between two requests would be missed or shown twice.
func (cmd *queuesCmd) Run(ctx context.Context, c *client, p printer) error {
	filter, err := regexp.Compile(cmd.Filter)
	if err != nil {
		return fmt.Errorf("the filter: %w", err)
	}
	queues, err := get[[]queue](ctx, c, collection("queues", cmd.Vhost).with("columns", queueColumns))
	if err != nil {
		return err
	}
	queues = slices.DeleteFunc(queues, func(q queue) bool { return !filter.MatchString(q.Name) })
	slices.SortFunc(queues, func(a, b queue) int {
		return cmp.Or(cmp.Compare(b.size(cmd.Sort), a.size(cmd.Sort)), strings.Compare(a.Vhost, b.Vhost), strings.Compare(a.Name, b.Name))
	})
	if cmd.Limit > 0 {
		queues = queues[:min(cmd.Limit, uint(len(queues)))]
	}
	return show(p, queues, queueRows)
}

// size is the figure that --sort names.
func (q *queue) size(order string) float64 {
	var count *int64
	switch order {
	case "in":
		return q.Traffic.In.PerSecond
	case "out":
		return q.Traffic.Out.PerSecond
	case "messages":
		count = q.Messages
	case "ready":
		count = q.Ready
	case "unacked":
		count = q.Unacked
	case "consumers":
		count = q.Consumers
	}
	if count == nil {
		return 0
	}
	return float64(*count)
}

func queueRows(queues []queue) [][]string {
	rows := [][]string{{"VHOST", "NAME", "TYPE", "READY", "UNACKED", "CONSUMERS", "IN/S", "OUT/S", "POLICY"}}
	for _, q := range queues {
		rows = append(rows, []string{
			q.Vhost, q.Name, q.Type, countText(q.Ready), countText(q.Unacked), countText(q.Consumers),
			q.Traffic.In.String(), q.Traffic.Out.String(), cmp.Or(q.Policy, none),
		})
	}
	return rows
}

func countText(count *int64) string {
	if count == nil {
		return none
	}
	return strconv.FormatInt(*count, 10)
}
