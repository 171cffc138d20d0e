package warren_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

// spoil flips a bit in a message's body, in the files that match a pattern, and returns the last one's path.
func (c *client) spoil(pattern string, number int) (spoiled string) {
	c.t.Helper()
	for _, path := range c.files(pattern) {
		data, err := os.ReadFile(path)
		c.ok(err)
		if at := bytes.Index(data, body(number, bodySize)); at >= 0 {
			data[at] ^= 1
			c.ok(os.WriteFile(path, data, 0o600))
			spoiled = path
		}
	}
	if spoiled == "" {
		c.t.Fatalf("no %s has message %d", pattern, number)
	}
	return spoiled
}

// repair checks that only one file is reported, and returns the counts of the only queue.
func (c *client) repair(damaged string) warren.QueueReport {
	c.t.Helper()
	report, err := warren.Check(c.options.DataDir, true)
	c.ok(err)
	if len(report.Damage) != 1 || !strings.HasPrefix(report.Damage[0], damaged) || len(report.Queues) != 1 {
		c.t.Fatalf("got %+v, want damage to %s", report, damaged)
	}
	return report.Queues[0]
}

func TestDamagedLogStopsAStartUntilRepaired(t *testing.T) {
	c := newClient(t, warren.Options{})
	c.declare("q")
	for n := range 3 {
		c.send("q", persistent(), n) // each in a batch of its own
	}
	c.stop()
	log := c.spoil("log-*", 1)
	c.refusesToStart(log, "warren check")

	c.repair(log)
	c.start()
	c.drain("q", 0, 2)
}

func TestDamagedPageIsNeitherServedNorSkipped(t *testing.T) {
	const victim = backlog / 4
	c := newPagedClient(t, persistent())
	c.stop()
	segment := c.spoil("segment-*", victim)

	c.start()
	served := 0
	for ; ; served++ {
		d, _, err := c.Get("q", false)
		if err != nil {
			break
		}
		if served == victim || !bytes.Equal(d.Body, body(served, bodySize)) {
			t.Fatalf("got message %q after %d others", d.MessageId, served)
		}
	}
	c.ok(c.broker.Close())

	counts := c.repair(segment)
	resumed := served + int(counts.Lost)
	if resumed <= victim || counts.Intact+counts.Lost != backlog {
		t.Fatalf("got %+v with %d before the damage", counts, served)
	}
	c.start()
	c.drain("q", slices.Concat(span(0, served), span(resumed, backlog))...)
}

func TestMissingFileStopsAStart(t *testing.T) {
	for _, pattern := range []string{"manifest", "log-*-0-*", "log-*-1-*", "segment-*"} {
		t.Run(pattern, func(t *testing.T) {
			c := newClient(t, warren.Options{})
			c.declare("q")
			c.send("q", persistent(), 1)
			c.restart() // which moves the message to a segment
			c.stop()
			path := c.files(pattern)[0]
			c.ok(os.Remove(path))
			c.refusesToStart(path, "missing")

			c.ok(errOf(warren.Check(c.options.DataDir, true)))
			c.start()
		})
	}
}
