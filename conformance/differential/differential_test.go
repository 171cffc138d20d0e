package differential

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

var (
	seeds      = flag.Uint64("seeds", 4, "how many seeds to run")
	firstSeed  = flag.Uint64("first-seed", 1, "the first seed")
	operations = flag.Int("ops", 500, "operations for each seed")
	shrinkTime = flag.Duration("shrink", 20*time.Second, "time to spend on shortening each failing sequence")
	trace      = flag.Bool("trace", false, "log every operation and its outcome")
)

// patience is how long brokers that disagree get to catch up with each other.
const patience = 3 * time.Second

func TestDifferential(t *testing.T) {
	urls := both[string]{os.Getenv("AMQP_URL"), os.Getenv("PEER_URL")}
	if urls[subject] == "" {
		urls[subject] = startWarren(t, 4)
	}
	if urls[peer] == "" {
		urls[peer] = startWarren(t, 1)
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			t.Parallel()
			steps, err := play(urls, patience, newGenerator(seed).sequence(*operations))
			if *trace {
				t.Log("\n" + transcript(steps))
			}
			if err != nil {
				t.Fatalf("seed %d, after %d operations: %s\nThe last were:\n%s",
					seed, len(steps), readable(err.Error()), transcript(steps[max(0, len(steps)-10):]))
			}
			if endsInDifference(steps) {
				t.Fatalf("operation %d differs (-first-seed %d -seeds 1). These lead to it:\n%s",
					len(steps), seed, transcript(shrink(urls, steps, *shrinkTime)))
			}
		})
	}
}

func endsInDifference(steps []step) bool {
	return len(steps) > 0 && steps[len(steps)-1].differs()
}

// transcript shows each operation with what the peer did, and both outcomes where they differ.
func transcript(steps []step) string {
	var text strings.Builder
	list := func(mark string, lines []string) {
		for _, line := range lines {
			fmt.Fprintf(&text, "  %9s %s\n", mark, line)
		}
	}
	for _, s := range steps {
		fmt.Fprintln(&text, s.operation)
		list("->", s.outcomes[peer].eventLines())
		list("peer:", s.only(peer))
		list("subject:", s.only(subject))
	}
	return text.String()
}
