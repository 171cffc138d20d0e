package bench

import (
	"maps"
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/warrenmq/warren/bench/internal/wire"
	"github.com/warrenmq/warren/frame"
)

// stamps returns a group with one queue, and the first n stamps of its one publisher.
func stamps(priorities, n int) (*group, [][MinSize]byte) {
	g := newGroups(&Workload{Publishers: 1, Queues: 1, Priorities: priorities})[0]
	lanes, sent := g.sources[0].lanes, make([][MinSize]byte, n)
	for i := range sent {
		lanes[i%len(lanes)].stream.stamp(&sent[i], 0)
	}
	return g, sent
}

func TestChecker(t *testing.T) {
	for _, c := range []struct {
		name       string
		priorities int
		consumers  [][]int // which of six messages each gets
		want       Faults
	}{
		{"in order", 0, [][]int{{0, 1, 2, 3, 4, 5}}, Faults{}},
		{"a gap", 0, [][]int{{0, 1, 3, 4, 5}}, Faults{Lost: 1}},
		{"a missing tail", 0, [][]int{{0, 1, 2, 3}}, Faults{Lost: 2}},
		{"a repeat", 0, [][]int{{0, 1, 2, 1, 3, 4, 5}}, Faults{Duplicated: 1}},
		{"a repeat in place of a loss", 0, [][]int{{0, 2, 2, 3, 4, 5}}, Faults{Lost: 1, Duplicated: 1}},
		{"a swap", 0, [][]int{{0, 2, 1, 3, 4, 5}}, Faults{Reordered: 1}},
		{"two consumers", 0, [][]int{{1, 3, 5}, {0, 2, 4}}, Faults{}},
		{"one message to two consumers", 0, [][]int{{1, 3, 5}, {0, 2, 3, 4}}, Faults{Duplicated: 1}},
		{"a swap at one of two consumers", 0, [][]int{{1, 3, 5}, {2, 0, 4}}, Faults{Reordered: 1}},
		{"a priority overtakes", 2, [][]int{{1, 3, 5, 0, 2, 4}}, Faults{}},
		{"a swap within a priority", 2, [][]int{{3, 1, 5, 0, 2, 4}}, Faults{Reordered: 1}},
	} {
		t.Run(c.name, func(t *testing.T) {
			g, sent := stamps(c.priorities, 6)
			verdicts := map[verdict]uint64{}
			for _, deliveries := range c.consumers {
				checker := newChecker(g.queues[0].ledgers)
				for _, i := range deliveries {
					verdicts[checker.check(&sent[i])]++
				}
			}
			if got := (Faults{g.undelivered(), verdicts[duplicate], verdicts[reordered]}); got != c.want {
				t.Errorf("got %+v, want %+v", got, c.want)
			}
		})
	}
}

func TestCheckerKnowsForeignMessages(t *testing.T) {
	groups := newGroups(&Workload{Publishers: 2, Queues: 2})
	var first, second, unsent [MinSize]byte
	groups[0].sources[0].lanes[0].stream.stamp(&first, 0)
	groups[1].sources[0].lanes[0].stream.stamp(&second, 0)
	(&stream{sent: 1}).stamp(&unsent, 0)
	for name, c := range map[string]struct {
		group int
		stamp *[MinSize]byte
	}{"a later queue's": {0, &second}, "an earlier queue's": {1, &first}, "one not yet sent": {0, &unsent}} {
		checker := newChecker(groups[c.group].queues[0].ledgers)
		if got := checker.check(c.stamp); got != foreign {
			t.Errorf("%s: verdict %d", name, got)
		}
	}
}

func TestSeqSetAgainstMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var set seqSet
		model := map[uint64]bool{}
		number := rapid.Uint64Range(0, 600)
		t.Repeat(map[string]func(*rapid.T){
			"add": func(t *rapid.T) {
				n := number.Draw(t, "n")
				if set.add(n) == model[n] {
					t.Fatalf("add(%d) = %t", n, model[n])
				}
				model[n] = true
			},
			"addThrough": func(t *rapid.T) {
				n := number.Draw(t, "n") / 4
				set.addThrough(n)
				for i := range n + 1 {
					model[i] = true
				}
			},
			"": func(t *rapid.T) {
				if set.len() != uint64(len(model)) {
					t.Fatalf("len is %d for %v", set.len(), slices.Sorted(maps.Keys(model)))
				}
			},
		})
	})
}

func TestConsumerReadsDeliveriesSplitAnywhere(t *testing.T) {
	route := frame.AppendRoute(nil, "", "q")
	for split := 0; ; split++ {
		g, sent := stamps(0, 3)
		var b []byte
		for i, frameMax := range []int{frame.MinSize, frame.Overhead + 5, frame.MinSize} {
			b = frame.AppendDeliver(b, wire.Channel, consumerTag, uint64(i+1), false, route)
			b = frame.AppendHeader(b, wire.Channel, MinSize, frame.Properties(frame.NoProperties))
			b = frame.AppendBody(b, wire.Channel, sent[i][:], frameMax)
			b = frame.Append(b, frame.Frame{Type: frame.TypeHeartbeat})
		}
		if split > len(b) {
			return
		}
		c := &consumer{
			conn: &wire.Conn{}, tally: &tally{latency: newRecorder(0)},
			checker: newChecker(g.queues[0].ledgers), size: MinSize, expect: frame.TypeMethod,
		}
		rest, err := c.receive(b[:split], 0)
		if err == nil {
			rest, err = c.receive(b[split-len(rest):], 0)
		}
		if err != nil || len(rest) > 0 || c.tally.verdicts != [foreign]uint64{inOrder: 3} || c.tag != 3 {
			t.Fatalf("split at %d: error %v, %d bytes left, verdicts %v, tag %d", split, err, len(rest), c.tally.verdicts, c.tag)
		}
	}
}

func TestLatencyIsCountedPastTheTTL(t *testing.T) {
	r, total := newRecorder(100), newRecorder(100)
	r.arrive(1000)
	for _, sent := range []time.Duration{200, 850, 850, 850, 900, 901} {
		r.add(sent)
	}
	total.merge(&r)
	if got := total.percentiles(); got.P50 != 50 || got.Max != 700 || total.early != 1 {
		t.Errorf("got %+v with %d early", got, total.early)
	}
}

func TestLongTimelineStaysBounded(t *testing.T) {
	const elapsed, rate = 10 * time.Hour, 1000
	var line timeline
	for at := time.Duration(0); at <= elapsed; at += choreInterval {
		line.add(mark{at: at, delivered: rate * at.Seconds()})
	}
	got := samples([]*timeline{&line, &line}, elapsed)
	wrong := func(s Sample) bool { return math.Abs(s.Delivered-2*rate) > 1 }
	if len(line.marks) > 4*maxSamples || len(got) != maxSamples || slices.ContainsFunc(got, wrong) {
		t.Errorf("%d marks give %v", len(line.marks), got)
	}
}
