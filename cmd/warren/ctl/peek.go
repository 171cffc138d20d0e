package ctl

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/url"
	"strconv"
	"time"
)

// bodyCell is how much of a body a table shows by default.
const bodyCell = 60

// letters is the argument and the flags that choose messages.
type letters struct {
	Queue  string  `arg:"" help:"The queue."`
	Vhost  string  `default:"/" placeholder:"NAME" help:"The queue's vhost (default: ${default})."`
	Reason *string `enum:"rejected,expired,maxlen,delivery_limit" placeholder:"WHY" help:"Only those that last died for this reason: ${enum}."`
	Origin *string `placeholder:"QUEUE" help:"Only those that last died in this queue."`
}

func (l *letters) resource(action string) resource {
	return resource{label: fmt.Sprintf("queue %q in vhost %q", l.Queue, l.Vhost), segments: []string{"queues", l.Vhost, l.Queue, action}}
}

type peekCmd struct {
	letters
	Offset   uint64 `placeholder:"N" help:"Pass over the first N messages."`
	Count    uint   `default:"20" placeholder:"N" help:"Show up to N, at most 1000 (default: ${default})."`
	Truncate *uint  `placeholder:"BYTES" help:"Show this much of each body (default: 60, or 50000 with --json)."`
	remote
}

func (*peekCmd) Help() string {
	return examples("warren peek orders", "warren peek orders --offset 1000000 --count 5", "warren peek orders.dead --reason rejected --json")
}

type peeked struct {
	Length   int64           `json:"message_count"`
	Next     *int64          `json:"next_offset"`
	Messages []peekedMessage `json:"messages"`
}

type peekedMessage struct {
	Position    int64           `json:"position"`
	Exchange    string          `json:"exchange"`
	RoutingKey  string          `json:"routing_key"`
	Redelivered bool            `json:"redelivered"`
	ExpiresAt   int64           `json:"expires_at,omitempty"`
	Properties  json.RawMessage `json:"properties"`
	Payload     string          `json:"payload"`
	Bytes       int             `json:"payload_bytes"`
	Encoding    string          `json:"payload_encoding"`
	Deaths      []death         `json:"deaths"`
}

type death struct {
	Queue    string   `json:"queue"`
	Reason   string   `json:"reason"`
	Count    int64    `json:"count"`
	Time     int64    `json:"time"`
	Exchange string   `json:"exchange"`
	Keys     []string `json:"routing_keys"`
}

func (cmd *peekCmd) Run(ctx context.Context, c *client, p printer) error {
	r := cmd.resource("peek")
	r.query = url.Values{"offset": {fmt.Sprint(cmd.Offset)}, "count": {fmt.Sprint(cmd.Count)}}
	if cmd.Truncate != nil || !p.asJSON {
		r.query.Set("truncate", fmt.Sprint(*cmp.Or(cmd.Truncate, new(uint(bodyCell)))))
	}
	for name, value := range map[string]*string{"reason": cmd.Reason, "origin": cmd.Origin} {
		if value != nil {
			r.query.Set(name, *value)
		}
	}
	page, err := get[peeked](ctx, c, r)
	if err != nil {
		return err
	}
	return show(p, page, peeked.rows)
}

func (page peeked) rows() (rows [][]string) {
	if len(page.Messages) > 0 {
		rows = append(rows, []string{"POSITION", "KEY", "DIED-IN", "REASON", "TIMES", "FIRST-DIED", "BYTES", "BODY"})
	}
	for _, m := range page.Messages {
		row := []string{fmt.Sprint(m.Position), cmp.Or(m.RoutingKey, none), none, none, none, none, fmt.Sprint(m.Bytes), m.body()}
		if len(m.Deaths) > 0 {
			d := m.Deaths[0]
			row = append(row[:2:2], d.Queue, d.Reason, fmt.Sprint(d.Count), time.Unix(d.Time, 0).Format(time.RFC3339), row[6], row[7])
		}
		rows = append(rows, row)
	}
	last := fmt.Sprintf("%d of %d ready messages.", len(page.Messages), page.Length)
	if page.Next != nil {
		last += fmt.Sprintf(" For more: --offset %d", *page.Next)
	}
	return append(rows, []string{last})
}

func (m *peekedMessage) body() string {
	text := m.Payload
	size := len(text)
	if decoded, err := base64.StdEncoding.DecodeString(text); m.Encoding == "base64" && err == nil {
		text, size = strconv.Quote(string(decoded)), len(decoded)
	}
	if text = printable(text); size < m.Bytes {
		text += "…"
	}
	return cmp.Or(text, none)
}
