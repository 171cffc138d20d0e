package admin

import (
	"bytes"
	"iter"
	"math"
	"strconv"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// statsBatch is how many queues' counts are held at a time.
const statsBatch = 2048

// eachStats yields the index and the current counts of each queue.
func (a *api) eachStats(queues []*topology.Queue, traffic bool) iter.Seq2[int, *queue.Stats] {
	return func(yield func(int, *queue.Stats) bool) {
		var batch []queue.Stats
		for start := 0; start < len(queues); start += statsBatch {
			batch = a.Cores.Stats(batch, queues[start:min(len(queues), start+statsBatch)], traffic)
			for i := range batch {
				if !yield(start+i, &batch[i]) {
					return
				}
			}
		}
	}
}

func (a *api) sumStats(queues []*topology.Queue, traffic bool) *queue.Stats {
	var sum queue.Stats
	for _, stats := range a.eachStats(queues, traffic) {
		sum.Add(stats)
	}
	return &sum
}

type depthView struct {
	Messages int64 `json:"messages"`
	Ready    int64 `json:"messages_ready"`
	Unacked  int64 `json:"messages_unacknowledged"`
}

func viewDepth(s *queue.Stats) depthView { return depthView{s.Ready + s.Unacked, s.Ready, s.Unacked} }

type rateView struct {
	Rate float64 `json:"rate"`
}

func viewRate(r queue.Reading) rateView { return rateView{math.Round(r.Rate*100) / 100} }

// counter is one of the counts in message_stats.
type counter struct {
	name   string
	events []queue.Event
}

func counters() []counter {
	return []counter{
		{"publish", []queue.Event{queue.Published}},
		{"deliver", []queue.Event{queue.Delivered}},
		{"deliver_no_ack", []queue.Event{queue.DeliveredNoAck}},
		{"get", []queue.Event{queue.Got}},
		{"get_no_ack", []queue.Event{queue.GotNoAck}},
		{"deliver_get", []queue.Event{queue.Delivered, queue.DeliveredNoAck, queue.Got, queue.GotNoAck}},
		{"redeliver", []queue.Event{queue.Redelivered}},
		{"ack", []queue.Event{queue.Acked}},
		{"dead_lettered_rejected", []queue.Event{queue.Died(dlx.Rejected)}},
		{"dead_lettered_expired", []queue.Event{queue.Died(dlx.Expired)}},
		{"dead_lettered_maxlen", []queue.Event{queue.Died(dlx.MaxLen)}},
		{"dead_lettered_delivery_limit", []queue.Event{queue.Died(dlx.DeliveryLimit)}},
		{"dead_letters_dropped", []queue.Event{queue.Dropped}},
	}
}

func (c counter) read(t *queue.Traffic) (sum queue.Reading) {
	for _, e := range c.events {
		sum = sum.Plus(t[e])
	}
	return sum
}

// trafficView is message_stats: a total under each name, and a rateView under that name with "_details".
type trafficView []namedReading

type namedReading struct {
	name string
	queue.Reading
}

func viewTraffic(t *queue.Traffic, more ...namedReading) trafficView {
	all := counters()
	v := make(trafficView, len(all), len(all)+len(more))
	for i, c := range all {
		v[i] = namedReading{c.name, c.read(t)}
	}
	return append(v, more...)
}

// MarshalJSON implements json.Marshaler. With a map, this was most of the cost of a list of queues.
func (v trafficView) MarshalJSON() ([]byte, error) {
	out := append(make([]byte, 0, 1024), '{')
	for _, r := range v {
		out = strconv.AppendInt(append(out, `"`+r.name+`":`...), r.Total, 10)
		out = strconv.AppendFloat(append(out, `,"`+r.name+`_details":{"rate":`...), viewRate(r.Reading).Rate, 'f', 2, 64)
		out = append(out, "},"...)
	}
	return append(bytes.TrimSuffix(out, []byte(",")), '}'), nil
}

// statsField returns the function that reads a field of a queue's view from its stats, or nil.
func statsField(path string) func(*queue.Stats) float64 {
	for _, c := range counters() {
		switch path {
		case "message_stats." + c.name:
			return func(s *queue.Stats) float64 { return float64(c.read(&s.Traffic).Total) }
		case "message_stats." + c.name + "_details.rate":
			return func(s *queue.Stats) float64 { return c.read(&s.Traffic).Rate }
		}
	}
	return map[string]func(*queue.Stats) float64{
		"messages":                func(s *queue.Stats) float64 { return float64(s.Ready + s.Unacked) },
		"messages_ready":          func(s *queue.Stats) float64 { return float64(s.Ready) },
		"messages_unacknowledged": func(s *queue.Stats) float64 { return float64(s.Unacked) },
		"message_bytes":           func(s *queue.Stats) float64 { return float64(s.ReadyBytes + s.UnackedBytes) },
		"memory":                  func(s *queue.Stats) float64 { return float64(s.Memory) },
		"consumers":               func(s *queue.Stats) float64 { return float64(s.Consumers) },
	}[path]
}
