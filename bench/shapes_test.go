package bench_test

import (
	"bytes"
	"encoding/binary"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/frame"
)

// small returns a preset cut down in every direction.
func small(name string) bench.Workload {
	w := workload(name)
	w.Publishers, w.Queues, w.Consumers = min(w.Publishers, 4), min(w.Queues, 3), min(w.Consumers, 2)
	w.Bindings, w.Keys, w.Purge = min(w.Bindings, 20), min(w.Keys, 100), min(w.Purge, 1000)
	w.Size, w.Messages = min(w.Size, 200<<10), 100
	w.Neighbours = slices.Clone(w.Neighbours)
	for i := range w.Neighbours {
		n := &w.Neighbours[i]
		n.Queues, n.Window, n.TTL = 1, 100, min(n.TTL, time.Millisecond)
	}
	return w
}

func TestEveryPresetRuns(t *testing.T) {
	b := must(bench.ParseURL(brokerURL(t)))
	names := map[string]bool{}
	for _, preset := range bench.List().Presets {
		if err := preset.Validate(); err != nil || preset.About == "" || names[preset.Name] || len(bench.List().Select(preset.Name)) != 1 {
			t.Errorf("%s is invalid, undescribed or not unique: %v", preset.Name, err)
		}
		names[preset.Name] = true
		t.Run(preset.Name, func(t *testing.T) {
			w := small(preset.Name)
			want := uint64(w.Messages)
			if w.Exchange == bench.Fanout {
				want *= uint64(w.Queues)
			}
			results, err := bench.Run(t.Context(), b, w, bench.Options{})
			if err != nil {
				t.Fatal(err)
			}
			r := results[len(results)-1]
			if r.Delivered != want || r.Early > 0 || r.Rate <= 0 || (r.Purge > 0) != (w.Purge > 0) {
				t.Errorf("got %+v, want %d deliveries", r, want)
			}
		})
	}
}

func TestFaultsFailTheRun(t *testing.T) {
	drop := func([]byte) []byte { return nil }
	repeat := func(b []byte) []byte { return slices.Concat(b, b) }
	replace := func(old, with string) func([]byte) []byte {
		return func(b []byte) []byte { return bytes.Replace(b, []byte(old), []byte(with), 1) }
	}
	count := func(n uint32) func([]byte) []byte {
		return func(b []byte) []byte { binary.BigEndian.PutUint32(b[len(b)-5:], n); return b }
	}
	const stalls = "no progress"
	for _, c := range []struct {
		preset, name string
		fault        fault
		want         string
	}{
		{"get", "a message is lost", nth(5, frame.IDBasicPublish, drop), "1 lost"},
		{"get", "a message is repeated", nth(100, frame.IDBasicPublish, repeat), "1 duplicated"},
		{"tx", "a commit has no answer", nth(2, frame.IDTxCommitOk, drop), stalls},
		{"tx", "a commit has two answers", nth(10, frame.IDTxCommitOk, repeat), "twice"},
		{"requeue", "a nack is ignored", nth(5, frame.IDBasicNack, drop), "1 lost"},
		{"requeue", "a message is repeated", nth(5, frame.IDBasicPublish, repeat), "1 duplicated"},
		{"retry", "a reject is ignored", nth(5, frame.IDBasicReject, drop), "1 lost"},
		{"shuffled-acks", "an ack is ignored", nth(5, frame.IDBasicAck, drop), "1 duplicated"},
		{"mixed-ttl", "a message is lost", nth(5, frame.IDBasicDeliver, drop), "1 lost"},
		{"delayed", "a message is repeated", nth(5, frame.IDBasicDeliver, repeat), "1 duplicated"},
		{"rpc", "a request is lost", nth(1, frame.IDBasicPublish, drop), "waiting for a request"},
		{"rpc", "a request is repeated", nth(1, frame.IDBasicPublish, repeat), "got the reply to"},
		{"rpc", "a correlation id changes", nth(1, frame.IDBasicPublish, replace("\x011\x15", "\x017\x15")), `got the reply to "7"`},
		{"churn-channels", "a close has no answer", nth(5, frame.IDChannelCloseOk, drop), "did not answer"},
		{"churn-connections", "an open has no answer", nth(5, frame.IDConnectionOpenOk, drop), "did not answer"},
		{"churn-queues", "a message stays", nth(5, frame.IDQueueDeleteOk, count(1)), "1 duplicated"},
		{"amqp091", "a message is lost", nth(5, frame.IDBasicPublish, drop), "1 lost"},
		{"amqp091", "a message is repeated", nth(5, frame.IDBasicPublish, repeat), "1 duplicated"},
		{"beside-purge", "the purge finds too few", nth(1, frame.IDQueuePurgeOk, count(990)), "fill: check failed: 10 lost"},
		{"beside-purge", "the purge has no answer", nth(1, frame.IDQueuePurge, drop), "did not answer a purge"},
		{"beside-flood", "the flood's queue keeps a message", nth(2, frame.IDQueueDeleteOk, count(1)), "the flood: check failed"},
	} {
		t.Run(c.preset+": "+c.name, func(t *testing.T) {
			t.Parallel()
			_, err := bench.Run(t.Context(), faulty(t, c.fault), small(c.preset), bench.Options{Timeout: time.Second})
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want %q", err, c.want)
			}
		})
	}
}

// watch runs w, and returns the methods of one kind that passed, with their content.
func watch(t *testing.T, w bench.Workload, kind frame.MethodID) (seen [][]byte) {
	t.Helper()
	passed := make(chan []byte, 1000)
	b := faulty(t, func(id frame.MethodID, frames []byte) []byte {
		if id == kind {
			passed <- frames
		}
		return frames
	})
	if _, err := bench.Run(t.Context(), b, w, bench.Options{}); err != nil {
		t.Fatal(err)
	}
	for len(passed) > 0 {
		seen = append(seen, <-passed)
	}
	return seen
}

func TestPublishesVary(t *testing.T) {
	properties := func(b []byte) frame.Properties {
		b = b[frame.Size(b):]
		_, _, props, _ := frame.ParseHeader(b[frame.PrefixSize : frame.Size(b)-1])
		return props
	}
	for name, c := range map[string]struct {
		part func([]byte) []byte
		want int
	}{
		"channels":   {func(b []byte) []byte { return b[1:3] }, 10},
		"topic-keys": {func(b []byte) []byte { return b[:frame.Size(b)] }, 100},
		"match":      {func(b []byte) []byte { return properties(b).Headers() }, 20},
		"mixed-ttl":  {func(b []byte) []byte { return properties(b).Get(frame.Expiration) }, 50},
		"delayed":    {func(b []byte) []byte { return properties(b).Headers().Get("x-delay").Data }, 50},
	} {
		distinct := map[string]bool{}
		for _, b := range watch(t, small(name), frame.IDBasicPublish) {
			distinct[string(c.part(b))] = true
		}
		if len(distinct) != c.want {
			t.Errorf("%s: got %q, want %d", name, slices.Sorted(maps.Keys(distinct)), c.want)
		}
	}
	for p, props := frame.ContentType, properties(watch(t, small("properties"), frame.IDBasicPublish)[0]); p < frame.ClusterID; p++ {
		if !props.Has(p) {
			t.Errorf("property %d is not set", p)
		}
	}
}

func TestMethodCounts(t *testing.T) {
	for name, c := range map[string]struct {
		kind frame.MethodID
		want int
	}{
		"tx": {frame.IDTxCommit, 10}, "get": {frame.IDBasicGetOk, 100}, "requeue": {frame.IDBasicNack, 200}, "retry": {frame.IDBasicReject, 200},
		"rpc": {frame.IDBasicDeliver, 200}, "churn-channels": {frame.IDChannelClose, 100}, "churn-queues": {frame.IDQueueDelete, 100},
	} {
		if got := len(watch(t, small(name), c.kind)); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}

func TestShuffledAcksSettleEachDeliveryOnce(t *testing.T) {
	w := small("shuffled-acks")
	w.AckEvery = 30
	var tags []uint64
	for _, b := range watch(t, w, frame.IDBasicAck) {
		if ack, _ := frame.ParseAck(b[frame.PrefixSize : len(b)-1]); !ack.Multiple {
			tags = append(tags, ack.Tag)
		}
	}
	if slices.IsSorted(tags) || len(tags) != 100 || len(slices.Compact(slices.Sorted(slices.Values(tags)))) != 100 {
		t.Errorf("got %v", tags)
	}
}

func TestConfirmsOnSeveralChannels(t *testing.T) {
	w := workload("channels")
	w.Channels, w.Confirms = 7, 25
	wantDeliveries(t, w, messages)
}

func TestEarlyDeliveriesAreCounted(t *testing.T) {
	w := small("delayed")
	w.TTL = time.Hour
	b := faulty(t, func(_ frame.MethodID, frames []byte) []byte {
		return bytes.Replace(frames, []byte("\x07x-delay"), []byte("\x07x-later"), 1)
	})
	// The two with the shortest delay, 1 ms, may take that long anyway.
	if results, err := bench.Run(t.Context(), b, w, bench.Options{}); err != nil || results[0].Early < 98 {
		t.Errorf("got %+v, %v", results, err)
	}
}

func TestResultDetails(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells another process's CPU time")
	}
	b := must(bench.ParseURL(brokerURL(t)))
	r := must(bench.Run(t.Context(), b, small("tx"), bench.Options{BrokerPID: os.Getpid()}))[0]
	var delivered float64
	for _, s := range r.Samples {
		delivered += s.Delivered * r.Samples[0].At.Seconds()
	}
	if int(delivered+0.5) != 100 || r.Unit != "transactions" || int(r.Rate*r.Elapsed.Seconds()+0.5) != 10 || r.BrokerCPU <= 0 ||
		r.Curve[len(r.Curve)-1] != (bench.Quantile{Percentile: 100, Latency: r.Latency.Max}) {
		t.Errorf("got %+v", r)
	}
	if _, err := bench.Run(t.Context(), b, small("tx"), bench.Options{BrokerPID: 1 << 30}); err == nil || !strings.Contains(err.Error(), "CPU time") {
		t.Errorf("a process that is not there: %v", err)
	}
}
