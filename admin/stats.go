package admin

import (
	"iter"
	"math"

	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

// statsBatch is how many queues' counts are held at a time.
const statsBatch = 2048

// eachStats yields the index and the current counts of each queue.
func (a *api) eachStats(queues []*topology.Queue, traffic bool) iter.Seq2[int, *queue.Stats] {
	return func(yield func(int, *queue.Stats) bool) {
		for start := 0; start < len(queues); start += statsBatch {
			batch := a.Cores.Stats(queues[start:min(len(queues), start+statsBatch)], traffic)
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

// trafficView has a count under each name, and a rateView under that name with "_details".
type trafficView map[string]any

func (v trafficView) set(name string, r queue.Reading) {
	v[name], v[name+"_details"] = r.Total, viewRate(r)
}

func viewTraffic(t *queue.Traffic) trafficView {
	v := make(trafficView, 16)
	v.set("publish", t[queue.Published])
	v.set("deliver", t[queue.Delivered])
	v.set("deliver_no_ack", t[queue.DeliveredNoAck])
	v.set("get", t[queue.Got])
	v.set("get_no_ack", t[queue.GotNoAck])
	v.set("deliver_get", t[queue.Delivered].Plus(t[queue.DeliveredNoAck]).Plus(t[queue.Got]).Plus(t[queue.GotNoAck]))
	v.set("redeliver", t[queue.Redelivered])
	v.set("ack", t[queue.Acked])
	return v
}
