package core_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

// replaying is a replay of the queue "dead".
type replaying struct {
	shard.ReplayProgress
	replay  *shard.Replay
	thread  *thread
	waiting bool
}

func (b *broker) startReplay(plan shard.ReplayPlan) *replaying {
	b.Helper()
	plan.Queue = b.definition("dead")
	plan.Access, _ = b.topology.Access(b.topology.User(topology.DefaultUser), topology.DefaultVhost)
	r := &replaying{thread: b.threads[plan.Queue.Shard]}
	b.onShard(plan.Queue.Shard, func(at *shard.Shard) { r.replay, r.Err = at.NewReplay(plan) })
	if r.Err != nil {
		b.Fatal(r.Err)
	}
	return r
}

func (r *replaying) report(p shard.ReplayProgress) { r.ReplayProgress, r.waiting = p, false }

// step asks for a step unless one is under way, and runs only the queue's core.
func (r *replaying) step(quota int) {
	if !r.waiting && !r.Done {
		r.waiting = true
		r.thread.Post(func() { r.replay.Step(quota, r.report) })
	}
	r.thread.step()
}

func (b *broker) finish(r *replaying) shard.ReplayProgress {
	b.Helper()
	for !r.Done {
		r.step(math.MaxInt)
		if b.settle(); r.waiting {
			b.Fatal("a step never ends")
		}
	}
	return r.ReplayProgress
}

func (b *broker) replay(plan shard.ReplayPlan) shard.ReplayProgress {
	b.Helper()
	return b.finish(b.startReplay(plan))
}

// limit declares a queue afresh, with other arguments.
func (c *client) limit(name string, pairs ...any) {
	c.Helper()
	c.do(&frame.QueueDelete{Queue: name})
	c.declare(name, table(pairs...))
}

// bury has count messages die in some queues in turn, and then declares those again to keep what they get.
func (c *client) bury(random *rand.Rand, count int, origins ...string) {
	for _, name := range origins {
		c.declare(name, deadLetterTo("dead", "x-message-ttl", 0))
	}
	var input []byte
	for i := range count {
		input = append(input, anyMessage(random, origins[i%len(origins)], i)...)
	}
	c.write(input)
	for _, name := range origins {
		c.limit(name)
	}
}

// from returns those of the labels that bury gave to the i'th of n origins, and the others.
func from(all []string, i, n int) (own, others []string) {
	for _, l := range all {
		if number, _ := strconv.Atoi(strings.TrimSuffix(l, "*")); number%n == i {
			own = append(own, l)
		} else {
			others = append(others, l)
		}
	}
	return own, others
}

func TestReplayLeavesTheRestInPlace(t *testing.T) {
	eachKind(t, func(c *client, random *rand.Rand, arguments frame.Table) {
		const room = 100
		c.declare("dead", arguments)
		c.bury(random, 2000, "open", "full", "gone")
		c.limit("full", "x-max-length", room, "x-overflow", "reject-publish-dlx", "x-dead-letter-exchange", "", "x-dead-letter-routing-key", "dead")
		c.do(&frame.QueueDelete{Queue: "gone"})
		c.shuffle(random, "dead", 1+random.IntN(400))
		before := c.peek("dead", 0, 2000)
		open, rest := from(before, 0, 3)
		full, gone := from(rest, 1, 3)

		dry := c.replay(shard.ReplayPlan{DryRun: true})
		checkLabels(c, "after a dry run", c.peek("dead", 0, 2000), before)
		p := c.replay(shard.ReplayPlan{})
		got := fmt.Sprint(dry.Targets, p.Targets, p.Left[shard.Refused], p.Left[shard.Unroutable], p.Examined, p.Err)
		want := fmt.Sprintf("map[full:%d open:%d] map[full:%d open:%[2]d] %[4]d %d %d <nil>", len(full), len(open), room, len(full)-room, len(gone), len(before))
		if got != want {
			c.Errorf("the replays report %s, want %s", got, want)
		}

		unmarked := strings.Fields(strings.ReplaceAll(strings.Join(slices.Concat(open, full[:room]), " "), "*", ""))
		checkLabels(c, "the targets", append(c.drain("open"), c.drain("full")...), unmarked)
		left := slices.DeleteFunc(rest, func(l string) bool { return slices.Contains(full[:room], l) })
		seen := c.peek("dead", 0, 2000)
		drained := c.drain("dead")
		checkLabels(c, "a peek", seen, drained)
		if arguments.Get("x-queue-type").Present() {
			// Its two priorities take turns, so only each one's order is kept.
			marked := func(l string) bool { return strings.HasSuffix(l, "*") }
			n := slices.IndexFunc(left, func(l string) bool { return !marked(l) })
			slices.Sort(left[n:])
			slices.Sort(drained[n:])
		}
		checkLabels(c, "the rest", drained, left)
		c.checkNothingLent()
	})
}

// jostle moves the broker on by a little, in any order.
func (b *broker) jostle(random *rand.Rand) {
	if i := random.IntN(len(b.threads) + 1); i < len(b.threads) {
		b.threads[i].step()
	} else if len(b.jobs) > 0 {
		b.advanceJob(random.IntN(len(b.jobs)))
	}
}

func TestTwoReplaysAndAConsumerShareEachMessageOnce(t *testing.T) {
	eachKind(t, func(c *client, random *rand.Rand, arguments frame.Table) {
		c.declare("dead", arguments)
		c.bury(random, 2000, "open", "full")
		c.limit("full", "x-max-length", 50, "x-overflow", "reject-publish")
		c.shuffle(random, "dead", 300)
		all := c.peek("dead", 0, 2000)
		first, second := c.startReplay(shard.ReplayPlan{}), c.startReplay(shard.ReplayPlan{})
		consumer := c.connect(1)
		consumer.socket.arrive(methods(1, &frame.BasicQos{PrefetchCount: 70}, &frame.BasicConsume{Queue: "dead"}))
		var acked []string
		for turn := 0; !first.Done || !second.Done; turn++ {
			[]*replaying{first, second}[random.IntN(2)].step(1 + random.IntN(100))
			c.jostle(random)
			for _, r := range consumer.replies() {
				if m, ok := r.method.(*frame.BasicDeliver); ok && (m.Redelivered || random.IntN(2) == 0) {
					acked = append(acked, label(r.body, false))
					consumer.socket.arrive(methods(1, &frame.BasicAck{DeliveryTag: m.DeliveryTag}))
				} else if ok {
					consumer.socket.arrive(methods(1, &frame.BasicReject{DeliveryTag: m.DeliveryTag, Requeue: true}))
				}
			}
			if turn > 10*patience {
				c.Fatal("the replays never end")
			}
		}
		c.settle()
		consumer.leave()
		moved := append(c.drain("open"), c.drain("full")...)
		if n := first.Moved + second.Moved; int(n) != len(moved) || n == 0 {
			c.Errorf("they report %d moved, and %d have arrived", n, len(moved))
		}
		checkLabels(c, "all together", sorted(moved, acked, c.drain("dead")), sorted(all))
		c.checkNothingLent()
	})
}

func TestPowerCutDuringAReplayLosesNothing(t *testing.T) {
	eachKind(t, func(c *client, random *rand.Rand, arguments frame.Table) {
		const count = 1500
		c.declare("dead", arguments)
		c.bury(random, count, "a", "b", "c")
		all := c.peek("dead", 0, count)
		onlyA, _ := dlx.NewFilter("", "a")
		for _, plan := range []shard.ReplayPlan{{Filter: onlyA}, {}} {
			r := c.startReplay(plan)
			for halfway := int64(1 + random.IntN(300)); r.Moved < halfway; c.jostle(random) {
				r.step(40)
			}
			c.disk.PowerCut(random)
			c.mustStart()
		}
		checkLabels(c, "after the cuts", slices.Compact(sorted(c.peek("dead", 0, count), c.peek("a", 0, count), c.peek("b", 0, count), c.peek("c", 0, count))), sorted(all))

		c.replay(shard.ReplayPlan{})
		c.cutPower()
		checkLabels(c, "once it is done", c.drain("dead"), nil)
		checkLabels(c, "the targets", slices.Compact(sorted(c.drain("a"), c.drain("b"), c.drain("c"))), sorted(all))
	})
}

func TestReplayOutlivesWhatBefallsItsQueues(t *testing.T) {
	const count, away = 1000, 100
	for name, test := range map[string]struct {
		mishap    func(*client)
		dead, all int // messages that are left there, and in both queues
		err       string
	}{
		"purge":         {func(c *client) { c.do(&frame.QueuePurge{Queue: "dead"}) }, away / 2, away, ""},
		"expiry":        {func(c *client) { c.pass(time.Hour) }, 0, away / 2, ""},
		"delete":        {func(c *client) { c.do(&frame.QueueDelete{Queue: "dead"}) }, 0, away / 2, "no queue 'dead'"},
		"target delete": {func(c *client) { c.do(&frame.QueueDelete{Queue: "q"}) }, count, count, ""},
		"revocation":    {func(c *client) { c.topology.DeletePermission(topology.DefaultUser, topology.DefaultVhost) }, count - away/2, count, "refused"},
	} {
		t.Run(name, func(t *testing.T) {
			c := newBroker(t, oneCore).connect(0)
			c.declare("dead", table("x-message-ttl", 60_000))
			c.bury(rand.New(rand.NewPCG(1, 0)), count, "q")
			c.limit("q", "x-max-length", away/2, "x-overflow", "reject-publish")
			r := c.startReplay(shard.ReplayPlan{})
			r.step(away) // its flight waits for the disk, which is slower than the mishap
			slow := c.jobs
			c.jobs = nil
			test.mishap(c)
			c.jobs = append(slow, c.jobs...)
			p := c.finish(r)
			if dead, q := c.stats("dead").Ready, c.stats("q").Ready; int(dead) != test.dead || int(dead+q) != test.all {
				t.Errorf("%d are left, and %d in the target, after %+v", dead, q, p)
			}
			if (p.Err == nil) != (test.err == "") || !strings.Contains(fmt.Sprint(p.Err), test.err) {
				t.Errorf("it ended with %v", p.Err)
			}
		})
	}
}

func TestLetterThatDiesAgainIsReplayedOnceAndCountsOn(t *testing.T) {
	const count = 3000
	c := newBroker(t).connect(0)
	c.declare("dead", nil)
	c.declare("q", deadLetterTo("dead", "x-message-ttl", 0))
	c.fill("q", count, 10)
	if p := c.replay(shard.ReplayPlan{}); p.Moved != count || c.length("dead") != count {
		t.Fatalf("%d are back after %+v", c.length("dead"), p)
	}
	last := c.runPeek(&shard.Peek{Queue: c.definition("dead"), Offset: count - 1, Count: 1}).Messages[0]
	if entries := slices.Collect(dlx.History(last.Record)); len(entries) != 1 || entries[0].Count() != 2 || frame.Table(entries[0]).Get("replayed").Present() {
		t.Errorf("its history is %q", entries)
	}
}

func TestDeathsBeforeAReplayAreNoCycle(t *testing.T) {
	c := newBroker(t).connect(0)
	c.declare("dead", nil)
	c.declare("second", deadLetterTo("dead", "x-message-ttl", 0))
	c.declare("first", deadLetterTo("second", "x-message-ttl", 0))
	c.fill("first", 1, 10)
	if p := c.replay(shard.ReplayPlan{Exchange: new(""), Key: new("first")}); p.Moved != 1 || c.length("dead") != 1 {
		t.Errorf("%d are back after %+v", c.length("dead"), p)
	}
}

func TestSparseReplayFromDiskLeavesItsPagesFolded(t *testing.T) {
	const count = 20_000
	c := newBroker(t, oneCore).connect(0)
	c.declare("dead", nil)
	c.bury(rand.New(rand.NewPCG(1, 0)), count, strings.Fields("0 1 2 3 4 5 6 7 8 9")...)
	c.leave()
	c.stop()
	c.mustStart()
	want, rest := from(c.peek("dead", 0, count), 3, 10)
	filter, _ := dlx.NewFilter("expired", "3")
	if p := c.replay(shard.ReplayPlan{Filter: filter}); p.Moved != count/10 || p.Left[shard.Unmatched] != count/10*9 {
		t.Errorf("it reports %+v", p)
	}
	if memory := c.stats("dead").Memory; memory > 512<<10 {
		t.Errorf("%d bytes stay in memory, where only the head's page should", memory)
	}
	c.stop()
	c.mustStart()
	checkLabels(t, "the target", c.drain("3"), want)
	checkLabels(t, "the rest", c.drain("dead"), rest)
}
