package warren_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/shard"
)

var allowedList = regexp.MustCompile(`Cpus_allowed_list:\s*(\S+)`)

// affinity returns a thread's processors as the kernel lists them, or "" if it has ended.
func affinity(statusFile string) string {
	status, _ := os.ReadFile(statusFile)
	if match := allowedList.FindSubmatch(status); match != nil {
		return string(match[1])
	}
	return ""
}

// otherAffinities returns the affinity of each thread that does not have the usual one.
func otherAffinities(t *testing.T, usual string) (lists []string) {
	t.Helper()
	threads, err := filepath.Glob("/proc/self/task/*/status")
	succeed(t, err)
	for _, thread := range threads {
		if list := affinity(thread); list != "" && list != usual {
			lists = append(lists, list)
		}
	}
	slices.Sort(lists)
	return lists
}

func TestPinBindsEachShardToOneProcessor(t *testing.T) {
	processors, err := shard.Processors()
	succeed(t, err)
	if len(processors) < 2 {
		t.Skip("with one processor every thread looks pinned")
	}
	mainThread := fmt.Sprintf("/proc/self/task/%d/status", os.Getpid())
	usual := affinity(mainThread)

	const shards = 3
	var want []string
	for i := range shards {
		want = append(want, strconv.Itoa(processors[i%len(processors)]))
	}
	slices.Sort(want)
	b := warren.StartTest(t, warren.Options{Shards: shards, Pin: true})
	if got := otherAffinities(t, usual); !slices.Equal(got, want) {
		t.Errorf("threads are bound to %v, want %v", got, want)
	}
	if got := affinity(mainThread); got != usual {
		t.Errorf("the main thread went from %s to %s", usual, got)
	}

	succeed(t, b.Close())
	for closed := time.Now(); otherAffinities(t, usual) != nil; runtime.Gosched() {
		if time.Since(closed) > 30*time.Second {
			t.Fatal("a pinned thread outlives the broker, and will run other goroutines")
		}
	}
}
