package core_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/shard/store/storetest"
)

// onShard runs f where a queue lives, and lets the broker act.
func (b *broker) onShard(index int, f func(*shard.Shard)) {
	t := b.threads[index]
	t.Post(func() {
		t.Shard.Refresh()
		f(t.Shard)
	})
	b.settle()
}

func (b *broker) stats(name string) (stats queue.Stats) {
	d := b.definition(name)
	if d == nil {
		return stats
	}
	b.onShard(d.Shard, func(at *shard.Shard) {
		stats = at.Queue(d).Depth()
		stats.Traffic = at.Queue(d).Traffic()
	})
	return stats
}

func (b *broker) runPeek(p *shard.Peek) *shard.Peek {
	for !p.Done {
		b.onShard(p.Queue.Shard, func(at *shard.Shard) { p.Step(at, func() {}) })
		p.Detach()
	}
	return p
}

// peek returns labels, with a star for a redelivery.
func (b *broker) peek(name string, offset, count int) (labels []string) {
	b.Helper()
	p := b.runPeek(&shard.Peek{Queue: b.definition(name), Offset: int64(offset), Count: count, Truncate: 20})
	if p.Err != nil {
		b.Fatal(p.Err)
	}
	for i, m := range p.Messages {
		if labels = append(labels, label(m.Body, m.Redelivered)); m.Position != int64(offset+i) {
			b.Fatalf("message %d after offset %d has position %d", i, offset, m.Position)
		}
	}
	return labels
}

func numbered(n, size int) []byte { return fmt.Appendf(nil, "%-*d", size, n) }

func label(body []byte, redelivered bool) string {
	if text := string(bytes.TrimSpace(body)); !redelivered {
		return text
	}
	return string(bytes.TrimSpace(body)) + "*"
}

func labels(replies []reply) (all []string) {
	for _, r := range replies {
		if m, ok := r.method.(*frame.BasicDeliver); ok {
			all = append(all, label(r.body, m.Redelivered))
		}
	}
	return all
}

// drain consumes all of a queue on a connection of its own.
func (b *broker) drain(name string) []string {
	c := b.connect(0)
	defer c.leave()
	return labels(c.do(&frame.BasicConsume{Queue: name, NoAck: true}))
}

// shuffle takes up to n messages and gives most of them back, in any order.
func (b *broker) shuffle(random *rand.Rand, name string, n int) {
	c := b.connect(0)
	defer c.leave()
	got := labels(c.do(&frame.BasicQos{PrefetchCount: uint16(n)}, &frame.BasicConsume{Queue: name, ConsumerTag: "c"}))
	c.do(&frame.BasicCancel{ConsumerTag: "c"})
	var answers []frame.Method
	for _, i := range random.Perm(len(got)) {
		if tag := uint64(i + 1); random.IntN(5) == 0 {
			answers = append(answers, &frame.BasicAck{DeliveryTag: tag})
		} else {
			answers = append(answers, &frame.BasicReject{DeliveryTag: tag, Requeue: true})
		}
	}
	c.do(answers...)
}

func checkLabels(tb testing.TB, what string, got, want []string) {
	tb.Helper()
	for i := range max(len(got), len(want)) {
		if i >= min(len(got), len(want)) || got[i] != want[i] {
			tb.Fatalf("%s: %d messages, want %d; from %d they are %q, want %q",
				what, len(got), len(want), i, got[i:min(i+5, len(got))], want[i:min(i+5, len(want))])
		}
	}
}

// eachKind runs a test for queues of each order, with room in memory and without.
func eachKind(t *testing.T, test func(c *client, random *rand.Rand, arguments frame.Table)) {
	kinds := map[string]frame.Table{"classic": nil, "priority": table("x-max-priority", 9), "quorum": table("x-queue-type", "quorum")}
	for kind, arguments := range kinds {
		// A log file of size 0 is the default, and a small one brings checkpoints.
		for memory, logFileSize := range map[int]int64{256 << 20: 64 << 10, 2 << 20: 0, 16 << 10: 64 << 10} {
			t.Run(fmt.Sprint(kind, "/", memory), func(t *testing.T) {
				b := newBroker(t, withMemory(memory), func(b *broker) { b.logFileSize = logFileSize })
				test(b.connect(0), rand.New(rand.NewPCG(uint64(memory), 0)), arguments)
			})
		}
	}
}

func anyMessage(random *rand.Rand, key string, n int) []byte {
	size := 300
	if random.IntN(100) == 0 {
		size = 6000 // which is held apart from its record
	}
	return publication{key: key, persistent: true, priority: uint8(random.IntN(3) * 4), body: numbered(n, size)}.frames(1, maxFrame)
}

func TestPeekShowsWhatAConsumerThenGets(t *testing.T) {
	eachKind(t, func(c *client, random *rand.Rand, arguments frame.Table) {
		c.declare("q", arguments)
		for round := range 3 {
			var input []byte
			for i := range 1000 {
				input = append(input, anyMessage(random, "q", round*1000+i)...)
			}
			c.write(input)
			c.shuffle(random, "q", 1+random.IntN(400))
			if round == 0 && random.IntN(2) == 0 {
				c.leave()
				c.stop()
				c.mustStart()
				c = c.connect(0)
			}
			c.peek("q", random.IntN(1000), 50)
		}
		before := c.stats("q")
		var seen []string
		for len(seen) < int(before.Ready) {
			seen = append(seen, c.peek("q", len(seen), 1+random.IntN(500))...)
		}
		checkLabels(c, "past the end", c.peek("q", len(seen), 10), nil)
		after := c.stats("q")
		if after.Memory = before.Memory; after != before {
			c.Errorf("the statistics were %+v, and are %+v", before, after)
		}
		checkLabels(c, "the pages", seen, c.drain("q"))
		c.checkNothingLent()
	})
}

func TestDeepPeekReadsOnePageAndKeepsNone(t *testing.T) {
	const count = 40_000
	c := newBroker(t, oneCore).connect(0)
	c.declare("q", nil)
	var input []byte
	for i := range count {
		input = append(input, publication{key: "q", persistent: true, body: numbered(i, 200)}.frames(1, maxFrame)...)
	}
	c.write(input)
	c.leave()
	c.stop()
	c.mustStart()

	before := c.disk.Count(storetest.Read)
	checkLabels(t, "at depth", c.peek("q", 30_000, 2), []string{"30000", "30001"})
	if reads := c.disk.Count(storetest.Read) - before; reads != 1 {
		t.Errorf("it took %d reads", reads)
	}
	rejected, _ := dlx.NewFilter("rejected", "")
	if p := c.runPeek(&shard.Peek{Queue: c.definition("q"), Filter: rejected, Count: 1}); p.Next != count || len(p.Messages) > 0 {
		t.Errorf("a search found %d messages, and ended at %d", len(p.Messages), p.Next)
	}
	if memory := c.stats("q").Memory; memory > 512<<10 {
		t.Errorf("%d bytes stay in memory, where only the head's page should", memory)
	}
}

func TestPeekIsNoUseOfAQueue(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", table("x-expires", 1000))
	c.pass(900 * time.Millisecond)
	c.peek("q", 0, 1)
	if c.pass(101 * time.Millisecond); c.definition("q") != nil {
		t.Error("the queue has outlived its x-expires")
	}
}

func TestPeekIsBoundedInBytes(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("q", nil)
	c.fill("q", 12, 1<<20)
	p := c.runPeek(&shard.Peek{Queue: c.definition("q"), Count: 100, Truncate: 1 << 20})
	if len(p.Messages) != 8 || p.Next != 8 {
		t.Errorf("got %d messages, and the next offset %d", len(p.Messages), p.Next)
	}
	c.do(&frame.QueuePurge{Queue: "q"})
	c.checkNothingLent()
}

func TestPeekReportsAPageThatCannotBeRead(t *testing.T) {
	c := newBroker(t, oneCore, withMemory(16<<10)).connect(0)
	c.declare("q", nil)
	c.fill("q", 1000, 1000)
	for _, name := range c.files("segment-") {
		if err := c.disk.Remove(name); err != nil {
			t.Fatal(err)
		}
	}
	if p := c.runPeek(&shard.Peek{Queue: c.definition("q"), Offset: 500, Count: 1}); !strings.Contains(fmt.Sprint(p.Err), "missing") {
		t.Errorf("got the error %v", p.Err)
	}
}

func sorted(labels ...[]string) []string {
	all := slices.Concat(labels...)
	for i := range all {
		all[i] = strings.TrimSuffix(all[i], "*")
	}
	slices.Sort(all)
	return all
}
